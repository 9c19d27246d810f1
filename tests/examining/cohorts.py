"""Mark many submissions to the tiny course in one run, for tests that only read the results."""

import shutil

import pytest

from tests.tiny import Tiny


def marked_cohort(notebooks, *settings, source=None):
    """Make a fixture of the results, by student. `notebooks(tiny)` gives what each submits."""

    @pytest.fixture(scope="module")
    def fixture(built, tmp_path_factory):
        tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("cohort") / "course"))
        for setting in settings:
            tiny.configure(setting)
        if source:
            source(tiny)
        for student, notebook in notebooks(tiny).items():
            tiny.submit(notebook, student)
        tiny.mark()
        return tiny.results()

    return fixture


def outcome(result, exercise="double"):
    return result.record["exercises"][exercise]


def message(result, test="test_double"):
    return next(
        outcome["verdicts"][test]["message"]
        for outcome in result.record["exercises"].values()
        if test in outcome["verdicts"]
    )
