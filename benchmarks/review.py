"""Time the review page in a browser, for a class that all handed in one marked notebook."""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nbgrader import api
from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import run, table
from courseware import files
from courseware.course import Course
from courseware.marks import entering
from courseware.marks.definition import define
from courseware.marks.gradebook import RECORDS, open_gradebook
from courseware.marks.saving import store
from courseware.marks.sheet import editing
from courseware.model.sampled import SAMPLE
from courseware.reviewing.desk import Desk
from courseware.reviewing.disagreements import appoint
from courseware.reviewing.second_marking import CODE
from courseware.submissions.submission import Submission

NAME = "coursework9"
MARKED = Path(__file__).parents[1] / "autograded/common-mistakes" / NAME / f"{NAME}.ipynb"
ANSWERS = 8  # timed, for each question
GLANCE = 300  # ms; the page ignores a key that comes much sooner
# From the key's being pressed to the frame that shows the next answer, saving included.
NEXT_ANSWER = """() => new Promise((resolve) => {
  const started = performance.now();
  const done = () => requestAnimationFrame(() => resolve(performance.now() - started));
  new MutationObserver(done).observe(document.querySelector("main"), { childList: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
})"""


def lay_out(root: Path) -> Course:
    run(["courseware", "init", str(root)], root.parent)
    course = Course(root)
    with open_gradebook(course) as gradebook:
        define(gradebook, [course.coursework(NAME)])
    return course


def grow(course: Course, size: int) -> None:
    """Three markers have marked everyone, with totals from a fail to full marks."""
    coursework, rng, marked = course.coursework(NAME), random.Random(size), MARKED.read_bytes()
    with open_gradebook(course) as gradebook:
        for number in range(len(course.students(coursework)), size):
            files.write(course.submitted / f"s{number}" / NAME / MARKED.name, marked)
            store(Submission(course, coursework, f"s{number}"), json.loads(marked), gradebook)
        for number in range(size):
            share, who = min(max(rng.gauss(0.66, 0.13), 0), 1), f"Marker {number % 3}"
            with editing(Submission(course, coursework, f"s{number}"), gradebook) as sheet:
                for exercise in coursework.exercises:
                    mark = round(share * exercise.points, 1)
                    if exercise.by_person:
                        entering.enter(sheet, exercise, [], who, gradebook, [], mark)
                    else:
                        entering.write_comment(sheet, exercise, who, "A reason.", gradebook)
                        entering.override(sheet, exercise, who, mark)
        gradebook.commit()


def drawing(course: Course) -> str:
    """Draw a new sample, and then put every written answer back in the first markers' queue."""
    coursework, started = course.coursework(NAME), time.perf_counter()
    with open_gradebook(course) as gradebook:
        gradebook.db.execute(RECORDS.delete().where(RECORDS.c.key == SAMPLE.of(NAME)))
        drawn = len(appoint(Desk(gradebook, NAME), "Moderator").members)
        seconds = time.perf_counter() - started
        questions = {exercise.id for exercise in coursework.exercises if exercise.by_person}
        written = [id_ for id_, name in gradebook.cell_ids(coursework).items() if name in questions]
        grades = gradebook.db.query(api.Grade).filter(api.Grade.cell_id.in_(written))
        grades.update({"manual_score": None, "needs_manual_grade": True})
        gradebook.commit()
    return f"{seconds:.1f} s ({drawn} drawn)"


def opening(page: Page, address: str) -> float:
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("#questions, #answer")
    return 1000 * (time.perf_counter() - started)


class Waits(NamedTuple):
    """Milliseconds until a question's first answer showed, and until each that followed."""

    first: list[float]
    following: list[float]


def marking(page: Page, link: str, questions: list[str]) -> Waits:
    first, following = [], []
    for question in questions:
        first.append(opening(page, f"{link}question?exercise={question}"))
        for _ in range(ANSWERS):
            if page.locator("#scheme").count():
                page.wait_for_timeout(GLANCE)
                page.keyboard.press("a")
                page.wait_for_selector("#score:not(:text-is('–'))")
                following.append(page.evaluate(NEXT_ANSWER))
    return Waits(first, following)


def measure(course: Course, page: Page) -> list[list[float]]:
    words = [sys.executable, "-m", "courseware", "review", NAME, "--marker", "Marker"]
    questions = [e.id for e in course.coursework(NAME).exercises if e.by_person]
    with subprocess.Popen(words, cwd=course.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            links = (found[0] for line in server.stdout if (found := re.search(r"http:\S+", line)))
            lecturer, marker, moderator = islice(links, 3)
            homes = [[opening(page, link) for _ in range(3)] for link in (lecturer, marker)]
            second = [marking(page, moderator, some).following for some in (questions, [CODE])]
            return [*homes, *marking(page, marker, questions), *second]
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.review", description=__doc__)
    parser.add_argument("--size", type=int, nargs="+", default=[300, 3000], help="students")
    sizes = sorted(parser.parse_args().size)
    row = table(
        *("Students", "Drawing the sample", "Lecturer's page", "Marker's page", "First answer"),
        *("Next answer", "Moderator's next answer", "Moderator's next student's code"),
    )
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        course = lay_out(Path(scratch, "course"))
        path = (
            os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
        )
        flags = [
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        page = playwright.chromium.launch(executable_path=path, args=flags).new_page()
        for size in sizes:
            grow(course, size)
            drawn = drawing(course)
            times = [
                f"{statistics.median(ms):.0f} ms ({min(ms):.0f} to {max(ms):.0f})" if ms else "-"
                for ms in measure(course, page)
            ]
            row(str(size), drawn, *times)


if __name__ == "__main__":
    main()
