"""Time the review page in a browser, for a class that all handed in one marked notebook."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import run
from courseware import files
from courseware.course import Course
from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.saving import store
from courseware.submissions.submission import Submission
from demo import samples

NAME = "coursework9"
ANSWERS = 20  # timed, for each question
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
    coursework = course.coursework(NAME)
    with open_gradebook(course) as gradebook:
        define(gradebook, [coursework])
    notebook = samples.notebook(coursework, samples.model_answers(coursework))
    files.write(course.submitted / "s0" / NAME / f"{NAME}.ipynb", samples.encode(notebook))
    run(["courseware", "mark", NAME, "--allow-unconfined"], root)
    return course


def grow(course: Course, size: int) -> None:
    first = Submission(course, course.coursework(NAME), "s0")
    marked = read_marked(first)
    with open_gradebook(course) as gradebook:
        for number in range(len(course.students(first.coursework)), size):
            shutil.copytree(first.folder, course.submitted / f"s{number}" / NAME)
            store(Submission(course, first.coursework, f"s{number}"), marked, gradebook)


def opening(page: Page, address: str) -> float:
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("#questions, #answer")
    return 1000 * (time.perf_counter() - started)


def measure(course: Course, page: Page) -> list[list[float]]:
    words = [sys.executable, "-m", "courseware", "review", NAME, "--marker", "Marker"]
    with subprocess.Popen(words, cwd=course.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            links = (found[0] for line in server.stdout if (found := re.search(r"http:\S+", line)))
            lecturer, marker = next(links), next(links)
            homes = [[opening(page, link) for _ in range(3)] for link in (lecturer, marker)]
            first, following = [], []
            for exercise in [e for e in course.coursework(NAME).exercises if e.by_person]:
                first.append(opening(page, f"{marker}question?exercise={exercise.id}"))
                for _ in range(ANSWERS):
                    if page.locator("#scheme").count():
                        page.keyboard.press("a")
                        page.wait_for_selector("#score:not(:text-is('–'))")
                        following.append(page.evaluate(NEXT_ANSWER))
            return [*homes, first, following]
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.review", description=__doc__)
    parser.add_argument("--size", type=int, nargs="+", default=[300, 3000], help="students")
    sizes = sorted(parser.parse_args().size)
    print("| Students | Lecturer's page | Marker's page | First answer | Next answer |")
    print("|---" * 5 + "|")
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
            times = [
                f"{statistics.median(ms):.0f} ms ({min(ms):.0f} to {max(ms):.0f})" if ms else "-"
                for ms in measure(course, page)
            ]
            print(f"| {size} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
