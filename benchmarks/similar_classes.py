"""Deal classes of honest students from a stock of answers, and plant copies in them."""

import json
import random
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from benchmarks.similar_disguises import Disguise, disguised
from courseware.authoring.proving.proof_folder import read_answers
from courseware.course import Course
from courseware.model.coursework import Coursework
from demo import samples
from tests import tiny

Answers = dict[str, str]
Stock = dict[str, list[str]]  # by exercise
WHOLE, FEW, RING, OURS = KINDS = ("Whole", "A few exercises", "Ring", "Our solutions")


@dataclass
class Dealt:
    answers: dict[str, Answers]  # by student
    planted: dict[frozenset[str], str] = field(default_factory=dict)  # the kind of each pair


def real_course(folder: Path, root: Path) -> tuple[Course, Stock]:
    """Set each file's question as an exercise of a coursework called `real`."""
    cells, stock = [], {}
    for path in sorted(folder.glob("*.json")):
        question = json.loads(path.read_text())
        name, asserts = question["name"], (f"assert {c} == {v}" for c, v in question["cases"])
        cells += [
            tiny.cell(f"ask-{name}", f"## {name}\n\n{question['statement']}", "markdown"),
            tiny.cell(f"given-{name}", question["given"], locked=True),
            tiny.cell(name, tiny.solution(question["model"]), solution=True),
            tiny.graded(f"test_{name}", 1, "\n".join(asserts)),
        ]
        stock[name] = question["right"] + question["wrong"] + question["unfinished"]
    if not stock:
        raise SystemExit(f"{folder} has no questions in .json files.")
    tiny.write_source(root, cells, "real")
    return Course(root), stock


def bank(course: Course, coursework: Coursework) -> Stock:
    found = {e.id: read_answers(course, coursework, e) for e in coursework.exercises}
    return {name: [answer.source for answer in some] for name, some in found.items() if some}


def deal(coursework: Coursework, stock: Stock, size: int, ways: list[Disguise], seed: int) -> Dealt:
    """An answer is dealt again only if the stock is too small. About one in eight is a copier."""
    rng, students = random.Random(seed), [f"s{n:04}" for n in range(size)]
    hands = {
        name: rng.sample(some, size) if size <= len(some) else rng.choices(some, k=size)
        for name, some in stock.items()
    }
    dealt = Dealt({s: {name: hands[name][n] for name in stock} for n, s in enumerate(students)})
    keep = {name for exercise in coursework.exercises for name in exercise.names}
    free = rng.sample(students, size)

    def copy(answers: Answers, names: list[str]) -> str:
        some = [way for way in ways if rng.random() < 0.7]
        dealt.answers[copier := free.pop()] |= {
            name: disguised(answers[name], some, keep, rng) for name in names
        }
        return copier

    def plant(kind: str, copiers: int, names: list[str]) -> None:
        author = "solutions" if kind == OURS else free.pop()
        answers = dealt.answers.get(author) or samples.model_answers(coursework)
        group = [author, *(copy(answers, names) for _ in range(copiers))]
        dealt.planted |= {frozenset(pair): kind for pair in combinations(group, 2)}

    for _ in range(max(size // 17, 1)):
        plant(WHOLE, 1, list(stock))
    for _ in range((size + 15) // 35):
        plant(FEW, 1, rng.sample(list(stock), max(len(stock) // 3, 2)))
    if size >= 12:
        plant(RING, 3, list(stock))
        plant(OURS, 1, list(stock))
    return dealt


def notebook(coursework: Coursework, answers: Answers, rng: random.Random | None) -> bytes:
    """With `rng`, the cells are moved about and have lost their ids."""
    written = samples.notebook(coursework, answers)
    if rng:
        rng.shuffle(written["cells"])
        written["cells"] = [{**cell, "id": None, "metadata": {}} for cell in written["cells"]]
    return samples.encode(written)
