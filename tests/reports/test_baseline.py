from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_reports import terminal
from dsh_reports.baseline import Baseline
from dsh_reports.errors import ReportError
from tests.reports.build import GENERATED, WRITTEN, make_report

ONE, TWO, THREE = WRITTEN
HARD, SHOULD = "budget.hard", "budget.used"
SAMPLE = Path(__file__).with_name("samples") / "baseline-1.txt"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.txt"


def recorded(path, report):
    Baseline.read(path, missing_ok=True).update(report)
    return Baseline.read(path)


def written(*lines):
    return Baseline(Path("baseline.txt"), "\n".join(["dsh-conformance baseline 1", *lines]))


def entries(path):
    return [line for line in path.read_text().splitlines()[1:] if line and not line.startswith("#")]


def news(baseline, report):
    review = baseline.review(report)
    return review["new"] + [reason.split(": ", 1)[1] for reason in review["stale"]]


@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff\r\n" + text.replace("\n", " \r\n\r\n")])
def test_a_format_1_baseline_always_opens(path, resave):
    path.write_bytes(resave(SAMPLE.read_text()).encode())
    failures = {"entry.global-key": [ONE, "#mine"], "visibility.targets": [GENERATED], "tags.limits": [THREE]}
    review = Baseline.read(path).review(make_report(failures, user=["#mine"]))
    assert (set(review["known"]), review["new"], review["stale"]) == (set(failures), [], [])


def test_a_clause_line_excuses_generated_cases_and_listed_ones_only(path):
    baseline = recorded(path, make_report({HARD: [ONE]}))
    assert baseline.excuses(HARD, ONE, "written")
    assert baseline.excuses(HARD, "any", "generated")
    assert not baseline.excuses(HARD, TWO, "written")
    assert not baseline.excuses(HARD, "mine", "user")
    assert not baseline.excuses("budget.net", ONE, "generated")


def test_a_written_case_that_newly_fails_under_a_known_clause_is_new(path):
    baseline = recorded(path, make_report({HARD: [GENERATED]}))
    review = baseline.review(make_report({HARD: [GENERATED, TWO]}))
    assert (review["known"], review["new"]) == ([], [f"{HARD} now fails in {TWO} too"])


def test_case_lines_excuse_nothing_without_their_clause_line():
    assert news(written(f"{HARD} {ONE}"), make_report({HARD: [ONE]})) == [f"{HARD} fails"]


def test_a_mended_case_is_stale_while_its_clause_still_fails(path):
    baseline = recorded(path, make_report({HARD: [ONE, TWO]}))
    assert news(baseline, make_report({HARD: [ONE]})) == [f"{HARD} no longer fails in {TWO}"]


@pytest.mark.parametrize("run", [{}, {"seed": 5}, {"profile": "quick"}, {"skipped": [TWO]}])
def test_any_run_that_repeats_a_written_case_can_tell(path, run):
    baseline = recorded(path, make_report({HARD: [ONE]}))
    assert news(baseline, make_report(**run)) == [
        f"{HARD} no longer fails",
        f"{HARD} no longer fails in {ONE}",
    ]


@pytest.mark.parametrize(
    "run",
    [
        {"seed": 5},
        {"profile": "quick"},
        {"profile": "deep"},
        {"sequences": 3},
        {"generated": "hypothesis 7"},
        {"generated": ""},
        {"skipped": [TWO]},
        {"finished": False},
        {"not_run": [HARD]},
        {"unclaimed": ["core"]},
    ],
)
def test_only_the_same_search_can_tell_about_generated_cases(path, run):
    baseline = recorded(path, make_report({HARD: [GENERATED]}))
    assert news(baseline, make_report(**run)) == []
    assert news(baseline, make_report()) == [f"{HARD} no longer fails"]


@pytest.mark.parametrize(("sequences", "stale"), [(None, 0), (500, 1)])
def test_a_deep_search_repeats_only_with_a_number_of_sequences(path, sequences, stale):
    baseline = recorded(path, make_report({HARD: [GENERATED]}, profile="deep", sequences=sequences))
    assert len(news(baseline, make_report(profile="deep", sequences=sequences))) == stale


@pytest.mark.parametrize("generated", ["", "hypothesis 5"])
def test_a_line_from_other_generated_cases_is_kept_and_pointed_out(path, generated):
    recorded(path, make_report({HARD: [GENERATED]}, generated=generated))
    before, report = path.read_bytes(), make_report()
    report["baseline"] = recorded(path, report).review(report)
    assert (path.read_bytes(), report["baseline"]["stale"]) == (before, [])
    assert f"kept   line 7: {HARD} passed, but in other" in "\n".join(terminal.summary(report, None))
    assert "unconfirmed" not in Baseline.read(path).review(make_report({HARD: [GENERATED]}))


