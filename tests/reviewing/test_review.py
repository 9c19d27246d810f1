"""The review server: who may do what, and the lecturer's list."""

import json
import re
import sqlite3
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from courseware.course import past_builds
from courseware.marks import attention, rubric
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import State
from courseware.marks.sheet import Concern
from courseware.review import enter
from courseware.reviewing.desk import Desk
from courseware.reviewing.question import FirstQueue
from tests import tiny as tiny_course
from tests.reviewing.conftest import WRONG, Person, edit, key_of, kinds, remark

pytestmark = pytest.mark.slow


def test_a_link_gives_marking_and_nothing_else(marked, team):
    lecturer, first, _ = team
    assert Person(first.port, "wrong").ask()[0] == Person(first.port, "").ask()[0] == 403
    for headers in [
        {"Origin": "http://elsewhere.invalid"},
        {"Host": "elsewhere.invalid"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        assert lecturer.ask(headers=headers)[0] == 403
    assert (
        first.ask(headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})[0] == 200
    )
    for page in ("case", "file", "group"):
        assert first.ask(page, student="paper", name="my answers.pdf")[0] == 403
    assert first.ask("link", {"name": "Third", "withdraw": False})[0] == 403
    assert first.ask("answer", exercise="double")[0] == 400
    for student in ("paper", "astray"):
        assert first.ask("answer", exercise="why", key=key_of(marked, student))[0] == 400

    seen = [first.read(), first.read("question", exercise="why"), first.read("all", exercise="why")]
    while answer := first.open():
        seen.append(answer["page"])
        first.save(answer, [1])
    assert len(seen) == 6
    assert not re.search(rf"(?i)annabel|astray|paper|31337|{lecturer.secret}", "".join(seen))

    assert lecturer.ask("link", {"name": " lecturer", "withdraw": False})[0] == 400
    assert lecturer.ask("link", {"name": "<Third>", "withdraw": False})[0] == 200
    assert lecturer.ask("link", {"name": "First", "withdraw": True})[0] == 200
    assert "&lt;Third&gt;" in lecturer.ask()[1] and first.ask()[0] == 403
    assert "First: 3 marked, mean 2 of 5" in lecturer.read()


def test_nobody_overwrites_a_change_that_they_have_not_seen(marked, team):
    _, first, second = team
    mine, theirs = first.open(), second.open()
    assert mine["key"] != theirs["key"] and first.open()["key"] == mine["key"]
    same = second.open(key=mine["key"])
    assert "First has this answer open" in same["page"]
    assert first.save(mine, [1]) == 200 and second.save(same, [2, 3]) == 409

    mine = first.open(key=key_of(marked, "s1"))
    marked.enter("s1", why=4.5)
    assert first.save(mine, [1]) == 409
    mine = first.open(key=mine["key"])
    assert "given in formgrader" in mine["page"]
    assert first.save(mine, None, comment="Good.") == 200
    assert marked.results()["s1"].scores["why"] == 4.5


def test_an_adjustment_needs_a_reason_and_bad_input_changes_nothing(marked, team):
    answer = team[1].open(key=key_of(marked, "s1"))
    for bad in [{"adjustment": n} for n in (6, "1", float("nan"), None)] + [
        {"comment": "x" * 10_001},
        {"comment": "\ud800"},
        {"key": "none"},
    ]:
        assert team[1].save(answer, [1], **bad) == 400
    assert marked.results()["s1"].changes == []
    assert [team[1].save(answer, [], finish=done) for done in (False, True)] == [200, 200]
    assert team[1].save(answer, [1], adjustment=-0.5) == 200 and not answer["finished"]
    assert marked.results()["s1"].state is State.AWAITING
    for typed in ("Va", "Vague."):
        team[1].save(answer, [1], adjustment=-0.5, comment=typed)
    result = marked.results()["s1"]
    assert (result.state, result.scores["why"]) == (State.COMPLETE, 1.5)
    assert (result.adjustments, result.comments) == ({"why": -0.5}, {"why": "Vague."})


def test_a_locked_gradebook_is_reported(marked, monkeypatch, request):
    monkeypatch.setattr(past_builds, "LOCK_SECONDS", 0.1)
    first = request.getfixturevalue("team")[1]
    answer, lock = first.open(), sqlite3.connect(marked.root / "gradebook.db")
    lock.execute("BEGIN IMMEDIATE")
    assert first.save(answer, [1]) == 503
    lock.close()
    assert first.save(answer, [1]) == 200


def test_marking_again_meanwhile_loses_nothing(marked, team):
    answer, saves = team[1].open(key=key_of(marked, "s1")), 0
    with ThreadPoolExecutor(1) as thread:
        marking = thread.submit(lambda: [remark(marked, "s1", "why") for _ in range(4)])
        while not marking.done():
            saves += 1
            assert team[1].save(answer, [1 + saves % 3]) == 200
            time.sleep(0.02)
        marking.result()
    result = marked.results()["s1"]
    assert (result.state, len(result.changes)) == (State.COMPLETE, saves)


def test_a_changed_answer_is_shown_beside_the_one_that_was_marked(marked, team, capsys):
    lecturer, first, _ = team
    enter(marked.course, "tiny", "s1", "why", "First", [1], "Which sum?")
    assert lecturer.decide("s1", "double_sum", comment="Neat.") == 200
    for text in ("In between.", "The latest."):
        plain = "double_sum = lambda x: 2 * sum(x)"
        result = marked.mark(marked.notebook(why=text, double=WRONG, double_sum=plain))
    assert kinds(result) == {"why": Concern.CHANGED, "double_sum": Concern.CHANGED}
    assert (result.state, result.current_comments) == (State.AWAITING, {})
    assert "s1, double_sum, why: The answer changed" in capsys.readouterr().out
    assert first.ask("answer", exercise="why", key=key_of(marked, "s1"))[0] == 400
    answer = lecturer.open(key=key_of(marked, "s1"))
    assert re.search(r"(?s)When it was marked.*It adds\..*Now.*The latest\.", answer["page"])
    assert lecturer.save(answer, [1, 2], comment="Better.") == 200
    assert lecturer.decide("s1", "double_sum", mark=None) == 200
    result = remark(marked, "s1", "why")
    assert (result.state, result.current_comments) == (State.COMPLETE, {"why": "Better."})


def test_an_override_is_listed_when_its_test_gives_another_mark(marked, team):
    assert team[0].decide("s1", "double", mark=1, comment="A fair start.") == 200
    assert remark(marked, "s1", "double").matters == []
    result = remark(marked, "s1", "double", scores={"test_double": 2, "test_double-negative": 1})
    assert kinds(result) == {"double": Concern.RETESTED} and result.scores["test_double"] == 1
    assert "Use the tests' mark of 3" in team[0].read("case", student="s1")
    assert team[0].decide("s1", "double", mark=None) == 200
    result = marked.results()["s1"]
    assert (tiny_course.automatic(result)["double"], result.matters) == (3, [])


def test_an_unreadable_submission_is_marked_from_its_files_until_a_notebook_comes(marked, team):
    lecturer = team[0]
    assert kinds(marked.results()["paper"]) == {"": Concern.UNREADABLE}
    assert lecturer.read("file", student="paper", name="my answers.pdf") == "%PDF-1.4"
    assert lecturer.ask("file", student="paper", name="../../../gradebook.db")[0] == 400
    assert lecturer.decide("paper", "double", mark=3.5) == 400
    assert lecturer.decide("paper", "double", mark=None) == 400
    given = {"double": 2.5, "double_sum": 1, "grand_total": 0, "picture": 2, "why": 1}
    assert {lecturer.decide("paper", name, mark=mark) for name, mark in given.items()} == {200}
    result = marked.results()["paper"]
    assert (result.state, result.total) == (State.COMPLETE, 6.5)
    marked.submit(marked.notebook(), "paper")
    assert lecturer.decide("paper", "double", mark=1) == 400
    marked.mark()
    assert kinds(marked.results()["paper"]) == dict.fromkeys(given, Concern.CHANGED)
    for name in tiny_course.FULL:
        lecturer.decide("paper", name, mark=None)
    assert tiny_course.automatic(marked.results()["paper"]) == tiny_course.FULL


def test_a_referral_holds_the_export_until_it_is_settled(marked, team):
    lecturer = team[0]
    assert kinds(marked.results()["astray"]) == {"why": Concern.REFERRED}
    assert "It is astray." in lecturer.open(key=key_of(marked, "astray"))["page"]
    for _ in range(2):
        result = remark(marked, "s1", "double", referral="It needs numba.")
        assert kinds(result) == {"double": Concern.REFERRED} and "test_double" in result.awaiting
    assert "It needs numba." in lecturer.read()
    marked.enter("s1", test_double=None)  # formgrader's Resolve
    assert remark(marked, "s1", "double").matters == []
    remark(marked, "s2", "double", referral="It needs numba.")
    assert remark(marked, "s2", "double", referral="").awaiting == {"why"}


def test_one_decision_gives_method_marks_to_a_group(marked, team, capsys):
    attention.announce(marked.results().values())
    assert "nothing to 2 answers" in capsys.readouterr().out
    (key,) = re.findall(r"group\?exercise=double&key=(\w+)", team[0].read())
    page = team[0].read("group", exercise="double", key=key)
    versions = dict(re.findall(r'value="(\w+)" data-version="(\w+)"', page))
    assert versions.keys() == {"s1", "s2"}

    def give(**changes):
        body = {"versions": versions, "mark": 1, "reason": "A fair start."} | changes
        return team[0].ask("group", body, exercise="double")[0]

    assert give(reason=" ") == 400 and give(versions=dict.fromkeys(versions, "old")) == 409
    assert give() == 200 and "group?" not in team[0].read()
    for result in map(marked.results().get, versions):
        assert tiny_course.automatic(result)["double"] == 1
        assert result.comments == {"double": "A fair start."}


@pytest.fixture
def release_1(tmp_path, monkeypatch):
    with zipfile.ZipFile(tiny_course.ROOT / "tests/promises/release-1.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path / "course")
    return tiny_course.Tiny(tmp_path / "course")


def test_an_upgrade_opens_nothing_but_moved_points_do(release_1, capsys):
    def standing():
        results = release_1.results().items()
        return {name: (r.total, r.state, r.comments, kinds(r)) for name, r in results}

    before = standing()
    with open_gradebook(release_1.course) as book:
        book.book.find_student("moodle-1").last_name = "Corrected"
        book.commit()
    edit(release_1)
    release_1.mark()
    assert standing() == before and not any(row[3] for row in before.values())
    with open_gradebook(release_1.course) as book:
        assert book.book.find_student("moodle-1").last_name == "Corrected"

    cells = json.loads((release_1.root / "source/tiny/tiny.ipynb").read_text())["cells"]
    at = tiny_course.index_of({"cells": cells}, "test_double_sum")
    cells[at]["metadata"]["nbgrader"]["points"] = 1
    easy = "assert double_sum(np.array([0])) is not None"
    cells.insert(at + 1, tiny_course.graded("test_double_sum-zero", 3, easy))
    tiny_course.write_source(release_1.root, cells)
    edit(release_1)
    assert "Overridden (moodle-4): Exercise 2" in capsys.readouterr().out
    release_1.mark()
    after = standing()
    for student in ("moodle-4", "moodle-5"):
        assert after[student][0] == before[student][0]
        assert after[student][3]["double_sum"] is Concern.MOVED
    assert after["moodle-1"] == before["moodle-1"]


def test_a_late_penalty_follows_a_new_mark_into_formgrader(release_1):
    with open_gradebook(release_1.course) as book:
        desk = Desk(book, "tiny")
        question = FirstQueue(desk, desk.exercise("why"), "First")
        assert "Secret scheme" in rubric.guidance(question.exercise) and not question.items
        question.save(key_of(release_1, "moodle-3"), None, ticks=[], adjustment=5)
    with open_gradebook(release_1.course) as book:
        notebook = book.book.find_submission_notebook("tiny", "tiny", "moodle-3")
        assert notebook.score == notebook.late_submission_penalty == 17


def test_marks_from_nbgrader_alone_are_kept_unflagged(marked):
    with sqlite3.connect(marked.root / "gradebook.db") as db:
        db.execute("DELETE FROM courseware_record WHERE key LIKE ?", [f"%{key_of(marked, 's1')}"])
        db.execute("UPDATE grade SET manual_score = 2.5, needs_manual_grade = 1")
    db.close()
    assert remark(marked, "s2", "why").matters == []  # as after a later `nbgrader autograde`
    result = marked.mark()
    assert (result.state, result.scores["test_double"], result.matters) == (State.COMPLETE, 2.5, [])


def test_reading_writes_nothing(marked, team):
    enter(marked.course, "tiny", "s1", "why", "First")
    before = (marked.root / "gradebook.db").read_bytes()
    assert marked.results()["s1"].scores["why"] == 5 and team[0].read()
    assert (marked.root / "gradebook.db").read_bytes() == before
