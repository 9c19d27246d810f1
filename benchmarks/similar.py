"""Plant copies in dealt classes, and see which `similar` and copydetect list. Or time `similar`."""

import argparse
import contextlib
import csv
import io
import random
import resource
import shutil
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from copydetect import CodeFingerprint, compare_files, defaults

from benchmarks.similar_classes import KINDS, Dealt, Stock, bank, deal, notebook, real_course
from benchmarks.similar_disguises import TUNED, disguised
from benchmarks.similar_reworkings import REWORKINGS
from benchmarks.similar_rewrites import REWRITES
from benchmarks.similar_unseen import UNSEEN
from benchmarks.timing import run, table
from courseware import files
from courseware.course import Course
from courseware.init import init
from courseware.model.coursework import Coursework
from courseware.similar import similar
from demo import samples

DISGUISES = {"tuned": TUNED, "rewrites": REWRITES, "reworkings": REWORKINGS, "unseen": UNSEEN}
Listed = set[frozenset[str]]


def hand_in(course: Course, coursework: Coursework, dealt: Dealt) -> None:
    """One in three of those who share their work have also moved their cells about."""
    shutil.rmtree(course.submitted, ignore_errors=True)
    rng, name, involved = random.Random(0), coursework.name, set[str]().union(*dealt.planted)
    for student, answers in dealt.answers.items():
        moves = student in involved and rng.random() < 1 / 3
        data = notebook(coursework, answers, rng if moves else None)
        files.write(course.submitted / student / name / f"{name}.ipynb", data)


def ours(course: Course, name: str) -> Listed:
    with contextlib.redirect_stdout(io.StringIO()):
        similar(course, name)
    with open(course.reports / f"{name}-similar.csv", encoding="utf-8-sig") as file:
        return {frozenset((row["Student"], row["Other"])) for row in csv.DictReader(file)}


def copydetects(coursework: Coursework, dealt: Dealt) -> dict[frozenset[str], float]:
    """It reads no notebooks, so it is given the answers' code, with the stubs as boilerplate."""

    def prints(answers: dict[str, str], given: np.ndarray) -> CodeFingerprint:
        code = io.StringIO("\n\n".join(answers.get(name, "") for name in stubs))
        return CodeFingerprint("code.py", defaults.NOISE_THRESHOLD, 1, given, fp=code)

    stubs = {e.id: e.answer.released for e in coursework.exercises if e.tests}
    given = np.array(list(prints(stubs, np.array([])).hashes))
    everyone = dealt.answers | {"solutions": samples.model_answers(coursework)}
    found = {student: prints(answers, given) for student, answers in everyone.items()}
    pairs = combinations(found, 2)
    return {frozenset((a, b)): max(compare_files(found[a], found[b])[1]) for a, b in pairs}


def at_best(scores: dict[frozenset[str], float], honest: set[str]) -> Listed:
    """With hindsight, the lowest threshold that lists at most one honest student in 50."""
    accused: set[str] = set()
    for pair in sorted(scores, key=lambda pair: -scores[pair]):
        if len(accused := accused | pair & honest) > len(honest) / 50:
            return {other for other in scores if scores[other] > scores[pair]}
    return set(scores)


def accuracy(
    stocks: list[tuple[Course, str, Stock]], sizes: list[int], students: int, disguises: list[str]
) -> None:
    row = table("Answers", "Class", "Disguises", "Tool", *KINDS, "Honest students listed")
    cases = [(*s, n, ways) for s in stocks for n in sizes for ways in disguises]
    for course, name, stock, size, ways in cases:
        coursework, planted = course.coursework(name), Counter[str]()
        found: dict[str, Counter[str]] = {}
        for number in range(max(students // size, 1)):
            seed = 100 + len(DISGUISES) * number + list(DISGUISES).index(ways)
            dealt = deal(coursework, stock, size, DISGUISES[ways], seed)
            hand_in(course, coursework, dealt)
            honest, scores = (
                set(dealt.answers).difference(*dealt.planted),
                copydetects(coursework, dealt),
            )
            planted += Counter(dealt.planted.values()) + Counter(honest=len(honest))
            for tool, listed in {
                "courseware": ours(course, name),
                "copydetect": {p for p in scores if scores[p] > defaults.DISPLAY_THRESHOLD},
                "copydetect at best": at_best(scores, honest),
            }.items():
                counts = found.setdefault(tool, Counter())
                counts.update(kind for pair, kind in dealt.planted.items() if pair in listed)
                counts["honest"] += len(honest & set().union(*listed))
        for tool, counts in found.items():
            shares = (f"{counts[kind]} of {planted[kind]}" for kind in (*KINDS, "honest"))
            row(name, str(size), ways, tool, *shares)


def speed(course: Course, name: str, stock: Stock, sizes: list[int]) -> None:
    row = table("Students", "On the clock", "Processor", "Memory", "Pairs listed")
    coursework, rng = course.coursework(name), random.Random(0)
    keep = {name for exercise in coursework.exercises for name in exercise.names}
    stock = {k: [disguised(s, TUNED, keep, rng) for s in some * 3] for k, some in stock.items()}
    words = " ".join(cell.released for cell in coursework.cells).split()
    for size in sizes:
        dealt = deal(coursework, stock, size, TUNED, 100)
        for answers in dealt.answers.values():
            written = (e.id for e in coursework.exercises if e.answer.cell_type != "code")
            answers |= {name: " ".join(rng.choices(words, k=80)) for name in written}
        hand_in(course, coursework, dealt)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        seconds, megabytes = run(["courseware", "similar", name], course.root)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        listed = (course.reports / f"{name}-similar.csv").read_bytes().count(b"\n") - 1
        row(str(size), f"{seconds:.0f} s", f"{used:.0f} s", f"{megabytes:.0f} MB", str(listed))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "folder", nargs="?", type=Path, help="of real attempts, with a .json file for each question"
    )
    add("--banks", nargs="*", default=["coursework9", "coursework10"], help="to deal from too")
    add("--sizes", nargs="+", type=int, default=[5, 20, 170], help="of the classes")
    add("--students", type=int, default=170, help="in all the classes of one size together")
    add("--disguises", nargs="+", choices=DISGUISES, default=list(DISGUISES))
    add("--time", nargs="+", type=int, metavar="SIZE", help="only time classes of these sizes")
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        with contextlib.redirect_stdout(io.StringIO()):
            init(Path(scratch, "course"))
        course = Course(Path(scratch, "course"))
        stocks = [(course, name, bank(course, course.coursework(name))) for name in arguments.banks]
        if arguments.time:
            return speed(*stocks[0], arguments.time)
        if arguments.folder:
            real, stock = real_course(arguments.folder, Path(scratch, "real"))
            stocks.insert(0, (real, "real", stock))
        accuracy(stocks, arguments.sizes, arguments.students, arguments.disguises)


if __name__ == "__main__":
    main()
