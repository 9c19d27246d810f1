"""Find the `mistakes=` of a test that would also be said of an unrelated wrong answer."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from courseware.authoring.proving.judge import Judge
from courseware.examining.hosts import try_answers
from courseware.model.coursework import Cell


@dataclass(frozen=True)
class Coincidence:
    """Wrong answers that all fit one mistake, though they differ on the test's other cases."""

    mistake: str
    answers: list[str]  # one of each behaviour


def coincidences(judge: Judge, wrong_answers: Mapping[str, str]) -> list[Coincidence]:
    """Try the answers, which are given as a name for each source."""
    exercise, coursework = judge.exercise, judge.coursework
    probes = {test: _probe(test) for test in exercise.tests if "mistakes=" in test.source}
    if not (probes and exercise.is_function and wrong_answers):
        return []
    behaviours = defaultdict[str, dict[str, str]](dict)  # by mistake and digest: an answer's name
    for test, probe in probes.items():
        cells = [cell for cell in coursework.cells if cell is test or cell not in exercise.tests]
        probing = replace(coursework, cells=tuple(probes.get(cell, cell) for cell in cells))
        outcomes = try_answers(judge.job(probing), exercise.id, [*wrong_answers], quick=True)
        for name, outcome in zip(wrong_answers.values(), outcomes):
            found = outcome["verdicts"][probe.name]["diagnosis"]
            for mistake, digest in json.loads(found).items() if found.startswith("{") else ():
                behaviours[mistake].setdefault(digest, name)
    return [Coincidence(m, [*names.values()]) for m, names in behaviours.items() if len(names) > 1]


def _probe(test: Cell) -> Cell:
    source = test.source.replace("@checks.criterion(", "@checks.mistake_probe.criterion(")
    return replace(test, source=f"import checks.mistake_probe\n{source}")
