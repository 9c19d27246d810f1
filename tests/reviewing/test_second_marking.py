"""A moderator marks the sample blind, and the lecturer settles the differences."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from courseware.errors import CourseError
from courseware.explain import explain
from courseware.export import export
from courseware.marks import moderation
from courseware.marks.gradebook import open_gradebook
from courseware.marks.moderation.agreement import Agreement
from courseware.marks.moderation.comparing import Lapse
from courseware.marks.results import State
from courseware.report import report
from courseware.review import enter, review
from courseware.reviewing.desk import Desk
from courseware.reviewing.disagreements import appoint
from courseware.reviewing.second_marking import CODE
from courseware.submissions.submission import Submission
from tests.pages.cohort import words
from tests.reviewing.conftest import answer_at, edit, go_on, key_of, remark, team_of
from tests.tiny import Tiny, automatic

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sampled_class(marked_class, tmp_path_factory):
    """Everyone is in the sample but s2, who was not fully marked in time."""
    tiny = Tiny(shutil.copytree(marked_class, tmp_path_factory.mktemp("sampled") / "course"))
    course = tiny.course
    enter(course, "tiny", "s1", "why", "First", [1], "A first comment.")
    enter(course, "tiny", "annabel", "why", "First", [1, 2])
    enter(course, "tiny", "astray", "why", "Second", [3])
    with team_of(course, "tiny") as (lecturer, _, _):
        for name in ("double", "double_sum", "grand_total", "picture", "why"):
            assert lecturer.decide("paper", name, mark=1) == 200
        assert lecturer.decide("s1", "double", mark=1.25, comment="A first reason.") == 200
    with open_gradebook(course) as gradebook:
        appoint(Desk(gradebook, "tiny"), "Third")
    return tiny.root


@pytest.fixture
def marked(sampled_class, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(sampled_class, tmp_path / "course"))
    return Tiny(tmp_path / "course")


def record(marked):
    with open_gradebook(course := marked.course) as gradebook:
        return moderation.read(gradebook, course.coursework("tiny"))


def given(comparison):
    return [(mark["first"], mark["entry"] and mark["entry"]["score"]) for mark in comparison.marks]


def in_the_pack(marked):
    report(marked.course, "tiny", marked.root / "pack")
    return words((marked.root / "pack/moderation.html").read_text("utf-8"))


def disputed(marked, student):
    with open_gradebook(course := marked.course) as gradebook:
        submission = Submission(course, course.coursework("tiny"), student)
        return [exercise.id for exercise in moderation.disputed(submission, gradebook)]


def second_mark(marked, moderator, student, ticks, exercise="why", **more):
    answer = moderator.open(exercise, key=key_of(marked, student))
    assert moderator.save(answer, ticks, exercise, **more) == 200
    return answer


def settle(lecturer, student, exercise, **body):
    page = lecturer.read("difference", student=student, exercise=exercise)
    body = {"version": re.search(r'data-version="(\w+)"', page)[1], "comment": ""} | body
    return lecturer.ask("difference", body, student=student, exercise=exercise)[0]


def test_the_moderator_is_blind_and_changes_no_mark(marked, team):
    _, first, _, moderator = team
    remark(marked, "annabel", "double", code="def double(x):  # Annabel's\n    return x + x")
    mend = {"kind": "near", "before": "", "after": "", "marks": 1, "withheld": ["x", "withheld"]}
    remark(marked, "s1", "double", slip=mend)
    before, seen = marked.results(), [moderator.read()]
    for exercise in ("why", "double", CODE):
        seen += [moderator.read(page, exercise=exercise) for page in ("question", "all")]
        while answer := moderator.open(exercise):
            assert " checked" not in answer["page"] and '<b id="score">–</b>' in answer["page"]
            seen.append(answer["page"])
            if exercise == CODE:
                seen.append(moderator.read("rest", key=answer["key"]))
            assert moderator.save(answer, [1, 2, 3], exercise, comment="Mine.") == 200
    text = "".join(seen)
    assert all(words in text for words in ["It adds.", "It is [name].", "withheld", "# [name]'s"])
    assert not re.search(r"(?i:annabel)|[ >(=]s[12]\b|my answers|A first|\bFirst\b|1\.25", text)
    paper = {"exercise": "double", "key": key_of(marked, "paper"), "name": "file-1.pdf"}
    assert moderator.read("paper", **paper) == "%PDF-1.4" and first.ask("paper", **paper)[0] == 403
    assert (
        moderator.ask("paper", **paper | {"key": key_of(marked, "s1"), "name": "file-1.ipynb"})[0]
        == 400
    )
    assert moderator.ask("answer", exercise="why", key=key_of(marked, "s2"))[0] == 400
    for page in ("case", "file", "students", "held", "moderation", "difference"):
        assert moderator.ask(page, student="s1", exercise="why")[0] == 403
    assert moderator.ask("rest", key=key_of(marked, "s2"))[0] == 400
    assert "Mine." not in first.open(key=key_of(marked, "s1"))["page"]
    for student, result in marked.results().items():
        was = before[student]
        assert (result.scores, result.comments, result.changes) == (
            was.scores,
            was.comments,
            was.changes,
        )


def test_a_difference_is_a_dispute_until_it_is_settled(marked, team, capsys):
    lecturer, _, _, moderator = team
    second_mark(marked, moderator, "s1", [1, 2], comment="It has a <b>formula</b>.")
    second_mark(marked, moderator, "annabel", [1, 2], adjustment=-0.5, comment="Long.")
    assert not second_mark(marked, moderator, "s1", [2, 3], CODE)["finished"]
    second_mark(marked, moderator, "s1", [2, 3], CODE, comment="Harsh.")
    found = record(marked)
    assert [(c.exercise.id, given(c)) for c in found.unsettled] == [
        ("double", [(0, None)]),
        ("why", [(2, 4)]),
    ]
    assert (disputed(marked, "s1"), disputed(marked, "annabel")) == (["double", "why"], [])
    assert found.agreement.by_marker == {"First": Agreement(2, 1, gap=1.25, lean=0.75)}
    assert re.search(r"(?s)disputes a mark.*s1: Exercise 1.*Exercise 5", lecturer.read("held"))
    assert "unfair to the rest" in lecturer.read("moderation")

    assert settle(lecturer, "s1", "why", mark=4, reason=" ") == 400
    assert settle(lecturer, "s1", "why", mark=6, reason="More.") == 400
    assert settle(lecturer, "s1", "why", mark=3.5, reason="Between, but with no comment.") == 400
    assert settle(lecturer, "s1", "why", mark=4, reason="Old.", version="old") == 409
    assert settle(lecturer, "s1", "why", mark=4, reason="It is there.") == 200
    assert settle(lecturer, "s1", "double", mark=2, reason="Fair.", comment="For method.") == 200
    result, found = marked.results()["s1"], record(marked)
    assert (result.state, result.scores["why"], automatic(result)["double"]) == (
        State.COMPLETE,
        4,
        2,
    )
    assert [tick.earned for tick in result.ticks["why"]] == [True, True, False]
    assert (found.unsettled, found.agreement.by_marker["First"].agreed) == ([], 1)
    assert "Nothing is held" in lecturer.read("held")
    explain(marked.course, "tiny", "s1")
    said = capsys.readouterr().out
    assert "Third objected, and wrote: Harsh." in said
    assert "First gave 2 of 5. Third gave 4, and wrote: It has a <b>formula</b>." in said


@pytest.fixture
def settled(marked, team):
    """First gave 2 and the moderator 4, who also objected to the code. Both are settled."""
    lecturer, _, _, moderator = team
    second_mark(marked, moderator, "s1", [1, 2])
    second_mark(marked, moderator, "s1", [2, 3], CODE, comment="Harsh.")
    assert settle(lecturer, "s1", "why", mark=4, reason="It is there.") == 200
    assert settle(lecturer, "s1", "double", mark=2, reason="Fair.", comment="For method.") == 200
    return marked


def test_a_moderator_who_reopens_a_settled_answer_erases_nothing(settled, team):
    moderator, before = team[3], record(settled)
    answer = moderator.open(key=key_of(settled, "s1"))
    assert "has settled a difference" in answer["page"]
    assert (
        "has settled a difference over Exercise 1"
        in moderator.open(CODE, key=answer["key"])["page"]
    )
    moderator.save(answer, [1], finish=False)
    assert record(settled).comparisons == before.comparisons and not answer["finished"]
    moderator.save(answer, [1, 2], finish=False)
    assert record(settled).waiting == before.waiting and answer["finished"]
    moderator.save(answer, [1, 2], comment="As I said.")
    assert disputed(settled, "s1") == []
    moderator.save(answer, [])
    assert [given(c) for c in record(settled).unsettled] == [[(2, 4), (2, 4), (2, 0)]]
    assert vars(record(settled).agreement) == vars(before.agreement)
    assert "(superseded). Settled at 4: It is there." in in_the_pack(settled)


@pytest.mark.parametrize("change", ["item", "points", "answer"])
def test_a_settlement_outlasts_a_change_of_the_scheme_or_the_answer(settled, change):
    before = record(settled)
    if change == "item":
        edit(settled, "- **1:** is brief", r"- **0.5:** has an example.\n- **1:** is brief")
    elif change == "points":
        remark(settled, "s1", "double", scores={"test_double": 0, "test_double-negative": 1})
    else:
        remark(settled, "s1", "why", answer="another")
    after, pack = record(settled), in_the_pack(settled)
    assert after.waiting == before.waiting + 1 and after.unsettled == []
    assert vars(after.agreement) == vars(before.agreement)
    assert "Differences: 2." in pack and pack.count("(superseded: ") == 1
    assert "Settled at 4: It is there." in pack and "Settled at 2: Fair." in pack


def test_second_marks_belong_to_their_sitting(settled, team):
    export(settled.course, "tiny", settled.root / "out")
    settled.submit(settled.notebook(why="It adds."), "s1")  # the same answer, with better code
    settled.mark()
    found = record(settled)
    assert {c.lapse for c in found.comparisons} == {Lapse.RESAT} and found.waiting == found.due
    answer = team[3].open(key=key_of(settled, "s1"))
    assert " checked" not in answer["page"] and "settled" not in answer["page"]
    enter(settled.course, "tiny", "s1", "why", "Lecturer", [1, 2])
    team[3].save(answer, [3])
    assert [given(c) for c in record(settled).unsettled] == [[(4, 1)]]
    assert re.search(
        r"sitting 1 .*First gave 2 of 5\. Third gave 4\..*It is there.*sitting 2\. Lecturer gave 4",
        in_the_pack(settled),
    )


def test_a_dispute_outlasts_a_new_item_and_follows_a_new_weight(marked, team):
    for student in ("s1", "annabel"):
        second_mark(marked, team[3], student, [1])
    edit(marked, "**2:** says", "**1.5:** says")
    found = {c.student: (given(c), c.now, c.second_now) for c in record(marked).comparisons}
    assert found == {"s1": ([(2, 2)], 1.5, 1.5), "annabel": ([(4, 2)], 3.5, 1.5)}
    edit(marked, "- **1:** is brief", r"- **0.5:** has an example.\n- **1:** is brief")
    assert (disputed(marked, "s1"), disputed(marked, "annabel")) == ([], ["why"])


def test_the_figures_compare_the_marks_as_first_given(marked, team):
    lecturer, _, _, moderator = team
    second_mark(marked, moderator, "s1", [1])
    enter(marked.course, "tiny", "s1", "why", "Second", [1, 2, 3])
    assert record(marked).agreement.by_marker == {"First": Agreement(1, 1, 0, 0)}
    assert disputed(marked, "s1") == ["why"]
    assert lecturer.ask("back", {"marker": "First", "reason": "Odd."}, exercise="why")[0] == 200
    enter(marked.course, "tiny", "annabel", "why", "Second", [3])
    second_mark(marked, moderator, "annabel", [3])
    assert record(marked).agreement.by_marker == {"First": Agreement(2, 1, 1.5, -1.5)}


def test_automatic_marks_are_kept_apart_and_overrides_are_pointed_out(marked, team):
    second_mark(marked, team[3], "paper", [], "double", adjustment=3)
    for student in ("s1", "annabel"):
        second_mark(marked, team[3], student, [1, 2, 3], CODE)
    pack = in_the_pack(marked)
    by_people, _, automatic = pack.partition("Agreement with automatic marks")
    assert re.search(r"doubling[^%]* 1 0 \(0%\) 2 \+2", by_people)
    assert re.search(r"doubling[^%]* 2 2 \(100%\)", automatic)
    assert re.search(r"never saw.* S\w+ Exercise 1[^/]* 0 1.25 / 3 Differences", automatic)


def test_the_pack_shows_no_students_own_file_name(marked):
    folder = marked.root / "submitted/s1/tiny"
    (folder / "tiny.ipynb").rename(folder / "Ziggys own go.ipynb")
    assert "Ziggys" in str(marked.mark().record["notes"])
    report(marked.course, "tiny", marked.root / "pack")
    text = "".join(page.read_text("utf-8") for page in marked.root.glob("pack/**/*.html"))
    assert "It adds." in text and "The lecturer has the files" in text
    assert not re.search(r"Ziggys|my answers|my \[name", text)


def test_whoever_has_since_come_under_the_rule_is_listed(marked, team):
    assert "It does not have" not in in_the_pack(marked)
    enter(marked.course, "tiny", "s2", "why", "First", [])
    assert team[0].decide("s2", "grand_total", mark=0, comment="Copied.") == 200
    assert re.search(r"It does not have S\w+ \(a fail\)\.", in_the_pack(marked))
    assert "It does not have s2 (a fail)." in team[0].read("moderation")


def test_later_students_join_the_sample_only_when_asked(marked, team):
    assert team[0].ask("sample", {"student": "s2"})[0] == 400
    enter(marked.course, "tiny", "s2", "why", "First")
    with open_gradebook(marked.course) as gradebook:
        appoint(Desk(gradebook, "tiny"), "Fourth")
    before = record(marked)
    assert (len(before.members), before.marked_since) == (4, 1)
    assert "sample: 1." in team[0].ask("sample", {})[1]
    after = record(marked)
    assert after.drawn == before.drawn and len(after.members) == after.drawn_from == 5
    assert team[3].open(key=key_of(marked, "s2"))


def test_a_moderator_needs_a_sample_and_is_no_marker(marked_class, marked, tmp_path):
    for name in ("first", "Lecturer", " "):
        with pytest.raises(CourseError, match="name|both"):
            review(marked.course, "tiny", moderator=name)
    unfinished = Tiny(shutil.copytree(marked_class, tmp_path / "unfinished"))
    with pytest.raises(CourseError, match="nothing to sample"):
        review(unfinished.course, "tiny", moderator="Third")
    with open_gradebook(unfinished.course) as gradebook:
        assert Desk(gradebook, "tiny").moderators == {}


def test_in_a_browser_a_harsh_markers_answers_all_go_back(marked, team, window):
    lecturer, _, second, moderator = team
    enter(marked.course, "tiny", "s2", "why", "First", [1])
    page = answer_at(window, f"{moderator.link}question?exercise={CODE}&key={key_of(marked, 's1')}")
    expect(page.locator("#answer")).to_contain_text("What the tests found")
    expect(page.locator("#answer")).to_contain_text("half = grand_total / 2")
    page.keyboard.type("a1\n")
    expect(page.locator("#trouble")).to_contain_text("is an objection")
    page.keyboard.type("Harsh.")
    go_on(page, "Enter")
    answer_at(window, f"{moderator.link}question?exercise=why&key={key_of(marked, 's1')}")
    page.keyboard.press("a")
    go_on(page, "Enter")

    page = window(f"{lecturer.link}moderation")
    page.click("#differences tr:has-text('Harsh.') a")
    page.fill("[name=reason]", "It has method marks already.")
    page.click("#settle button")
    expect(page.locator("#differences")).to_contain_text("Settled at 1.25")
    page.click("#back summary")
    page.fill("#back [name=reason]", "Too strict.")
    page.click("#back button")
    expect(page.locator("dialog")).to_contain_text("3 students, marked by First")
    page.click("dialog [value=yes]")
    expect(page.locator("main")).to_contain_text("was sent back to be marked again: Too strict.")
    results = marked.results()
    assert {s for s in results if results[s].awaiting} == {"s1", "s2", "annabel"}
    assert results["s1"].scores["why"] == 2 and len(record(marked).unsettled) == 1
    while answer := second.open():
        assert "Too strict." in answer["page"] and second.save(answer, [1, 2, 3]) == 200
    difference = record(marked).differences[1]
    assert (given(difference), difference.now, difference.is_unsettled) == ([(2, 5)], 5, False)
