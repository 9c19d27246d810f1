"""What marking could not settle: faults of our own, and tests that the model answer fails."""

import pytest

from courseware.build import build
from courseware.marks import attention
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.results import State
from courseware.marks.saving import store
from courseware.marks.sheet import Concern
from courseware.reviewing import lecturers_pages
from tests.reviewing.conftest import kinds, remark, team_of
from tests.tiny import automatic

pytestmark = pytest.mark.slow
LOG = "Traceback (most recent call last):\n  <module> of ours\nKeyError: 'x'"


def test_a_fault_of_ours_is_shown_as_ours_and_can_be_marked(marked, team):
    lecturer, first, _ = team
    remark(marked, "s1", "double", fault=LOG, referral="A step of ours failed.")
    submission = marked.results()["s2"].submission
    notebook = read_marked(submission)
    notebook["metadata"]["courseware"] |= {"problem": "We failed.", "exercises": {}, "fault": LOG}
    with open_gradebook(marked.course) as gradebook:
        store(submission, notebook, gradebook)

    for student in ("s1", "s2"):
        assert f"case?student={student}" in lecturer.read()
        page = lecturer.ask("case", student=student)[1]
        assert "The fault is in courseware" in page and "&lt;module&gt; of ours" in page
    assert "The fault is" not in lecturer.read("case", student="paper") + first.open()["page"]
    assert lecturer.decide("s1", "double", mark=None) == 200
    for exercise in marked.coursework.exercises:
        assert lecturer.decide("s2", exercise.id, mark=2) == 200
    results = marked.results()
    assert (results["s1"].matters, results["s2"].state, results["s2"].total) == (
        [],
        State.COMPLETE,
        10,
    )


def test_an_answer_that_confinement_refused_is_marked_by_a_person(marked, team, confined):
    (own := marked.root / "factor.txt").write_text("2")
    answer = f"def double(x):\n    return x * int(open({str(own)!r}).read())"
    assert (
        kinds(marked.mark(marked.notebook(double=answer, why=None)))["double"] is Concern.REFERRED
    )
    assert "factor.txt" in team[0].read("case", student="s1")
    assert team[0].decide("s1", "double", mark=3, comment="Right, but for the file.") == 200
    assert "double" not in kinds(marked.results()["s1"])


def test_a_fault_in_the_page_itself_is_ours_too(team, monkeypatch, capsys):
    monkeypatch.setattr(lecturers_pages, "overview", lambda desk: {}["planted"])
    status, text = team[0].ask()
    assert status == 500 and "fault in courseware" in text
    assert "KeyError: 'planted'" in capsys.readouterr().out and team[1].open()


def test_one_decision_on_a_failing_test_holds_for_the_class(tiny, capsys):
    def doubles():
        return {student: automatic(result)["double"] for student, result in tiny.results().items()}

    def decide(**body):
        body = {"test": "test_double-negative", "mark": 1, "reason": "Our mistake."} | body
        return lecturer.ask("failing", body)[0]

    tiny.edit_source("assert double(-1) == -2", "assert double(-1) == 2")
    build(tiny.course, ["tiny"], allow_failing=True)
    tiny.submit(tiny.notebook(why=None, double=None), "blank")
    assert kinds(tiny.mark(tiny.notebook(why=None))) == {"double": Concern.UNDECIDED}
    capsys.readouterr()
    attention.announce(tiny.results().values())
    assert "whole class (2 students)" in capsys.readouterr().out

    with team_of(tiny.course, "tiny") as (lecturer, first, _):
        home = lecturer.read()
        assert "attempted the exercise (1 student)" in home and "case?student" not in home
        assert first.ask("failing", {})[0] == 403
        for bad in [{"mark": 2}, {"reason": " "}, {"test": "test_double"}]:
            assert decide(whom="everyone", **bad) == 400
        assert decide(whom="everyone") == 200 and doubles() == {"blank": 1, "s1": 3}
        assert decide(whom="passed") == 200 and doubles() == {"blank": 0, "s1": 2}
        assert decide(whom="attempted") == 200 and doubles() == {"blank": 0, "s1": 3}

        tiny.submit(tiny.notebook(why=None), "later")
        tiny.mark()
        for result in (tiny.results()["later"], remark(tiny, "s1", "double")):
            assert (result.state, automatic(result)["double"]) == (State.COMPLETE, 3)
            assert (result.decided, result.overrides) == (
                {"test_double-negative": "Our mistake."},
                {},
            )
        assert "Our mistake." in lecturer.read("case", student="s1")
        assert lecturer.decide("s1", "double", mark=1.5, comment="Copied from the notes.") == 200
        assert decide(whom="everyone", mark=0) == 200
        assert doubles() == {"blank": 0, "later": 2, "s1": 1.5}