def test_any_record_of_the_generated_cases_fits_on_a_line(path):
    generated = "a (b) # c\n\ud800"
    baseline = recorded(path, make_report({HARD: [GENERATED]}, generated=generated))
    assert news(baseline, make_report(generated=generated)) == [f"{HARD} no longer fails"]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_an_update_keeps_the_files_mode_and_a_link_to_it(path, mode):
    target = path.with_name("shared.txt")
    target.write_text("dsh-conformance baseline 1\n")
    target.chmod(mode)
    path.symlink_to(target)
    recorded(path, make_report({HARD: [ONE]}))
    assert (path.is_symlink(), target.stat().st_mode & 0o777, entries(target)[0]) == (True, mode, HARD)


def test_a_typed_clause_line_is_judged_by_any_whole_run():
    assert written(HARD).review(make_report(seed=9))["stale"] == [f"line 2: {HARD} no longer fails"]
    assert news(written(HARD), make_report(profile="quick")) == []


def test_lines_that_name_nothing_are_stale_even_in_a_filtered_run():
    baseline = written("budget.hrad", HARD, f"{HARD} valid/add/gone", f"{HARD} {ONE}", f"{HARD} none/*")
    assert news(baseline, make_report(skipped=[ONE])) == [
        "budget.hrad names no clause",
        "valid/add/gone names no case",
        "none/* names no case",
    ]


def test_a_users_case_is_not_missed_when_no_user_cases_are_given(path):
    baseline = recorded(path, make_report({HARD: ["mine"]}, user=["mine"]))
    assert news(baseline, make_report()) == []
    assert "mine names no case" in news(baseline, make_report(user=["other"]))


def test_chance_is_neither_new_nor_stale(path):
    baseline = recorded(path, make_report({"store.crash": [ONE]}))
    assert entries(path) == ["store.crash", "store.crash  *"]
    assert news(baseline, make_report({"store.crash": [TWO]})) == news(baseline, make_report()) == []


def with_races(failures=None):
    return make_report(failures, races=["race/a", "race/b"])


def test_a_clause_that_failed_by_chance_may_pass_or_fail_in_any_case_that_depends_on_timing(path):
    baseline = recorded(path, with_races({HARD: ["race/a"]}))
    assert entries(path) == [HARD, f"{HARD}  *  (by chance)"]
    for known in (baseline, written(HARD, f"{HARD} race/a")):
        assert news(known, with_races()) == news(known, with_races({HARD: ["race/b"]})) == []
        assert news(known, with_races({HARD: [ONE]})) == [f"{HARD} now fails in {ONE} too"]


def test_a_first_failure_by_chance_is_new_under_a_known_clause(path):
    baseline = recorded(path, with_races({HARD: [ONE]}))
    assert news(baseline, with_races({HARD: [ONE, "race/a"]})) == [f"{HARD} now fails in race/a too"]


def test_a_generated_case_that_failed_by_chance_leaves_no_line_to_go_stale(path):
    report = with_races({HARD: [ONE, GENERATED]})
    report["cases"][-1]["byChance"] = True
    assert news(recorded(path, report), with_races()) == [f"{HARD} no longer fails in {ONE}"]
    recorded(path, with_races())
    assert entries(path) == [HARD, f"{HARD}  *  (by chance)"]


def test_a_pattern_stands_for_many_cases_until_none_of_them_fails(path):
    path.write_text(f"dsh-conformance baseline 1\n{HARD}\n{HARD} valid/*\n")
    baseline = recorded(path, make_report({HARD: WRITTEN}))
    assert entries(path) == [HARD, f"{HARD} valid/*", f"{HARD}  {THREE}"]
    assert news(baseline, make_report({HARD: [TWO, THREE]})) == []
    assert news(baseline, make_report({HARD: [THREE]})) == [f"{HARD} no longer fails in valid/*"]


def test_a_should_is_new_and_recorded_only_under_strict(path):
    lax, strict = (make_report({SHOULD: [ONE]}, strict=flag) for flag in (False, True))
    baseline = recorded(path, lax)
    assert (entries(path), news(baseline, lax), news(baseline, strict)) == ([], [], [f"{SHOULD} fails"])
    recorded(path, strict)
    baseline = recorded(path, lax)
    assert entries(path) == [SHOULD, f"{SHOULD}  {ONE}"]
    assert news(baseline, strict) == []
    assert news(baseline, make_report())


