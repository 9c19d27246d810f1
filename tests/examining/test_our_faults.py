"""A failure of our own costs one step at most, and is told to the marker as ours."""

import errno
import shutil

import pytest

from courseware import cli
from courseware.marks import marked_files
from courseware.marks.results import State
from courseware.submissions.submission import Submission
from tests.examining.cohorts import outcome
from tests.tiny import FULL, Tiny, automatic, insert

pytestmark = [pytest.mark.xdist_group("our-faults"), pytest.mark.slow]
# The examiner unpickles its job, which lets a test plant faults in it.
PLANTED = """
import os, sys

def plant(owner, name, word, fail=lambda: 1 / 0):
    sound = getattr(owner, name)
    def faulty(*arguments, **keywords):
        is_due = word in str([getattr(a, "code", a) for a in arguments])
        return fail() if is_due else sound(*arguments, **keywords)
    setattr(owner, name, faulty)

from courseware.examining import causes, examiner, marked_notebook, passes
plant(passes.Mender, "mend", "in the search")
plant(causes, "why_missing", "in a diagnosis")
plant(marked_notebook, "to_html", "in rendering")
plant(examiner, "digest", "in the record")
plant(examiner, "digest", "fatally", lambda: os.kill(os.getpid(), 9))
"""


class Planting:
    def __reduce__(self):
        return exec, (PLANTED, {})


@pytest.fixture(scope="module")
def marked(built, tmp_path_factory):
    tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("faults") / "course"))
    tiny.configure("c.Examiner.slip_share = 0.5")
    notebooks = {
        "search": tiny.notebook(double="def double(x):\n    return -2 * abs(x)  # in the search"),
        "diagnosis": tiny.notebook(grand_total="total = 1  # in a diagnosis"),
        "rendering": insert(tiny.notebook(), "intro", "<b>\n\nin rendering", "markdown"),
        "record": tiny.notebook(why="in the record"),
        "dead": tiny.notebook(why="fatally"),
        "sound": tiny.notebook(),
    }
    for student, notebook in notebooks.items():
        tiny.submit(notebook, student)
    sound = Submission.job

    def planted(submission):
        vars(job := sound(submission))["planting"] = Planting()
        return job

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Submission, "job", planted)
        tiny.mark(jobs=1)
    return tiny


def log_of(result):
    return marked_files.log_path(result.submission).read_text()


@pytest.mark.parametrize(
    ("student", "exercise", "marks"), [("search", "double", 1), ("diagnosis", "grand_total", 0)]
)
def test_an_answer_keeps_what_its_tests_gave(marked, student, exercise, marks):
    result = marked.results()[student]
    assert automatic(result) == FULL | {exercise: marks}
    assert "fault in courseware" in outcome(result, exercise)["referral"]
    assert "ZeroDivisionError" in log_of(result) and f"test_{exercise}" in result.awaiting


def test_a_cell_that_cannot_be_shown_is_shown_as_text(marked):
    results = marked.results()
    assert automatic(results["rendering"]) == FULL
    assert "ZeroDivisionError" in log_of(results["rendering"]) and not marked.handled
    assert "&lt;b&gt;&#10;&#10;in rendering" in marked.marked_text("rendering")
    assert not marked_files.log_path(results["sound"].submission).exists()


@pytest.mark.parametrize(("student", "log"), [("record", "ZeroDivisionError"), ("dead", "Killed")])
def test_what_cannot_be_marked_can_be_marked_by_a_person(marked, student, log):
    result = marked.results()[student]
    assert result.state is State.UNREADABLE and "fault in courseware" in result.record["problem"]
    assert log in log_of(result) and log in result.record["fault"]
    marked.enter(student, why=4)
    assert marked.results()[student].scores["why"] == 4


def test_marks_that_stand_outlast_a_fault_and_the_others_are_tried_again(tiny, monkeypatch, capsys):
    tiny.mark(tiny.notebook())
    tiny.submit(tiny.notebook(), "s2")
    with monkeypatch.context() as patch:
        patch.setattr(Submission, "job", lambda _: 1 / 0)
        assert cli.main(["mark", "tiny", "--force"]) == 1
    said = capsys.readouterr().out
    assert "fault in courseware itself" in said and "machine" not in said
    assert "autograded/s1/tiny/courseware-fault.log" in said
    assert automatic(tiny.results()["s1"]) == FULL and tiny.results()["s2"].record["problem"]
    tiny.mark()
    assert automatic(tiny.results()["s2"]) == FULL


@pytest.mark.parametrize(
    ("error", "blamed"),
    [
        (OSError(errno.ENOSPC, "No space left"), "a fault of the machine"),
        (PermissionError(errno.EACCES, "Permission denied"), "Put that right"),
        (KeyError("anything"), "a fault in courseware itself"),
    ],
)
def test_a_command_blames_the_machine_only_for_its_own_faults(monkeypatch, capsys, error, blamed):
    def fail(**_):
        raise error

    monkeypatch.setattr(cli, "_run", fail)
    assert cli.main(["mark", "tiny"]) == 3
    said = capsys.readouterr().err
    assert blamed in said and ("machine" in said) == ("machine" in blamed)
