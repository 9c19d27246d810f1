"""Decide whether a test's cases bear out a cause. One case alone may fit it by chance."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from checks import diagnoses
from checks.calls import Call


@dataclass(frozen=True)
class Comparison:
    """What a call gave, or one item of that, beside what was expected."""

    call: Call
    part: str
    got: Any
    expected: Any
    is_equal: bool
    mistakes: Mapping[str, bool]  # the author's, each with whether it gives this result


@dataclass
class Survey:
    """A second run of a test that has failed, which carries on past its failures."""

    wanted_condition: str = ""  # the hidden cases that have it are run too
    wants_hidden: Literal["as needed", "all", "none"] = "as needed"
    calls: list[Call] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    is_whole: bool = False  # whether it got through every visible case

    def wants(self, hidden: Call) -> bool:
        """Whether a hidden case could add to the evidence. Each costs marking some time."""
        if self.wants_hidden != "as needed":
            return self.wants_hidden == "all"
        if self.wanted_condition:
            if hidden.condition != self.wanted_condition:
                return False
            alike = [call for call in self.calls if call.condition == hidden.condition]
            return not differ_in_size(call for call in alike if call.is_wrong)
        return not differ_in_size(self.calls)

    def like(self, failed: Comparison) -> list[Comparison]:
        """Return the comparisons of the same item in every case, or none if some were missed."""
        same_item = failed.call.name, failed.part
        found = [one for one in self.comparisons if (one.call.name, one.part) == same_item]
        return found if self.is_whole else []

    def about_mistake(self, mistake: str) -> str:
        """Return what may be said of an author's mistake that fits the failing case."""
        listing = [one for one in self.comparisons if mistake in one.mistakes]
        if not all(one.mistakes[mistake] for one in listing):
            return ""
        if self.is_whole and differ_in_size(one.call for one in listing if not one.is_equal):
            return mistake
        return diagnoses.POSSIBLE_MISTAKE.format(mistake)

    def blames(self, condition: str) -> bool:
        """Whether the visible cases that fail are just those that have this condition."""
        visible = [call for call in self.calls if not call.is_hidden]
        failing = [call for call in self.calls if call.is_wrong and call.condition == condition]
        fits = all(call.is_wrong == (call.condition == condition) for call in visible)
        return self.is_whole and fits and differ_in_size(failing)

    def by_condition(self, failed: Call) -> list[str]:
        """List the special cases that fail and that pass, which blames none of them."""
        failing = [failed.condition, *(call.condition for call in self.calls if call.is_wrong)]
        passing = [call.condition for call in self.calls if call.condition not in failing]
        return [
            f"Cases that {verb}: {'; '.join(dict.fromkeys(filter(None, conditions)))}."
            for verb, conditions in [("fail", failing), ("pass", passing)]
            if any(conditions)
        ]


def differ_in_size(calls: Iterable[Call]) -> bool:
    return len({call.size for call in calls}) > 1
