"""In a real browser, the page never changes a mark by accident."""

import re

import pytest
from playwright.sync_api import expect

from courseware import files
from courseware.marks.results import State
from courseware.review import enter
from tests.reviewing.conftest import answer_at, edit, go_on, key_of, look, shown_key, team_of
from tests.tiny import automatic

pytestmark = pytest.mark.slow


def answer_of(window, person, marked, student, exercise="why"):
    key = key_of(marked, student)
    return answer_at(window, f"{person.link}question?exercise={exercise}&key={key}")


def decision(page, exercise):
    return page.locator(f'form.decision[data-to$="exercise={exercise}"]')


@pytest.mark.parametrize("cause", ["another marker", "a build"])
def test_a_redraw_keeps_the_focus_and_the_text(marked, team, window, cause):
    enter(marked.course, "tiny", "s1", "why", "First", [1])
    page = answer_of(window, team[1], marked, "s1")
    if cause == "a build":
        edit(marked, "is brief.", "is very brief.")
    else:
        enter(marked.course, "tiny", "s1", "why", "Second", [3], "Theirs.")
    score = marked.results()["s1"].scores["why"]
    page.keyboard.type("cSee ")
    expect(page.locator("#trouble")).to_contain_text("changed while you had it open")
    page.keyboard.type("parts 2 and 3, a lot")
    expect(page.locator("textarea")).to_be_focused()
    expect(page.locator("textarea")).to_have_value("See parts 2 and 3, a lot")
    look(page)
    result = marked.results()["s1"]
    assert result.scores["why"] == score
    if cause == "another marker":
        assert result.comments == {"why": "Theirs."}
        expect(page.locator("#trouble")).to_contain_text("would replace this one: Theirs.")
    go_on(page, "Enter")
    result = marked.results()["s1"]
    assert (result.scores["why"], result.comments) == (score, {"why": "See parts 2 and 3, a lot"})


def test_after_a_conflict_only_enter_saves(marked, team, window):
    page = answer_of(window, team[2], marked, "s1")
    enter(marked.course, "tiny", "s1", "why", "First", [1], "Thin.")
    page.keyboard.type("m-1")
    page.keyboard.press("Escape")
    expect(page.locator("#trouble")).to_contain_text("This is how it stands now")
    look(page)
    page.keyboard.press("3")
    go_on(page, "ArrowRight")
    assert [change.who for change in marked.results()["s1"].changes] == ["First", "First"]
    assert marked.results()["s1"].scores["why"] == 2


@pytest.mark.parametrize("early, late", [("1", "2\n"), ("c", "vague\n")])
def test_a_key_that_comes_too_soon_stops_the_page(marked, team, window, early, late):
    page = answer_of(window, team[1], marked, "s1")
    page.keyboard.type("1\n")
    expect(page.locator(f'[data-answer="{key_of(marked, "s1")}"]')).to_have_count(0)
    page.keyboard.type(early)
    look(page)
    page.keyboard.type(late)
    page.keyboard.press("Escape")
    expect(page.locator("#stopped")).to_be_visible()
    expect(page.locator(".item :checked")).to_have_count(0)
    page.keyboard.press("Control+Enter")
    page.keyboard.press("3")
    go_on(page, "Enter")
    assert sorted(marked.results()[s].scores["why"] for s in ("s1", "s2", "annabel")) == [0, 1, 2]


def test_the_start_of_a_refused_mark_is_not_saved(marked, team, window):
    def type_slowly(page):
        page.keyboard.type("1")
        page.wait_for_timeout(300)  # after which text would be saved
        page.keyboard.type("0\n")
        expect(page.locator("#trouble")).to_contain_text("must be from")

    page = window(f"{team[0].link}case?student=s1")
    form = decision(page, "double_sum")
    form.locator("[name=comment]").fill("Odd.")
    expect(form.locator("output")).to_have_text("Saved")
    form.locator("[name=mark]").fill("")
    type_slowly(page)
    enter(marked.course, "tiny", "s1", "why", "First", [1], "Thin.")
    page = answer_of(window, team[1], marked, "s1")
    page.keyboard.press("m")
    type_slowly(page)
    result = marked.results()["s1"]
    assert (automatic(result)["double_sum"], result.scores["why"]) == (4, 2)


