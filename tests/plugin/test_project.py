"""The plugin inside somebody else's project."""

import json

import pytest

FEW = ("-k", "valid/add/")
STRICT = {
    "required_plugins": '["pytest-django"]',
    "strict": "true",
    "strict_config": "true",
    "strict_markers": "true",
    "usefixtures": '["database"]',
    "filterwarnings": '["error"]',
    "max_warnings": '"0"',
    "known_to_conftest": '"yes"',
    "addopts": '["--strict-config", "--strict-markers", "--known-to-conftest"]',
}


def test_without_impl_nothing_is_loaded_or_written(project):
    project.write(
        "test_own.py",
        "import sys\n"
        "def test_light():\n"
        "    ours = sorted(name for name in sys.modules if name.startswith('dsh_'))\n"
        "    assert ours == ['dsh_conformance', 'dsh_conformance.plugin']\n",
    )
    assert project.pytest() == 0
    assert "1 passed" in project.output
    assert not (project.path / "conformance-report").exists()


def test_the_projects_own_settings_do_not_reach_the_suite(project):
    project.write(
        "pytest.ini",
        "[pytest]\ntestpaths = checks\npython_files = check_*.py\nfilterwarnings = error\n"
        "impl_report = out\n"
        "addopts = -x -m unit --doctest-modules --strict-markers --impl-seed=7 checks\n",
    )
    project.write("conftest.py", "raise RuntimeError('needs a database')")
    project.write("checks/check_it.py", "def test_fails(): assert False")
    project.write(
        "store.py",
        "import warnings\nfrom dsh_conformance.reference import make_provider\n"
        "def make(options):\n    warnings.warn('old', DeprecationWarning)\n"
        "    return make_provider(options)\n",
    )
    before = {path.name for path in project.path.iterdir()}
    assert project.pytest("--impl=python:store:make", "-k", "valid/add/ or fuzz/remove") == 0, project.output
    report = project.read(folder="out")
    assert (report["run"]["seed"], report["findings"]) == (7, [])
    assert any(case["id"].startswith("fuzz/remove/7-") for case in report["cases"])
    assert {path.name for path in project.path.iterdir()} - before == {"out", ".pytest_cache"}
    assert list(project.temp.iterdir()) == []


@pytest.mark.parametrize("workers", [[], ["-n", "1"]])
def test_a_projects_rules_for_its_own_tests_do_not_stop_the_suite(project, workers):
    settings = "\n".join(f"{name} = {value}" for name, value in STRICT.items())
    project.write("pyproject.toml", f'[tool.pytest.ini_options]\npythonpath = ["src"]\n{settings}\n')
    project.write("src/store.py", "from dsh_conformance.reference import make_provider")
    assert project.pytest("--impl=python:store:make_provider", *FEW, *workers) == 0, project.output
    assert "Unknown config option" not in project.output


@pytest.mark.parametrize("args", [[], ["--impl=reference", "."]])
def test_required_plugins_still_hold_for_the_projects_own_tests(project, args):
    project.write("pytest.ini", "[pytest]\nrequired_plugins = pytest-django\n")
    assert project.pytest_here(*args) == pytest.ExitCode.USAGE_ERROR
    assert "Missing required plugins: pytest-django" in project.output
    assert (project.path / "conformance-report").exists() == bool(args)


def test_the_suite_uses_no_marker_that_is_switched_off(project):
    assert project.pytest_here("--impl=reference", "-p", "no:warnings", "--strict-markers", *FEW) == 0


def test_named_paths_run_beside_the_suite(project):
    project.write("test_own.py", "def test_own(): assert 1 == 2")
    assert project.pytest("--impl=reference", "test_own.py", "-k", "valid/add/ or test_own") == 1
    assert "assert 1 == 2" in project.output
    assert project.read()["totals"]["cases"] > 0


def test_own_cases_join_the_run_and_their_expectations_count(project):
    call = {
        "op": "add",
        "input": {"track": "user", "scope": "workspace", "text": "mine"},
        "write": {"agent": {"session": {"id": "s"}}},
    }
    cases = [
        {"id": name, "calls": [{**call, "expect": expect}]} for name, expect in (("a", "ok"), ("b", "error"))
    ]
    project.write("own/mine.json", json.dumps({"format": 1, "cases": cases}))
    assert project.pytest_here("--impl=reference", "--impl-cases=own", "-k", "user/mine") == 1
    assert "1 failed, 1 passed" in project.output
    assert "call 1 expects error but gave success" in project.output
    assert [(case["id"], case["origin"]) for case in project.read()["cases"]] == [
        ("user/mine/a", "user"),
        ("user/mine/b", "user"),
    ]


def test_a_deep_run_ends_by_the_clock_and_prints_its_seed(project):
    args = ("--impl-profile=deep", "--impl-time=0.5", "--impl-seed=random", "-k", "slice-1 and not slice-10")
    assert project.pytest("--impl=reference", *args) == 0, project.output
    report = project.read()
    assert f"--impl-seed={report['run']['seed']}" in project.output
    assert report["totals"]["cases"] >= 60
