"""What comes off one submission's mark: a late penalty, by policy or by hand, and any cap."""

import math
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from courseware.marks.gradebook import Gradebook, score_of
from courseware.marks.lateness import delays, late_table, times
from courseware.marks.lateness.delays import Extension
from courseware.marks.lateness.late_table import LATE, Entry
from courseware.marks.lateness.policy import policy_of
from courseware.model.coursework import Way
from courseware.model.stored import PENALTY, SITTINGS, Penalty
from courseware.submissions.submission import Submission
from courseware.text.numbers import number

UNCLEAR = "It is not clear how late these were:"
FROM_FIRST_DEADLINE = (
    "This is a resit with no extension of its own, so it reads as {} late. Grant one, or fill in "
    "Late by (0 if it was on time)."
)
HOW_LATE = "The platform says only that it was late. Fill in Late by, or Submitted."
TO_COME = "Any late penalty will come off the marks that are still to come."
FROM_EARLIER_SITTING = "This is a resit, but {} is the earlier sitting's. Change it, or clear it."


@dataclass(frozen=True)
class Standing:
    penalty: float = 0  # all that comes off, for lateness and then by the cap
    account: str = ""  # for the student: how late, and the mark before and after
    by_hand: bool = False  # the late penalty was set in the gradebook or the table
    delay: timedelta | None = None  # None where nothing says
    extension: Extension = Extension()
    problem: str = ""  # for the lecturer: what could not be read
    undecided: bool = False  # the problem could change the mark, which must wait
    cap: float | None = None  # in marks
    capped: float = 0  # what the cap took
    grounds: frozenset[str] = frozenset()  # what people have said of it, to tell old from new

    @property
    def for_lateness(self) -> float:
        return round(self.penalty - self.capped, 9)


def read(submission: Submission, gradebook: Gradebook) -> Standing:
    """Apply the late policy to today's score, writing nothing."""
    return _Case(submission, gradebook).standing


def settle(submission: Submission, gradebook: Gradebook) -> None:
    """Write what `read` gives, so that formgrader shows the same total. The caller commits."""
    _Case(submission, gradebook).settle()


