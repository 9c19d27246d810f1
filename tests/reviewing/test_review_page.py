"""`courseware review` as its users meet it: the command, and two markers in a real browser."""

import re
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from courseware.marks.results import State
from courseware.review import enter
from tests.reviewing.conftest import FAST_CLOCK, go_on, key_of, look, shown_key

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


@contextmanager
def serving(command, *flags):
    with subprocess.Popen(
        [command("courseware"), "review", "tiny", *flags],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            said = ""
            while "Ctrl-C" not in said:
                assert (line := server.stdout.readline())
                said += line
            yield re.findall(r"http://127\.0\.0\.1:\S+", said)
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_two_markers_at_once_by_keyboard_alone(marked, browser, command):
    def window(address):
        page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
        page.set_default_timeout(60_000)
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(FAST_CLOCK)
        page.goto(address)
        return page

    asked, errors = [], []
    enter(marked.course, "tiny", "astray", "why", "Lecturer")  # so that there is one to sample
    students = {key_of(marked, student): student for student in ("s1", "s2", "annabel")}
    with serving(command, "--marker", "First", "--marker", "Second") as links:
        first, second = window(links[1]), window(links[2])
        for page in (first, second):
            page.click("text=Exercise 5")
        one, two = shown_key(first), shown_key(second)
        assert one != two
        look(first), look(second)
        first.keyboard.press("q")
        expect(first.locator("#asked")).to_contain_text("The model answer")
        first.keyboard.press("Enter")
        expect(first.locator("#trouble")).to_contain_text("no mark yet")
        first.keyboard.type("q12cWhere is 1 brief?")
        go_on(first, "Enter")
        three = shown_key(first)
        assert three not in (one, two)
        assert first.evaluate("$('#scheme').scrollHeight <= $('#scheme').clientHeight")

        first.keyboard.press("3")
        expect(first.locator("#score")).to_have_text("1")
        first.reload()
        expect(first.locator(".item :checked")).to_have_count(1)
        look(first)
        first.keyboard.press("r")
        first.keyboard.press("Enter")
        expect(first.locator("textarea")).to_have_value("Where is 1 brief?")
        go_on(first, "ArrowLeft")
        assert shown_key(first) == one

        second.goto(first.url.replace(links[1], links[2]))
        expect(second.locator("#answer")).to_contain_text("First has this answer open")
        look(second)
        first.keyboard.press("2")
        expect(first.locator("#score")).to_have_text("2")
        second.keyboard.press("a")
        expect(second.locator("#trouble")).to_contain_text("Not saved. This answer")
        expect(second.locator("#score")).to_have_text("2")
        look(second)
        go_on(first, "ArrowRight")
        go_on(second, "ArrowRight")
        assert (shown_key(first), shown_key(second)) == (three, two)

    second.keyboard.press("a")
    expect(second.locator("#trouble")).to_contain_text("Not saved. The server cannot be reached")
    with serving(command, "--moderator", "Third") as again:
        assert again[:3] == links
        assert "Second marking" in window(again[3]).title()
        second.keyboard.type("m-0,5")
        second.keyboard.press("Enter")
        expect(second.locator("#trouble")).to_contain_text("needs a reason")
        second.keyboard.type("Too long.")
        go_on(second, "Enter")
        go_on(first, "Enter")
        expect(first.locator("#answer")).to_contain_text("no more answers for you")

        lecturer = window(links[0])
        expect(lecturer.locator("#questions")).to_contain_text("First: 2 marked, mean 1.5 of 5")
        lecturer.click("#list >> text=paper")
        for box in lecturer.locator("[name=mark]").all():
            box.fill("1")
            box.press("Enter")
        expect(lecturer.locator("output", has_text=re.compile("^Saved"))).to_have_count(5)
        lecturer.goto(f"{links[0]}question?exercise=picture&key={one}")
        expect(lecturer.locator("#scheme")).to_be_visible()
        look(lecturer)
        lecturer.keyboard.type("1")
        lecturer.keyboard.press("Escape")
        expect(lecturer.locator("#score")).to_have_text("1")
        lecturer.keyboard.type("1.5")
        go_on(lecturer, "Enter")

    results = marked.results()
    given = [results[students[k]] for k in (one, two, three)]
    assert [(r.state, r.scores["why"], r.comments["why"]) for r in given] == [
        (State.COMPLETE, 2, "Where is 1 brief?"),
        (State.COMPLETE, 4.5, "Too long."),
        (State.COMPLETE, 1, "Where is 1 brief?"),
    ]
    assert (given[0].scores["picture"], results["paper"].total) == (1.5, 5)
    assert all(page.evaluate("window.attacked") is None for page in (first, second))
    assert errors == [] and all(url.startswith(tuple(again)) for url in asked)
