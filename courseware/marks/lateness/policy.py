"""What a delay costs, by `c.Lateness` or nbgrader's own policies."""

import math
from datetime import timedelta
from functools import lru_cache

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets import TraitError

from courseware.course import CONFIG_FILE, Course
from courseware.course.configuration import Lateness
from courseware.errors import CourseError
from courseware.marks.lateness import times
from courseware.submissions.submission import Submission


class Policy:
    def __init__(self, course: Course) -> None:
        try:
            self.ours = Lateness(config=course.config)
            step = AssignLatePenalties(config=course.config)
            step.init_plugin()
        except (TraitError, ImportError) as error:
            raise CourseError(f"{CONFIG_FILE} has a wrong value: {error}") from None
        self.plugin = step.plugin_inst
        idle = type(self.plugin) is LateSubmissionPlugin and self.plugin.penalty_method == "none"
        self.is_on = bool(self.ours.per_day) or self.ours.zero_after_days is not None or not idle

    def penalty(
        self, submission: Submission, scores: list[float], delay: timedelta
    ) -> tuple[float, str]:
        """The penalty, given each notebook's score, and the rule in words where that is ours."""
        days, last = math.ceil(delay / timedelta(days=1)), self.ours.zero_after_days
        if last is not None and days > last:
            limit = f"more than {times.in_words(timedelta(days=last))} " if last else ""
            return sum(scores), f"Work that is {limit}late gets 0."
        if share := self.ours.per_day:
            cost = share * submission.coursework.points
            rule = f"Each day or part of one costs {100 * share:g}% of the available marks."
            return min(round(days * cost, 6), sum(scores)), rule
        return sum(self.nbgraders(submission.student, score, delay) for score in scores), ""

    def nbgraders(self, student: str, score: float, delay: timedelta) -> float:
        penalty = self.plugin.late_submission_penalty(student, score, delay.total_seconds())
        return float(min(max(penalty or 0, 0), score))


policy_of = lru_cache(maxsize=4)(Policy)