class _Case:
    """Works out one submission's penalty.

    The gradebook has one box a notebook for a penalty, whoever fills it in. Beside it we record
    what we last put there, and so can tell our own from nbgrader's or a person's.
    """

    def __init__(self, submission: Submission, gradebook: Gradebook) -> None:
        self.submission, self.gradebook = submission, gradebook
        self.notebooks = gradebook.notebooks(submission)
        self.submitted = self.notebooks[0].assignment
        self.records = [gradebook.get(PENALTY.of(n.id)) or {} for n in self.notebooks]
        self.stored = [notebook.late_submission_penalty for notebook in self.notebooks]
        self.policy = policy_of(submission.course)
        table = late_table.read(submission.course, submission.coursework.name)
        self.entry = table.get(submission.student.casefold(), Entry())
        self.ceiling: float | None = self.records[0].get("ceiling")
        self.in_gradebook = self._set_in_gradebook()
        self.fixed: float | None = None  # in the table
        self.rule = ""  # of the policy, where that decided
        standing = self._capped(self._decide())
        self.standing = replace(standing, account=self._account(standing))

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
        """When it arrived: by its file, or by the gradebook unless that came from a file."""
        if (arrived := delays.timestamp(self.submission)) or not self.submitted.timestamp:
            return arrived
        from_file = self.records[0].get("from_file", False)
        return None if from_file else self.submitted.timestamp

    def _decide(self) -> Standing:
        entry, due = self.entry, self.submitted.assignment.duedate
        row = f"{self.submission.coursework.name}-lateness.csv, row {entry.row}"
        try:
            with delays.reading(row):
                if entry.flaw:
                    raise ValueError(entry.flaw)
                self.fixed, cap = entry.penalty_and_cap(self.submission.coursework.points)
        except ValueError as error:
            return Standing(problem=str(error), undecided=True)
        standing = self._timed(Standing(cap=cap), row)
        if self.fixed is not None or self.in_gradebook:
            return self._by_hand(standing, row)
        if standing.delay and self._is_left_over(self._timing()):
            standing = self._without_delay(standing, row)
        elif standing.delay is None and self.entry.status.late == LATE and self.policy.is_on:
            standing = replace(standing, problem=standing.problem or f"{row}: {HOW_LATE}")
        if standing.delay:
            penalty, self.rule = self.policy.penalty(
                self.submission, self._scores(), standing.delay
            )
            standing = replace(standing, penalty=penalty)
        if self.ceiling is not None and standing.penalty > self.ceiling:
            standing, self.rule = replace(standing, penalty=self.ceiling), ""
        elif not standing.problem:
            self.ceiling = None
        matters = self.policy.is_on and bool(due or entry.edited or entry.status.late)
        return replace(standing, undecided=matters and bool(standing.problem))

    def _timed(self, standing: Standing, row: str) -> Standing:
        entry, due = self.entry, self.submitted.assignment.duedate
        local = delays.course_zone(self.submission.course)
        standing = replace(standing, grounds=self._timing() | self._extensions())
        try:
            with delays.reading(row):
                allowed = delays.extension(entry, due, self.submitted.extension, local)
            standing = replace(standing, extension=allowed)
            stated = entry.late_by or entry.submitted or entry.status.late not in ("", LATE)
            arrived = None if stated else self._arrival()
            with delays.reading(row):
                return replace(standing, delay=delays.delay(entry, arrived, due, allowed))
        except ValueError as error:
            return replace(standing, problem=str(error))

    def _by_hand(self, standing: Standing, row: str) -> Standing:
        given = sum(filter(None, self.stored)) if self.fixed is None else self.fixed
        grounds = {f"penalty {number(given)}"}
        standing = replace(standing, grounds=standing.grounds | grounds)
        if standing.delay and self._is_left_over(self._timing()):
            standing = replace(standing, delay=None)
        if given and self._is_left_over(grounds):
            where = "the gradebook" if self.fixed is None else row
            problem = FROM_EARLIER_SITTING.format(f"the penalty in {where}")
            return replace(standing, problem=problem, undecided=True)
        penalty = given if self.fixed is None else min(given, sum(self._scores()))
        return replace(standing, penalty=penalty, by_hand=True)

    def _extensions(self) -> frozenset[str]:
        given = self.entry.extension, self.entry.status.extension, self.submitted.extension
        return frozenset(f"extension {one}" for one in given if one)

    def _timing(self) -> frozenset[str]:
        """What a person has said that decides how late it was."""
        typed = self.entry.late_by or self.entry.submitted
        return frozenset([f"arrival {typed}"]) if typed else self._extensions()

    def _is_left_over(self, grounds: Set[str]) -> bool:
        """Whether this is a resit, and none of these was said of it rather than of the last."""
        kept = self.gradebook.get(SITTINGS.of(self.notebooks[0].id))
        return kept is not None and grounds <= set(kept["earlier"][-1]["grounds"])

    def _without_delay(self, standing: Standing, row: str) -> Standing:
        """Set aside a resit's delay, which a platform counts from the first deadline."""
        if self.entry.late_by or self.entry.submitted:
            problem = FROM_EARLIER_SITTING.format("the time in Submitted or Late by")
        else:
            problem = FROM_FIRST_DEADLINE.format(times.in_words(standing.delay or timedelta()))
        where = row if self.entry.row else row.partition(", row")[0]
        problem = f"{where}: {problem}" if self.policy.is_on else ""
        return replace(standing, delay=None, problem=problem)

    def _capped(self, standing: Standing) -> Standing:
        if standing.cap is None:
            return standing
        over = max(round(sum(self._scores()) - standing.penalty - standing.cap, 9), 0)
        return replace(standing, penalty=standing.penalty + over, capped=over)

    def _account(self, standing: Standing) -> str:
        if not (standing.delay or standing.penalty or standing.undecided) and standing.cap is None:
            return ""  # as for most, and without the cost of loading their marks
        words, before = [], sum(self._scores())
        after = max(before - standing.for_lateness, 0)
        awaits = any(g.needs_manual_grade for notebook in self.notebooks for g in notebook.grades)
        the = "So far, the" if awaits else "The"
        if standing.undecided:
            words.append("Any late penalty is still to be decided, and is not included here.")
        elif standing.delay:
            extended = ", after your extension" if standing.extension.has_effect else ""
            words.append(f"This work was {times.in_words(standing.delay)} late{extended}.")
        if standing.for_lateness:
            change = f"from {number(before)} to {number(after)}"
            words += [self.rule, f"{the} late penalty takes your mark {change}."]
        elif standing.delay and not standing.undecided:
            is_due = awaits and (self.fixed if standing.by_hand else self.policy.is_on)
            words += [self.rule, TO_COME] if is_due else ["This mark includes no late penalty."]
        if standing.cap is not None and standing.cap < self.submission.coursework.points:
            share = number(100 * standing.cap / self.submission.coursework.points)
            words.append(f"Your mark is capped at {share}% of the available marks.")
            change = f"takes it from {number(after)} to {number(standing.cap)}"
            words.append(f"{the} cap {change if standing.capped else 'takes nothing off'}.")
        return " ".join(filter(None, words))

    def settle(self) -> None:
        from_file = self.records[0].get("from_file", False)
        with suppress(ValueError):  # which the standing reports
            self.submitted.timestamp = self._arrival()
            from_file = bool(delays.timestamp(self.submission))
        keep = self.in_gradebook and self.fixed is None
        left = self.standing.penalty
        if not keep and not math.isclose(left, sum(filter(None, self.stored))):
            for notebook, score in zip(self.notebooks, self._scores()):
                notebook.late_submission_penalty = (share := min(left, score)) or None
                left -= share
        for notebook, old in zip(self.notebooks, self.records):
            penalty = old.get("penalty") if keep else notebook.late_submission_penalty
            new: Penalty = {"penalty": penalty, "from_file": from_file, "ceiling": self.ceiling}
            if new != old and (old or penalty is not None or from_file):
                self.gradebook.put(PENALTY.of(notebook.id), new)
