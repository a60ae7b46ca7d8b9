import shlex

import pytest

from dsh_reports.shell import command_line


def test_a_posix_shell_reads_the_words_back():
    words = ["pytest", "--impl=cmd:'my python' $HOME `x`", ""]
    assert shlex.split(command_line(words, windows=False)) == words


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("--impl=node:./store.mjs", "--impl=node:./store.mjs"),
        (r"C:\stores\a.json", r"C:\stores\a.json"),
        ("-k", "-k"),
        ("-a.b", '"-a.b"'),
        ("--impl=cmd:'C:/my python.exe' a&b", "\"--impl=cmd:'C:/my python.exe' a&b\""),
        ("a,b;c|d^e", '"a,b;c|d^e"'),
        ("@a", '"@a"'),
        ("a%20b", '"a%20b"'),
        ('say "a&b"', '"say ""a&b"""'),
    ],
)
def test_windows_gets_double_quotes(word, quoted):
    assert command_line(["pytest", word], windows=True) == f"pytest {quoted}"


@pytest.mark.parametrize("word", ["$(calc)", "a`n", "%PATH%", "my folder\\", "”; calc"])
def test_a_word_that_either_windows_shell_would_act_on_is_quoted_for_powershell(word):
    assert command_line(["pytest", word, "it's"], windows=True) == f"& 'pytest' '{word}' 'it''s'"


def test_powershell_needs_its_call_operator_for_a_quoted_program():
    assert command_line(["my python", "-V"], windows=True) == "& 'my python' '-V'"
