"""Seeded runs of keys, delays, lost requests and a second marker, on the real page and server.

The test is the page's network and its clock, so no run depends on the machine's speed.
"""

import json
import os
import random
from urllib.parse import parse_qsl

import pytest

from courseware.marks import sheet
from courseware.marks.gradebook import open_gradebook
from courseware.submissions.submission import Submission
from tests.reviewing.conftest import FAST_CLOCK, key_of

pytestmark = pytest.mark.slow
SEEDS, MOVES = int(os.environ.get("REVIEW_SEEDS", 4)), 120
GLANCE = 250
KEYS = [*"123123a0cm", *["Enter", "Escape"] * 3, "ArrowLeft", "ArrowLeft", "ArrowRight"]
HARNESS = """
window.requests = [];
window.fetch = (address, options) =>
  new Promise((reply, fail) => requests.push({ address, body: options?.body, reply, fail }));
const timers = new Set();
window.setTimeout = (run, delay) => {
  const timer = { run, at: skipped + delay };
  return timers.add(timer), timer;
};
window.clearTimeout = (timer) => timers.delete(timer);
window.settle = async (ms) => {
  skipped += ms;
  for (const timer of timers) if (timer.at <= skipped) timers.delete(timer), timer.run();
  for (let turn = 0; turn < 200; turn++) await null;
  const form = $("#scheme");
  if (form) form.drawnAt ??= skipped;
  return {
    key: form?.dataset.answer,
    age: form && skipped - form.drawnAt,
    ticks: $$(".item :checked").map((box) => Number(box.value)),
    adjustment: form?.adjustment.value,
    comment: form?.comment.value,
    box: document.activeElement.name,
    bar: $("#trouble span").textContent,
    status: $("#status").textContent,
    stopped: !$("#stopped").hidden,
    request: requests[0] && { address: requests[0].address, body: requests[0].body },
  };
};
"""
REPLY = """(answer) => {
  const request = requests.shift();
  if (!answer) return request.fail();
  const [status, text] = answer;
  request.reply({ status, ok: status === 200, text: async () => text });
}"""


def marks_on(screen):
    try:
        adjustment = float(screen["adjustment"] or 0)
    except ValueError:
        adjustment = None
    return screen["ticks"], adjustment, (screen["comment"] or "").strip()


