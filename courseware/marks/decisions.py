"""One decision for the whole class on a test that the model answer fails.

The decision stands in for the test's score, so it also holds for work that is marked later.
"""

from collections.abc import Collection

from nbgrader import api

from courseware.marks.gradebook import Gradebook
from courseware.model.coursework import Coursework
from courseware.model.record import Outcome, Record
from courseware.model.stored import DECIDED, Decision

WHOM = {
    "attempted": "everyone who attempted the exercise",
    "everyone": "everyone, even for a blank answer",
    "passed": "only those who passed the test",
}


def stored(gradebook: Gradebook, coursework: Coursework) -> dict[str, Decision]:
    """The decisions, by test. One lapses when its test is put right, or its points change."""
    if not coursework.failing_tests:
        return {}
    found = gradebook.get(DECIDED.of(coursework.name)) or {}
    points = {c.name: c.points for c in coursework.cells if c.name in coursework.failing_tests}
    return {test: made for test, made in found.items() if made["points"] == points.get(test)}


def store(gradebook: Gradebook, coursework: Coursework, test: str, decision: Decision) -> None:
    gradebook.put(DECIDED.of(coursework.name), stored(gradebook, coursework) | {test: decision})


def left_to_the_class(outcome: Outcome) -> set[str]:
    return {test for test, verdict in outcome["verdicts"].items() if verdict.get("model_fails")}


def qualifies(outcome: Outcome, test: str, whom: str) -> bool:
    if whom == "passed":
        return outcome["verdicts"][test]["passed"]
    return whom == "everyone" or not outcome["blank"] or bool(outcome.get("code"))


def apply(
    decisions: dict[str, Decision],
    record: Record,
    grades: dict[str, api.Grade],
    doubted: Collection[str],
) -> dict[str, str]:
    """Set one submission's scores, and return the reason for each."""
    reasons = {}
    for outcome in record["exercises"].values():
        for test in left_to_the_class(outcome) & decisions.keys():
            grade, decision = grades[test], decisions[test]
            if grade.auto_score is None and test not in doubted:
                grade.needs_manual_grade = False
            is_earned = qualifies(outcome, test, decision["whom"])
            grade.auto_score = float(decision["mark"]) if is_earned else 0.0
            reasons[test] = decision["reason"]
    return reasons
