"""What comes off one submission's mark: a late penalty, by policy or by hand, and any cap."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets import Float, Integer, TraitError
from traitlets.config import Configurable

from courseware.course import CONFIG_FILE, Course
from courseware.errors import CourseError
from courseware.marks.gradebook import Gradebook, score_of
from courseware.marks.lateness import delays, late_table, times
from courseware.marks.lateness.delays import Extension
from courseware.marks.lateness.late_table import LATE, Entry
from courseware.marks.lateness.policy import policy_of
from courseware.model.coursework import Way
from courseware.submissions.submission import Submission

UNCLEAR = "It is not clear how late these were:"


@dataclass(frozen=True)
class Standing:
    penalty: float = 0
    account: str = ""  # for the student: how late, and the mark before and after
    by_hand: bool = False  # in the gradebook or the table
    delay: timedelta | None = None  # None where nothing says
    extension: Extension = Extension()
    problem: str = ""  # for the lecturer: what could not be read
    undecided: bool = False  # the problem could change the mark, which must wait


def read(submission: Submission, gradebook: Gradebook) -> Standing:
    """Apply the late policy to today's score, writing nothing."""
    return _Case(submission, gradebook).standing


def settle(submission: Submission, gradebook: Gradebook) -> None:
    """Write what `read` gives, so that formgrader shows the same total. The caller commits."""
    _Case(submission, gradebook).settle()


class _Case:
    """The gradebook has one box a notebook for a penalty, whoever fills it in. Beside it we record
    what we last put there, and so can tell our own from nbgrader's or a person's."""

    def __init__(self, submission: Submission, gradebook: Gradebook) -> None:
        self.submission, self.gradebook = submission, gradebook
        self.notebooks = gradebook.notebooks(submission)
        self.submitted = self.notebooks[0].assignment
        self.records = [gradebook.get(f"penalty/{n.id}") or {} for n in self.notebooks]
        self.stored = [notebook.late_submission_penalty for notebook in self.notebooks]
        self.policy = policy_of(submission.course)
        table = late_table.read(submission.course, submission.coursework.name)
        self.entry = table.get(submission.student.casefold(), Entry())
        self.ceiling: float | None = self.records[0].get("ceiling")
        self.in_gradebook = self._set_in_gradebook()
        self.standing = self._explained(*self._decide())

    def _scores(self) -> list[float]:
        return [sum(map(score_of, notebook.grades)) for notebook in self.notebooks]

    def _set_in_gradebook(self) -> bool:
        """Whether a person has changed the penalty there."""
        if self.stored == [record.get("penalty") for record in self.records]:
            return False
        if self.stored.count(None) == len(self.stored):  # as `nbgrader autograde` also leaves it
            return self.submission.coursework.way is not Way.ORDINARY
        arrived, due = self.submitted.timestamp, self.submitted.assignment.duedate
        if not (arrived and due and arrived > due and any(self.stored)):
            return True
        # nbgrader may have set it before an extension, or before the written answers were marked.
        spans = [arrived - due, arrived - due - (self.submitted.extension or timedelta())]
        for notebook, score, stored in zip(self.notebooks, self._scores(), self.stored):
            automatic = sum(grade.auto_score or 0 for grade in notebook.grades)
            possible = [
                self.policy.nbgraders(self.submission.student, then, span)
                for then in (score, automatic)
                for span in spans
                if span > timedelta()
            ]
            if not any(math.isclose(stored or 0, penalty) for penalty in possible):
                return True
        self.ceiling = sum(filter(None, self.stored))  # it goes with its cause, but never grows
        return False

    def _arrival(self) -> datetime | None:
        """The gradebook's time stands in, unless it came from a file that has since gone."""
        if (arrived := delays.timestamp(self.submission)) or not self.submitted.timestamp:
            return arrived
        from_file = self.records[0].get("from_file", bool(self.records[0]))
        return None if from_file else self.submitted.timestamp

    def _decide(self) -> tuple[Standing, str]:
        entry, due = self.entry, self.submitted.assignment.duedate
        row = f"{self.submission.coursework.name}-lateness.csv, row {entry.row}"
        try:
            with delays.reading(row):
                if entry.flaw:
                    raise ValueError(entry.flaw)
                fixed = _typed_penalty(entry.penalty, self.submission.coursework.points)
        except ValueError as error:
            return Standing(problem=str(error), undecided=True), ""
        standing = Standing()
        try:
            with delays.reading(row):
                allowed = delays.extension(entry, due, self.submitted.extension)
            standing = Standing(extension=allowed)
            stated = entry.late_by or entry.submitted or entry.status.late not in ("", LATE)
            arrived = None if stated else self._arrival()
            with delays.reading(row):
                standing = replace(standing, delay=delays.delay(entry, arrived, due, allowed))
        except ValueError as error:
            standing = replace(standing, problem=str(error))
        if fixed is not None:
            return replace(standing, penalty=min(fixed, sum(self._scores())), by_hand=True), ""
        if self.in_gradebook:
            return replace(standing, penalty=sum(filter(None, self.stored)), by_hand=True), ""
        matters = self.policy.is_on and bool(due or entry.edited or entry.status.late)
        penalty, rule = 0.0, ""
        if standing.delay:
            penalty, rule = self.policy.penalty(self.submission, self._scores(), standing.delay)
        if self.ceiling is not None and penalty > self.ceiling:
            penalty, rule = self.ceiling, ""
        elif not standing.problem:
            self.ceiling = None
        return replace(
            standing, penalty=penalty, undecided=matters and bool(standing.problem)
        ), rule

    def _explained(self, standing: Standing, rule: str) -> Standing:
        words = []
        if standing.undecided:
            words.append("Any late penalty is still to be decided, and is not included here.")
        elif standing.delay:
            after = ", after your extension" if standing.extension.words else ""
            words.append(f"This work was {times.in_words(standing.delay)} late{after}.")
        if standing.penalty:
            before = sum(self._scores())
            change = f"from {before:g} to {max(round(before - standing.penalty, 6), 0):g}"
            words += [rule, f"The late penalty takes your mark {change}."]
        elif standing.delay:
            words.append("This mark includes no late penalty.")
        return replace(standing, account=" ".join(filter(None, words)))

    def settle(self) -> None:
        first = self.records[0]
        from_file = first.get("from_file", bool(first))
        with suppress(ValueError):  # which the standing reports
            self.submitted.timestamp = self._arrival()
            from_file = bool(delays.timestamp(self.submission))
        keep = self.in_gradebook and not self.entry.penalty
        left = self.standing.penalty
        if not keep and not math.isclose(left, sum(filter(None, self.stored))):
            for notebook, score in zip(self.notebooks, self._scores()):
                notebook.late_submission_penalty = (share := min(left, score)) or None
                left -= share
        for notebook, old in zip(self.notebooks, self.records):
            penalty = old.get("penalty") if keep else notebook.late_submission_penalty
            new = {"penalty": penalty, "from_file": from_file, "ceiling": self.ceiling}
            if new != old and (old or penalty is not None or from_file):
                self.gradebook.put(f"penalty/{notebook.id}", new)


def _typed_penalty(text: str, points: float) -> float | None:
    if text.lower() in ("", "waive", "waived", "none"):
        return 0 if text else None
    if not (match := re.fullmatch(r"(?i)(\d{1,4}(?:[.,]\d\d?)?) ?(%|marks?|)", text)):
        raise ValueError(f"The penalty is {text[:60]!r}. Write marks like 2.5, or 10%, or waived.")
    number = float(match[1].replace(",", "."))
    return round(number * points / 100, 6) if match[2] == "%" else number