def test_an_update_keeps_comments_reasons_and_layout(path):
    path.write_text(
        "# ours\ndsh-conformance baseline 1\n\n# about budgets\nbudget.hard   # ticket 12\n"
        f"match.case  # ticket 13\nmatch.none\n\n  budget.hard   {ONE} # flaky disk\n# the end\n"
    )
    recorded(path, make_report({HARD: [ONE, TWO, GENERATED], "entry.id": [THREE]}))
    assert path.read_text() == (
        "# ours\ndsh-conformance baseline 1\n\n# about budgets\n"
        "budget.hard  (standard, seed 0; hypothesis 6)  # ticket 12\nentry.id\n"
        "# no longer applies: match.case  # ticket 13\n\n"
        f"  budget.hard   {ONE} # flaky disk\nbudget.hard  {TWO}\n# the end\n\nentry.id  {THREE}\n"
    )


def test_an_update_from_a_filtered_run_keeps_what_it_could_not_judge(path):
    recorded(path, make_report({HARD: [ONE, GENERATED], "entry.id": [TWO]}))
    recorded(path, make_report(skipped=[TWO, GENERATED]))
    assert entries(path) == [f"{HARD}  (standard, seed 0; hypothesis 6)", "entry.id", f"entry.id  {TWO}"]


def test_a_clause_that_fails_again_is_listed_above_the_case_lines(path):
    recorded(path, make_report({HARD: [ONE]}))
    recorded(path, make_report({"entry.id": [TWO]}))
    assert entries(path) == ["entry.id", f"entry.id  {TWO}"]


def test_an_unfinished_run_leaves_the_file_alone(path):
    baseline = recorded(path, make_report({HARD: [ONE]}))
    before = path.read_bytes()
    with pytest.raises(ReportError, match="did not finish"):
        baseline.update(make_report(finished=False))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"budget.hard\n", 'line 1 should be "dsh-conformance baseline 1"'),
        (b"dsh-conformance baseline 2\nanything: [at all", "format 2, which is newer"),
        (b"dsh-conformance baseline 1\n\nbudget.hard we know about it", "line 3: expected CLAUSE"),
        (b'dsh-conformance baseline 1\nbudget.hard "a\\q"', "line 2: expected CLAUSE"),
        (b"dsh-conformance baseline 1\n# caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(ReportError, match=cause):
        Baseline.read(path, missing_ok=True)


def test_a_file_is_read_whole_up_to_the_limit_and_refused_past_it(path):
    text = "dsh-conformance baseline 1\n#" + "x" * (16 * 2**20 - 40) + f"\n{HARD}"
    path.write_bytes(text.encode())
    assert Baseline.read(path).excuses(HARD, GENERATED, "generated")
    path.write_bytes(text.encode() + b"\n")
    with pytest.raises(ReportError, match="larger than the limit of 16 MB"):
        Baseline.read(path)


def test_a_missing_file_says_how_to_make_it(path):
    with pytest.raises(ReportError, match="--impl-update-baseline writes it"):
        Baseline.read(path)


@st.composite
def reports(draw):
    user = draw(st.lists(st.text('a#"(*[ \\\n\ud800中', min_size=1, max_size=3), max_size=2))
    skipped = draw(st.lists(st.sampled_from([ONE, GENERATED]), unique=True))
    judged = [case for case in (*WRITTEN, GENERATED, "race/a", *user) if case not in skipped]
    clauses = st.sampled_from([HARD, SHOULD, "entry.id", "store.crash"])
    failures = draw(st.dictionaries(clauses, st.lists(st.sampled_from(judged), min_size=1, max_size=3)))
    return make_report(
        failures,
        user=user,
        skipped=skipped,
        races=["race/a"],
        seed=draw(st.integers(0, 1)),
        strict=draw(st.booleans()),
    )


@settings(max_examples=80, derandomize=True, database=None, deadline=None)
@given(history=st.lists(reports(), min_size=1, max_size=3))
def test_after_an_update_the_same_run_has_no_news_and_changes_nothing(tmp_path_factory, history):
    path = tmp_path_factory.mktemp("baseline") / "baseline.txt"
    for report in history:
        assert news(recorded(path, report), report) == []
        text = path.read_bytes()
        recorded(path, report)
        assert path.read_bytes() == text
