"""Mark schemes: what students see of them, and what an edit does to the marks already given."""

import pytest

from courseware.marks import attention, rubric
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import State, Tick
from courseware.review import enter
from tests.reviewing.conftest import SCHEME, edit

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "text, shown",
    [
        ("no (1), because it overfits (1).", "no, because it overfits."),
        ('they add up (accept "the ones (all of them)").', "they add up."),
        ("$p (1 - p)$ and `f (x)` and g(x) (1 if named).", "$p (1 - p)$ and `f (x)` and g(x)."),
    ],
)
def test_students_do_not_see_what_is_in_brackets(text, shown):
    assert rubric.Item(1, text, 2).for_students == shown


def test_items_wrap_and_all_else_is_guidance(marked):
    edit(marked, SCHEME, r"Read it twice.\n\n- **1.5:** one\n  and more\n  - be kind\n* **2**: two")
    with open_gradebook(marked.course) as gradebook:
        items = rubric.stored(gradebook, marked.coursework)
    assert [(i.text, i.points) for i in items["why"]] == [("one and more", 1.5), ("two", 2)]
    assert items["picture"] == []
    words = rubric.guidance(marked.coursework.exercises[-1]).split()
    assert words == "Read it twice. - be kind".split()


def test_ticks_reach_a_student_only_where_the_course_says(marked):
    enter(marked.course, "tiny", "s1", "why", "First", [1, 3], "Nearly.")
    result = marked.results()["s1"]
    assert (result.state, result.scores["why"]) == (State.COMPLETE, 3)
    assert result.ticks["why"] == [
        Tick("says that it adds.", 2, True),
        Tick("gives a formula.", 2, False),
        Tick("is brief.", 1, True),
    ]
    assert [(c.who, c.what) for c in result.changes] == [
        ("First", "gave 3 of 5 (items ticked: 1, 3)"),
        ("First", "commented: Nearly."),
    ]
    marked.configure("c.Review.show_items = False")
    result = marked.results()["s1"]
    assert (result.ticks, result.missed) == ({}, {"why": ["gives a formula."]})


def test_an_edited_item_applies_to_everyone_but_not_over_formgrader(marked, capsys):
    for student, items in {"s1": [1], "s2": [2, 3], "annabel": [1]}.items():
        enter(marked.course, "tiny", student, "why", "First", items)
    marked.enter("annabel", why=4)
    before = marked.results()
    edit(marked, SCHEME, r"- **3:** names a sum.\n- **1:** is brief.\n- **1:** gives a formula.")
    after, said = marked.results(), capsys.readouterr().out
    assert [after[s].scores["why"] for s in ("s1", "s2", "annabel")] == [3, 2, 4]
    assert all(after[s].state is State.COMPLETE for s in ("s1", "s2", "annabel"))
    assert f"s1: {before['s1'].total:g} to {before['s1'].total + 1:g}" in said
    assert f"s2: {before['s2'].total:g} to {before['s2'].total - 1:g}" in said
    assert "annabel" not in said and after["s1"].ticks["why"][0] == Tick("names a sum.", 3, True)
    assert after["annabel"].ticks == {}
    assert after["annabel"].changes[-1].who == "Someone in formgrader"
    attention.announce(after.values(), exporting=True)
    assert capsys.readouterr().out.split("say why:\n")[1].startswith("  annabel: why\n\n")


def test_a_new_item_sends_answers_back_to_the_markers_with_their_ticks(marked, team):
    lecturer, first, _ = team
    for student in ("s1", "s2", "annabel"):
        enter(marked.course, "tiny", student, "why", "First", [2])
    assert not first.open()
    edit(marked, "- **2:** says", r"- **1:** has an example.\n- **1:** says")
    marked.mark()
    result = marked.results()["s1"]
    assert (result.awaiting, result.scores["why"], result.matters) == ({"why"}, 2, [])
    answer = first.open()
    assert "new item. has an example" in answer["page"] and answer["page"].count(" checked") == 1
    assert first.save(answer, None) == 200 and answer["finished"] and answer["score"] == 2
