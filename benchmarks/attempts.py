"""Set a folder of questions as a coursework, and mark the students' answers that come with them.

Each QUESTION.json has `name`, `statement`, `given`, `model`, `cases` (pairs of a call and its
value, as Python), and lists of `right`, `wrong` and `unfinished` answers.
"""

import argparse
import ast
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.timing import run, table
from courseware import files
from courseware.course import Course
from courseware.marks.results import Result, cohort
from courseware.model.coursework import Json
from demo import samples
from tests import tiny

NAME, POINTS = "attempts", 10
KINDS = ("right", "wrong", "unfinished")
Hand = dict[str, tuple[str, str]]  # the kind and the code of an answer to each question


def lay_out(root: Path, questions: list[Json]) -> None:
    run(["courseware", "init", "--empty", "."], root)
    cells = [tiny.cell("imports", "import checks", locked=True)]
    for number, question in enumerate(questions, start=1):
        name = question["name"]
        heading = f"### Exercise {number}: {name} ({POINTS} marks)"
        cells += [
            tiny.cell(f"given-{name}", question["given"], locked=True),
            tiny.cell(f"ask-{name}", f"{heading}\n\n{question['statement']}", "markdown"),
            tiny.cell(name, tiny.solution(question["model"]), solution=True),
            tiny.graded(f"test_{name}", POINTS, _test(question)),
        ]
    tiny.write_source(root, [cell for cell in cells if cell["source"]], NAME)
    run(["courseware", "build", NAME], root)


def _test(question: Json) -> str:
    """Half of the cases are hidden. As in the questions' own tests, a tuple is not a list."""
    lines = []
    for source, value in question["cases"]:
        call = ast.parse(source, mode="eval").body
        assert isinstance(call, ast.Call)
        parts = ", ".join(map(ast.unparse, [call.func, *call.args]))
        called = f"check.call({parts}, name={ast.unparse(call.func)!r})"
        lines.append(f"    {called}.equals({value}, same_types=True)")
    lines.insert(len(lines) // 2, "    ### BEGIN HIDDEN TESTS\n    check.hide()")
    opening = f"@checks.criterion({question['name']!r}, typical=True)\ndef _test(check):"
    return "\n".join([opening, *lines, "    ### END HIDDEN TESTS"])


def deal(questions: list[Json], most: int | None) -> list[Hand]:
    """Each answer goes into one notebook. A question with few is left blank in the rest."""
    hands: list[Hand] = []
    for question in questions:
        answers = [(kind, code) for kind in KINDS for code in question.get(kind, [])]
        random.Random(question["name"]).shuffle(answers)
        for number, answer in enumerate(answers[:most]):
            if number == len(hands):
                hands.append({})
            hands[number][question["name"]] = answer
    return hands


def tally(name: str, hands: list[Hand], results: list[Result]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for hand, result in zip(hands, results):
        if name in hand:
            kind, _ = hand[name]
            outcome = result.record.get("exercises", {}).get(name)
            counts[kind] += 1
            if not outcome or outcome.get("referral"):
                counts["unmarked"] += 1
                continue
            score, slip = outcome["scores"][f"test_{name}"] or 0, outcome.get("slip")
            counts["docked"] += kind == "right" and score < POINTS
            counts["in full"] += kind != "right" and score == POINTS
            counts["mended"] += kind == "wrong" and bool(slip and score)
            counts["shown"] += kind == "wrong" and bool(slip and slip["before"])
    return counts


def measure(root: Path, questions: list[Json], most: int | None) -> None:
    lay_out(root, questions)
    course, hands = Course(root), deal(questions, most)
    coursework = course.coursework(NAME)
    for number, hand in enumerate(hands):
        notebook = samples.notebook(coursework, {name: code for name, (_, code) in hand.items()})
        path = course.submitted / f"s{number:05}" / NAME / f"{NAME}.ipynb"
        files.write(path, samples.encode(notebook))
    row = table(f"{len(hands)} notebooks", "Time")
    for words in (["mark", NAME, "--allow-unconfined"], ["feedback", NAME], ["report", NAME]):
        row(words[0], f"{run(['courseware', *words], root).seconds:.1f} s")

    results = list(cohort(course, coursework))
    counts = {q["name"]: tally(q["name"], hands, results) for q in questions}
    faults = ["Left to a person", "Right, docked", "Not right, in full"]
    row = table("Question", *map(str.capitalize, KINDS), *faults, "Wrong, mended", "Mends shown")
    for name, count in (counts | {"all": sum(counts.values(), Counter[str]())}).items():
        figures = (str(count[key]) for key in (*KINDS, "unmarked", "docked", "in full"))
        mended = f"{count['mended']} ({count['mended'] / max(count['wrong'], 1):.0%})"
        row(name, *figures, mended, str(count["shown"]))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--most", type=int, help="notebooks (default: enough for every answer)")
    parser.add_argument("--keep", type=Path, help="a new folder for the course, to read its pages")
    arguments = parser.parse_args(argv)
    paths = sorted(arguments.folder.glob("*.json"))
    if not paths:
        parser.error(f"{arguments.folder} has no QUESTION.json")
    with tempfile.TemporaryDirectory() as scratch:
        (root := (arguments.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        measure(root, [json.loads(path.read_bytes()) for path in paths], arguments.most)


if __name__ == "__main__":
    main()
