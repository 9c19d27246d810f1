"""One small class, marked once and copied for each test, and a review server to ask."""

import asyncio
import html
import json
import re
import shutil
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from queue import Queue
from urllib.parse import quote_plus, urlencode

import pytest
from playwright.sync_api import expect
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.saving import store
from courseware.reviewing.desk import LECTURER, Desk
from courseware.reviewing.routes import application
from tests.tiny import Tiny, insert

SCHEME = (
    r"- **2:** says that it adds (1 for a hint of it).\n- **2:** gives a formula.\n"
    r"- **1:** is brief.\n\nBe lenient."
)
WRONG = "def double(x):\n    return x[0].nothing"
HOSTILE = (
    "Since <script>window.attacked=1</script><img src=x onerror='window.attacked=1'>"
    "<form id='scheme'><input name='comment'></form> it adds."
)
# The page's clock stands still but for what a test skips, so the machine's speed never matters.
FAST_CLOCK = """
window.skipped = 0;
performance.now = () => skipped;
Object.defineProperty(Event.prototype, "timeStamp", { get: () => skipped });
"""


def edit(tiny, old=None, new=None):
    """Change the source, and do the gradebook's part of `build`."""
    if old:
        tiny.edit_source(old, new)
    with open_gradebook(course := tiny.course) as gradebook:
        define(gradebook, [course.coursework("tiny")])


def kinds(result):
    return {matter.exercise: matter.kind for matter in result.matters}


def remark(tiny, student, exercise, **changes):
    """Store the same work again, as if marking had found something else."""
    submission = tiny.results()[student].submission
    notebook = read_marked(submission)
    notebook["metadata"]["courseware"]["exercises"][exercise] |= changes
    with open_gradebook(tiny.course) as book:
        store(submission, notebook, book)
    return tiny.results()[student]


@pytest.fixture(scope="session")
def marked_class(built, tmp_path_factory):
    tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("class") / "course"))
    edit(tiny, "Secret scheme", SCHEME)
    tiny.submit(insert(tiny.notebook(why=HOSTILE), "intro", "By Annabel", "markdown"), "annabel")
    tiny.submit(tiny.notebook(why="It adds.", double=WRONG), "s1")
    tiny.submit(tiny.notebook(why="It is $2x$.", double=f"{WRONG}  # again"), "s2")
    tiny.submit(b"%PDF-1.4", "paper", "my answers.pdf")
    tiny.submit(insert(tiny.notebook(why=None), "load", "It is astray.", "markdown"), "astray")
    tiny.mark()
    return tiny.root


@pytest.fixture
def marked(marked_class, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(marked_class, tmp_path / "course"))
    return Tiny(tmp_path / "course")


class Person:
    """Asks what the page's script would."""

    def __init__(self, port, secret):
        self.port, self.secret = port, secret
        self.link = f"http://127.0.0.1:{port}/{secret}/"

    def ask(self, page="", body=None, headers=None, **query):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        sent = None if body is None else json.dumps(body)
        address = f"/{self.secret}/{page}?{urlencode(query)}"
        connection.request("POST" if sent else "GET", address, sent, headers or {})
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        return response.status, text

    def read(self, page="", **query):
        status, text = self.ask(page, **query)
        assert status == 200, text
        return html.unescape(text)

    def open(self, exercise="why", **query):
        page = self.read("answer", exercise=exercise, **query)
        found = re.search(r'data-answer="(\w+)" data-version="(\w+)"', page)
        return found and {"key": found[1], "version": found[2], "page": page}

    def save(self, answer, ticks, exercise="why", **more):
        body = {"key": answer["key"], "version": answer["version"], "ticks": ticks}
        body |= {"adjustment": 0, "comment": "", "finish": True} | more
        status, text = self.ask("answer", body, exercise=exercise)
        answer |= json.loads(text) if status == 200 else {}
        return status

    def decide(self, student, exercise, **body):
        page = self.read("case", student=student)
        version = re.search(
            rf'exercise={re.escape(quote_plus(exercise))}" data-version="(\w+)"', page
        )[1]
        body = {"version": version, "comment": ""} | body
        return self.ask("case", body, student=student, exercise=exercise)[0]


@pytest.fixture
def team(marked):
    with team_of(marked.course, "tiny") as people:
        yield people


@contextmanager
def team_of(course, coursework):
    """The lecturer, two markers and any moderators."""
    started = Queue()

    async def serve():
        with open_gradebook(course) as gradebook:
            desk, stop = Desk(gradebook, coursework), asyncio.Event()
            for name in (LECTURER, "First", "Second"):
                desk.add_link(name)
            server, sockets = HTTPServer(application(desk)), bind_sockets(0, "127.0.0.1")
            server.add_sockets(sockets)
            secrets = (desk.links | desk.moderators).values()
            people = [Person(sockets[0].getsockname()[1], secret) for secret in secrets]
            started.put((people, asyncio.get_running_loop(), stop))
            await stop.wait()
            server.stop()
            await server.close_all_connections()

    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    people, loop, stop = started.get(timeout=120)
    try:
        yield people
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


@pytest.fixture(scope="module")
def tab(browser):
    """A new one costs more than most tests."""
    expect.set_options(timeout=60_000)
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(60_000)
    page.add_init_script(FAST_CLOCK)
    page.on("dialog", lambda leaving: leaving.accept())
    return page


@pytest.fixture
def window(tab):
    """Goes to an address. No script on a page may fail."""
    errors = []

    def note(error):
        errors.append(error)

    tab.on("pageerror", note)
    yield lambda address: (tab.goto(address), tab)[1]
    tab.remove_listener("pageerror", note)
    assert errors == []


def shown_key(page):
    return page.get_attribute("form#scheme", "data-answer")


def look(page):
    """Let the moment pass that a person would take, before which a key stops the page."""
    page.evaluate("skipped += 700")


def answer_at(window, address):
    page = window(address)
    expect(page.locator("form#scheme")).to_be_visible()
    look(page)
    return page


def go_on(page, press):
    before = shown_key(page)
    page.keyboard.press(press)
    expect(page.locator(f'[data-answer="{before}"]')).to_have_count(0)
    look(page)


def key_of(tiny, student):
    with open_gradebook(tiny.course) as gradebook:
        return gradebook.book.find_submission_notebook("tiny", "tiny", student).id
