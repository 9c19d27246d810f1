"""Read the bank of model-written answers. docs/testing.md gives its format."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.proof.judge import AUTOMATIC, judge, lost

BANK = Path(__file__).parents[2] / "proof/bank"
HEADER = re.compile(
    r"(?m)^# --- (?:right|wrong): ([\w-]+)(?:; loses: ([\w-]+))?(?:; keeps: (\w+))?.*\n"
)


@dataclass(frozen=True)
class Answer:
    name: str
    loses: str | None
    keeps: str | None
    source: str

    def is_judged_fairly(self, criteria_lost):
        if not self.loses:
            return not criteria_lost
        return self.loses in criteria_lost and self.keeps not in criteria_lost


def bank(name, exercise_id):
    own = BANK / name / f"{exercise_id}.txt"
    text = (own if own.exists() else BANK / "both" / own.name).read_text(encoding="utf-8")
    fields = HEADER.split(text)[1:]
    answers = [Answer(*fields[start : start + 4]) for start in range(0, len(fields), 4)]
    assert len(answers) == text.count("# --- "), f"a header of {exercise_id} is misspelt"
    return answers


@cache
def verdicts(name, exercise_id, answer):
    return judge(name, AUTOMATIC[name, exercise_id], answer.source)


def misjudged(name, exercise_id):
    outcomes = {a: lost(verdicts(name, exercise_id, a)) for a in bank(name, exercise_id)}
    return [
        f"{answer.name} lost {sorted(criteria) or 'nothing'}"
        for answer, criteria in outcomes.items()
        if not answer.is_judged_fairly(criteria)
    ]