def test_a_student_is_found_and_an_override_needs_its_reason(marked, team, window):
    receipt = '{"platform": "moodle", "key": "2", "name": "Zoë Ünal", "prefix": "", "late": false'
    files.write(
        marked.root / "submitted/s2/tiny/receipt.json", f'{receipt}, "digest": ""}}'.encode()
    )
    page = window(team[0].link)
    page.click("text=Find a student")
    expect(page.locator("#students a:visible")).to_have_count(5)
    page.fill("#search", "unal zoe")
    expect(page.locator("#students a:visible")).to_have_text(["Zoë Ünal (s2)"])
    page.keyboard.press("Enter")
    form = decision(page, "double")
    form.locator("[name=mark]").fill("1")
    page.keyboard.press("Enter")
    expect(form.locator("output")).to_contain_text("needs its reason")
    assert automatic(marked.results()["s2"])["double"] == 0
    page.keyboard.type("The idea is there.\n")
    expect(form.locator("output")).to_have_text("Saved")
    form.locator("[name=comment]").fill("")
    expect(form.locator("output")).to_contain_text("needs its reason")
    override = marked.results()["s2"].overrides["double"]
    assert (override.mark, override.automatic, override.is_whole) == (1, 0, True)
    assert (override.reason, override.who) == ("The idea is there.", "Lecturer")


def test_going_back_gives_no_answer_away(marked, team, window):
    page = answer_at(window, f"{team[1].link}question?exercise=why")
    page.keyboard.press("a")
    go_on(page, "Enter")
    begun = shown_key(page)
    page.keyboard.press("1")
    go_on(page, "ArrowRight")
    opened = shown_key(page)
    for _ in range(2):
        go_on(page, "ArrowLeft")
        assert team[2].open() is None
    go_on(page, "Enter")
    assert shown_key(page) in (begun, opened)


def test_arrows_follow_the_list_of_every_answer(marked, team, window):
    keys = sorted(key_of(marked, student) for student in ("s1", "s2", "annabel"))
    while answer := team[1].open():
        team[1].save(answer, [1])
    page = window(f"{team[1].link}all?exercise=why")
    page.click(f"a[href*='{keys[1]}']")
    expect(page.locator("form#scheme")).to_be_visible()
    for press, wanted in [("ArrowRight", 2), ("ArrowLeft", 1), ("ArrowLeft", 0), ("Enter", 1)]:
        go_on(page, press)
        assert shown_key(page) == keys[wanted]


def test_every_failed_save_is_tried_again(marked, team, window):
    page = window(f"{team[0].link}case?student=paper")
    for mark, retry in [
        (1, lambda: page.click("#retry")),
        (2, lambda: page.keyboard.press("Enter")),
    ]:
        page.route("**/case?*exercise=*", lambda route: route.abort())
        for box in page.locator("[name=mark]").all():
            box.fill(str(mark))
            box.press("Enter")
        page.evaluate("line")
        expect(page.locator("output", has_text=re.compile("^Not saved$"))).to_have_count(5)
        page.unroute_all()
        retry()
        expect(page.locator("output", has_text=re.compile("^Saved"))).to_have_count(5)
        expect(page.locator("#trouble")).to_be_hidden()
        result = marked.results()["paper"]
        assert (result.state, result.total) == (State.COMPLETE, 5 * mark)


def test_method_marks_are_confirmed_and_can_be_undone(marked, team, window):
    def given():
        results = marked.results()
        return [(automatic(results[s])["double"], results[s].comments) for s in ("s1", "s2")]

    assert team[0].decide("s1", "double", comment="Earlier.") == 200
    page = window(team[0].link)
    page.click("#groups a")
    page.fill("[name=reason]", "A fair start.")
    page.fill("[name=mark]", "1")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("Give 1 of 3 to 2 students?")
    page.keyboard.press("Enter")  # which cancels
    expect(page.locator("dialog")).to_be_hidden()
    assert given() == [(0, {"double": "Earlier."}), (0, {})]
    page.click("#group button")
    page.click("dialog [value=yes]")
    expect(page.locator("main")).to_contain_text("No answer is left")
    assert [mark for mark, _ in given()] == [1, 1]

    assert team[0].decide("s2", "double", mark=2, comment="Better.") == 200
    page.goto(team[0].link)
    page.click("button:text('Undo')")
    expect(page.locator("#news")).to_contain_text("keep their marks: s2.")
    assert given() == [(0, {"double": "Earlier."}), (2, {"double": "Better."})]


def test_items_that_add_up_to_too_much_are_pointed_out(marked, team, window, capsys):
    warning = "The items add up to 7, but the question is out of 5. Nobody gets more than 5."
    assert "add up" not in team[0].read()
    edit(marked, "**1:** is brief", "**3:** is brief")
    assert warning in capsys.readouterr().out and warning in team[0].read()
    expect(answer_of(window, team[1], marked, "s1").locator("#scheme")).to_contain_text(warning)


def test_a_course_needs_no_configuration_of_its_own(marked, window, monkeypatch, tmp_path):
    (marked.root / "nbgrader_config.py").rename(tmp_path / "nbgrader_config.py")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    with team_of(marked.course, "tiny") as (_, first, _):
        page = answer_of(window, first, marked, "s1")
        page.keyboard.press("a")
        go_on(page, "Enter")
    assert marked.results()["s1"].scores["why"] == 5
