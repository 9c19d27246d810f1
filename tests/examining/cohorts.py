"""Mark many submissions to the tiny course in one run, for tests that only read the results."""

import shutil

import pytest

from tests.tiny import Tiny


def marked_cohort(notebooks, *settings, source=None):
    """Make a fixture of the results, by student. `notebooks(tiny)` gives what each submits."""

    @pytest.fixture(scope="module")
    def fixture(built, tmp_path_factory):
        return _mark(built, tmp_path_factory, notebooks, settings, source)

    return fixture


def _mark(built, folders, notebooks, settings, source=None):
    tiny = Tiny(shutil.copytree(built, folders.mktemp("cohort") / "course"))
    for setting in settings:
        tiny.configure(setting)
    if source:
        source(tiny)
    for student, notebook in notebooks(tiny).items():
        tiny.submit(notebook, student)
    tiny.mark()
    return tiny.results()


def outcome(result, exercise="double"):
    return result.record["exercises"][exercise]


def message(result, test="test_double"):
    return next(
        outcome["verdicts"][test]["message"]
        for outcome in result.record["exercises"].values()
        if test in outcome["verdicts"]
    )


def marked_cases(cases, make, *settings):
    """Make a fixture that gives the result for a case. `make(tiny, case)` is what it submits."""

    def notebooks(tiny):
        return {f"case-{n}": make(tiny, case) for n, case in enumerate(cases)}

    @pytest.fixture(scope="module")
    def fixture(built, tmp_path_factory):
        results = _mark(built, tmp_path_factory, notebooks, settings)
        return lambda case: results[f"case-{cases.index(case)}"]

    return fixture