class Run:
    def __init__(self, page, marker, rival, stored, seed):
        self.page, self.marker, self.rival, self.stored = page, marker, rival, stored
        self.rng, self.log = random.Random(seed), []
        self.meant, self.finished = [], []  # answers, each with the marks that were on the screen
        self.in_conflict, self.reply = False, None
        page.goto(f"{marker.link}question?exercise=why")
        self.wait(0)

    def wait(self, ms):
        self.screen = self.page.evaluate(f"settle({ms})")
        self.log.append((ms, self.screen))
        if "stands now" in self.screen["bar"] and not self.in_conflict:
            self.in_conflict, self.meant, self.finished = True, [], []

    def press(self):
        before = self.screen
        key = self.rng.choice(KEYS)
        if before["box"] == "adjustment" and len(key) == 1:
            key = "1" if before["adjustment"] != "-1" else "Backspace"
        if before["stopped"] and self.rng.random() < 0.6:
            key = "Control+Enter"
        if key == "Enter" and not before["key"]:
            key = "ArrowLeft"  # Enter would leave the question
        self.log.append(key)
        self.page.keyboard.press(key)
        self.wait(0)
        self.judge(key, before, self.screen)

    def judge(self, key, before, after):
        """A key does what it says, on a screen that was seen, or the page is stopped."""
        if before["stopped"] or after["stopped"]:
            assert marks_on(after) == marks_on(before)
            assert after["stopped"] == (key != "Control+Enter")
            return
        if not before["key"] or key in ("Escape", "ArrowLeft", "ArrowRight"):
            assert marks_on(after) == marks_on(before)
            return
        is_text = before["box"] and key != "Enter"
        assert before["age"] >= GLANCE or (is_text and self.in_conflict)
        if is_text:
            assert after["ticks"] == before["ticks"]
            assert key == "Backspace" or key in after[before["box"]]
        elif key in "123a0":
            wanted = {"a": {1, 2, 3}, "0": set()}.get(key)
            wanted = set(before["ticks"]) ^ {int(key)} if wanted is None else wanted
            assert set(after["ticks"]) == wanted
        elif key in "cm":
            assert after["box"] == {"c": "comment", "m": "adjustment"}[key]
        if key == "Enter":
            self.finished.append((after["key"], marks_on(after)))
        if key == "Enter" or not self.in_conflict:
            self.meant.append((after["key"], marks_on(after)))

    def network(self, loss=0.07):
        """Carry a request to the server, or its reply back. Either may be lost."""
        request, is_lost = self.screen["request"], self.rng.random() < loss
        if not request:
            return
        if self.reply or is_lost:
            self.page.evaluate(REPLY, None if is_lost else self.reply)
            if not is_lost and self.reply[0] == 200:  # a new answer, or a save that was confirmed
                self.in_conflict = False
            self.reply = None
            return self.wait(0)
        query = dict(parse_qsl(request["address"].partition("?")[2], keep_blank_values=True))
        body = request["body"] and json.loads(request["body"])
        if body and not self.in_conflict and self.rng.random() < 0.3:
            self.interfere()
        before = body and self.stored(body["key"])
        self.reply = self.marker.ask("answer", body, **query)
        if body and (after := self.stored(body["key"])) != before:
            assert (body["key"], after["marks"]) in self.meant
            if after["is_finished"] and not before["is_finished"]:
                assert (body["key"], after["marks"]) in self.finished

    def interfere(self):
        if self.screen["key"]:
            ticks = sorted(self.rng.sample([1, 2, 3], self.rng.randrange(4)))
            more = {"comment": self.rng.choice(["", "Theirs."]), "finish": self.rng.random() < 0.5}
            assert self.rival.save(self.rival.open(key=self.screen["key"]), ticks, **more) == 200
            self.log.append(("rival", ticks, more))

    def play(self):
        def delay():
            self.wait(self.rng.choice([20, 100, 200, 300, 700, 700]))

        moves = [self.press, self.network, delay, self.interfere]
        for _ in range(MOVES):
            self.rng.choices(moves, weights=[8, 12 if self.screen["request"] else 0, 6, 0.3])[0]()
            if self.screen["stopped"] and self.rng.random() < 0.5:
                self.press()


def test_what_is_stored_is_what_somebody_saw_and_confirmed(marked, team, browser):
    page, course, errors = browser.new_page(), marked.course, []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda leaving: leaving.accept())
    page.add_init_script(FAST_CLOCK + HARNESS)
    coursework, seen = course.coursework("tiny"), set()
    why = coursework.exercises[-1]
    students = {key_of(marked, student): student for student in ("s1", "s2", "annabel")}
    with open_gradebook(course) as gradebook:

        def stored(key):
            gradebook.db.rollback()
            found = sheet.read(Submission(course, coursework, students[key]), gradebook)
            entry = found.entry(why) or {"ticks": [], "adjustment": 0}
            marks = entry["ticks"], entry["adjustment"], found.comment(why.answer)
            return {"marks": marks, "is_finished": "why" not in found.awaiting}

        for seed in range(SEEDS):
            for student in students.values():
                with sheet.editing(Submission(course, coursework, student), gradebook) as edited:
                    edited.grades["why"].needs_manual_grade = True
                gradebook.commit()
            run = Run(page, team[1], team[2], stored, seed)
            try:
                run.play()
            except AssertionError:
                print(f"Seed {seed}:", *run.log[-30:], sep="\n")
                raise
            screens = [entry[1] for entry in run.log if isinstance(entry[0], int)]
            seen |= {"a stop" for screen in screens if screen["stopped"]}
            seen |= {"a conflict" for screen in screens if "stands now" in screen["bar"]}
            seen |= {"a finish" for key in students if stored(key)["is_finished"]}
    assert errors == [] and seen == {"a stop", "a conflict", "a finish"}
