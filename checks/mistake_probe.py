"""For `courseware prove`: find which of a test's `mistakes` an answer fits, and how it behaves."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from typing import Any

from checks import diagnoses
from checks.calls import known_state
from checks.check import Check
from checks.evidence import Survey
from checks.failure import CheckFailed


def criterion(exercise: str, *_: Any, **__: Any) -> Callable[[Callable[[Check], None]], None]:
    """Stand in for `checks.criterion`, and fail with JSON in place of a diagnosis.

    For each mistake that the answer fits, it has a digest of that item's results in every case.
    """

    def run(test: Callable[[Check], None]) -> None:
        check, digests = Check(exercise, "values", test), {}
        with known_state():
            if _fitting(check.carry_out(Survey(wants_hidden="none"))):
                survey = check.carry_out(Survey(wants_hidden="all"))
                for mistake, part in _fitting(survey).items():
                    results = [_rounded(one.got) for one in survey.comparisons if one.part == part]
                    digests[mistake] = hashlib.sha256(repr(results).encode()).hexdigest()
        raise CheckFailed([check.title], json.dumps(digests))

    return run


def _fitting(survey: Survey) -> dict[str, str]:
    """Return the mistakes that a student would be told of, each with the item that shows it."""
    failed = next((one for one in survey.comparisons if not one.is_equal), None)
    if not failed:
        return {}
    fitting = [mistake for mistake, fits in failed.mistakes.items() if fits]
    return {mistake: failed.part for mistake in fitting if survey.about_mistake(mistake)}


def _rounded(value: Any) -> Any:
    numbers = diagnoses.as_numbers(value)
    return value if numbers is None else [f"{number + 0.0:.4g}" for number in numbers.round(8).flat]
