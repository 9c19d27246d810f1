"""Formgrader in a real browser, on a server that the test starts on loopback."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import State
from tests.pages.test_pages import hostile
from tests.test_mark import wait_until
from tests.tiny import FULL, automatic


@pytest.fixture
def formgrader(browser, tiny, command, tmp_path):
    home = tmp_path / "jupyter"
    folders = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("RUNTIME", "CONFIG", "DATA")}
    words = [command("jupyter-server"), "--ip=127.0.0.1", "--port=0", "--allow-root"]
    with subprocess.Popen(words, env={**os.environ, **folders}) as server:
        try:
            file = wait_until(lambda: [p for p in home.glob("jpserver-*.json") if p.stat().st_size])
            info, page = json.loads(file[0].read_text()), browser.new_page()
            page.set_default_timeout(120_000)
            page.goto(f"{info['url']}formgrader/manage_assignments?token={info['token']}")
            yield page, f"{info['url']}formgrader"
        finally:
            server.terminate()


@pytest.mark.slow
def test_a_person_marks_safely_while_marking_goes_on(tiny, formgrader):
    page, address = formgrader

    def show(student):
        with open_gradebook(tiny.course) as gradebook:
            id_ = gradebook.book.find_submission_notebook("tiny", "tiny", student).id
        page.goto(f"{address}/submissions/{id_}/")
        page.wait_for_function(
            "window.formgrader && formgrader.grades.loaded && formgrader.comments.loaded"
        )
        assert page.evaluate("window.attacked") is None
        assert page.locator("#notebook").locator("script, svg, [href^=javascript]").count() == 0
        assert page.locator("[onerror], [onload]").count() == 0

    def enter(box, text):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(box, text)
            page.locator(box).blur()

    hostile(tiny)
    show("moodle-1")
    assert all(text in page.inner_text("#notebook") for text in ["Secret scheme", "Since"])
    enter("input#why", "3")
    enter("input#picture", "2")
    enter("#why-comment", "Nearly.")
    tiny.mark(force=True)
    result = tiny.results()["moodle-1"]
    assert (result.state, result.total, result.comments) == (State.COMPLETE, 14, {"why": "Nearly."})

    show("moodle-2")
    assert "It has no notebook" in page.inner_text("#notebook")
    for cell in tiny.results()["moodle-2"].awaiting:
        enter(f"input#{cell}", "1")
    result = tiny.results()["moodle-2"]
    assert (result.state, result.total) == (State.COMPLETE, 6)

    tiny.submit(tiny.notebook(double="def double(x):\n    return 0"), "s1")
    page.goto(f"{address}/manage_submissions/tiny")
    page.locator("tr", has_text="s1").locator(".autograde a").click()
    expect(page.locator("#success-modal")).to_be_visible(timeout=120_000)
    assert automatic(tiny.results()["s1"]) == FULL | {"double": 0}
    assert page.evaluate("window.attacked") is None
