"""Give each function a `like_model` test from its visible examples alone, and judge answers by it.

The answers are the bank and the unseen batch, or those in a folder as for `benchmarks.attempts`.
An answer is wrong on typical inputs if it fails the course's own test of those.
"""

import argparse
import ast
import json
import resource
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

import checks
from benchmarks.timing import table
from checks.writing_values import as_code
from courseware import files
from courseware.authoring.proving.proof_folder import read_answers
from courseware.course import Course
from courseware.course.bank import BANK, UNSEEN
from courseware.examining.hosts import Job, stop_all, try_answers
from courseware.model.coursework import Coursework, Exercise, Json, Role
from courseware.model.statements import statements
from tests import tiny

SETTINGS = "c.Examiner.allow_unconfined = True\nc.Examiner.call_seconds = 1\n"


@dataclass(frozen=True)
class Question:
    name: str
    model: str
    examples: list[str]  # the arguments of `like_model`
    typical_test: str
    right: list[str]
    wrong: list[str]


def from_coursework(course: Course, coursework: Coursework) -> tuple[str, list[Question]]:
    given = [s for c in coursework.cells if c.role is Role.GIVEN for s in statements(c.source)]
    texts = [s.text for s in given if s.is_definition and "helpers" not in s.text]
    names: dict[str, Any] = {}
    exec("\n".join(texts), names)
    questions = []
    for exercise in coursework.exercises:
        if exercise.is_function and exercise.main_test:
            exec(exercise.answer.source, names)
            answers = [
                a for b in (BANK, UNSEEN) for a in read_answers(course, coursework, exercise, b)
            ]
            right = [answer.source for answer in answers if answer.is_right]
            wrong = [answer.source for answer in answers if not answer.is_right]
            model, typical = exercise.answer.source, exercise.main_test.source
            examples = list(_visible_examples(exercise, names))
            questions.append(Question(exercise.id, model, examples, typical, right, wrong))
    return "\n".join(texts), questions


def _visible_examples(exercise: Exercise, names: dict[str, Any]) -> Iterator[str]:
    assert exercise.main_test
    real, found = checks.Check.call, []

    def call(check: Any, function: Any, *arguments: Any, **keywords: Any) -> Any:
        def code(value: Any) -> str:
            return next((text for made, text in check._written if made is value), as_code(value))

        named = [f"{key}={code(value)}" for key, value in keywords.items()]
        found.append(", ".join([exercise.id, *map(code, arguments), *named]))
        return real(check, function, *arguments, **keywords)

    with mock.patch.object(checks.Check, "call", call), redirect_stdout(None):
        exec(exercise.main_test.released, names)
    yield from found


def from_file(question: Json) -> tuple[str, list[Question]]:
    """The first half of its cases, rounded up, are visible. An empty input is special."""
    examples, typical = [], []
    for number, (source, value) in enumerate(question["cases"]):
        call = ast.parse(source, mode="eval").body
        assert isinstance(call, ast.Call)
        if number < len(question["cases"]) / 2:
            examples.append(", ".join(map(ast.unparse, [call.func, *call.args])))
        if not {"[]", "()"} & set(map(ast.unparse, call.args)):
            typical.append(f"assert {source} == {value}")
    name, model = question["name"], question["model"]
    found = Question(
        name, model, examples, "\n".join(typical), question["right"], question["wrong"]
    )
    return question["given"], [found]


def judge(given: str, questions: list[Question]) -> tuple[list[list[str]], float]:
    """Return the right answers docked, and the typically wrong caught and missed; and the time."""
    cells = [tiny.cell("given", f"import checks\n{given}", locked=True)]
    for one in questions:
        lines = [f"checks.like_model({example})" for example in one.examples]
        cells += [
            tiny.cell(one.name, one.model, solution=True),
            tiny.graded(f"test_{one.name}", 1, "\n".join(lines)),
            tiny.graded(f"test_{one.name}-typical", 1, one.typical_test),
        ]
    docked, caught, missed = list[str](), list[str](), list[str]()
    with tempfile.TemporaryDirectory() as scratch:
        files.write(Path(scratch, "nbgrader_config.py"), SETTINGS.encode())
        tiny.write_source(Path(scratch), cells, "functions")
        course, before = Course(Path(scratch)), _children_seconds()
        coursework = course.coursework("functions")
        seconds = _children_seconds() - before
        for one in questions:
            ours = _failing(course, coursework, one, f"test_{one.name}", one.right + one.wrong)
            typically_wrong = _failing(
                course, coursework, one, f"test_{one.name}-typical", one.wrong
            )
            docked += [source for source in one.right if source in ours]
            caught += [source for source in typically_wrong if source in ours]
            missed += [source for source in typically_wrong if source not in ours]
    return [docked, caught, missed], seconds


def _failing(
    course: Course, coursework: Coursework, question: Question, test: str, answers: list[str]
) -> list[str]:
    others = {f"test_{question.name}", f"test_{question.name}-typical"} - {test}
    cells = tuple(cell for cell in coursework.cells if cell.name not in others)
    job = Job(
        replace(coursework, cells=cells), course.limits(coursework), [course.root], True, [], []
    )
    outcomes = try_answers(job, question.name, answers, quick=True)
    return [
        one for one, outcome in zip(answers, outcomes) if not outcome["verdicts"][test]["passed"]
    ]


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="of QUESTION.json files")
    parser.add_argument("--show", action="store_true", help="print each answer that is misjudged")
    arguments = parser.parse_args(argv)
    if arguments.folder:
        paths = sorted(arguments.folder.glob("*.json"))
        sets = {path.stem: from_file(json.loads(path.read_bytes())) for path in paths}
    else:
        course = Course(tiny.ROOT)
        sets = {name: from_coursework(course, course.coursework(name)) for name in course.names}
    row = table("Answers to", "Functions", "Right, docked", "Wrong, caught", "Time to write out")
    misjudged = []
    for name, (given, questions) in sets.items():
        (docked, caught, missed), seconds = judge(given, questions)
        right = f"{len(docked)} of {sum(len(question.right) for question in questions)}"
        wrong = f"{len(caught)} of {len(caught) + len(missed)}"
        row(name, str(len(questions)), right, wrong, f"{seconds:.1f} s")
        misjudged += [f"# Docked\n{a}" for a in docked] + [f"# Missed\n{a}" for a in missed]
    stop_all()
    if arguments.show:
        print(*misjudged, sep="\n\n")


if __name__ == "__main__":
    main()
