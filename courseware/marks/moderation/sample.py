"""Draw the sample for second marking. It is kept under the random ids of the gradebook."""

import math
from collections import Counter
from dataclasses import dataclass

from courseware.errors import CourseError
from courseware.marks import lateness
from courseware.marks.gradebook import Gradebook
from courseware.marks.moderation import second_marks
from courseware.marks.review_settings import Review, review_settings
from courseware.marks.sheet import MarkSheet, now, read_all
from courseware.model.coursework import Coursework
from courseware.model.sampled import SAMPLE, Member, Sample
from courseware.submissions.submission import Submission

SPREAD = "drawn from the range"
CHOSEN = "added by the lecturer"


@dataclass(frozen=True)
class Candidate:
    key: str
    percent: float
    percent_on_time: float  # before any penalty
    markers: frozenset[tuple[str, str]]  # who marked which exercise


@dataclass(frozen=True)
class Coverage:
    """Who comes under the sample's rule today, as marks may have moved since the drawing."""

    rule: str
    count: int  # fully marked students who are fails or near a boundary
    left_out: dict[str, list[str]]  # the reasons, for each of those who is not in the sample


def stored(gradebook: Gradebook, coursework: Coursework) -> Sample | None:
    return gradebook.get(SAMPLE.of(coursework.name))


def store(gradebook: Gradebook, coursework: Coursework, sample: Sample) -> None:
    gradebook.put(SAMPLE.of(coursework.name), sample)


def draw(gradebook: Gradebook, coursework: Coursework) -> Sample:
    """Draw it or, if that has been done, extend it to those marked since. Nobody leaves it."""
    settings, candidates = review_settings(gradebook.course), _candidates(gradebook, coursework)
    if not candidates:
        raise CourseError(
            "No student is fully marked yet, so there is nothing to sample. "
            f"Finish the first marking in `courseware review {coursework.name}`."
        )
    gradebook.lock(coursework)
    sample = stored(gradebook, coursework) or Sample(
        drawn=now(), rule=_in_words(settings), considered=[], members={}, returns=[]
    )
    extend(sample, list(candidates.values()), settings)
    store(gradebook, coursework, sample)
    for _, sheet in list(read_all(coursework, gradebook)):
        if sheet.key in sample["members"]:
            second_marks.keep_first_marks(gradebook, coursework, sheet)
    gradebook.commit()
    return sample


def add(gradebook: Gradebook, coursework: Coursework, sheet: MarkSheet) -> None:
    gradebook.lock(coursework)
    sample = stored(gradebook, coursework)
    assert sample
    sample["members"].setdefault(sheet.key, Member(reasons=[CHOSEN], added=now()))
    if sheet.key not in sample["considered"]:
        sample["considered"].append(sheet.key)
    store(gradebook, coursework, sample)
    second_marks.keep_first_marks(gradebook, coursework, sheet)
    gradebook.commit()


def coverage(gradebook: Gradebook, coursework: Coursework) -> Coverage:
    settings, sample = review_settings(gradebook.course), stored(gradebook, coursework)
    count, left_out = 0, {}
    for student, candidate in _candidates(gradebook, coursework).items():
        if reasons := _risks(candidate, settings):
            count += 1
            if not (sample and candidate.key in sample["members"]):
                left_out[student] = reasons
    return Coverage(_risks_in_words(settings), count, left_out)


def extend(sample: Sample, candidates: list[Candidate], settings: Review) -> None:
    members, considered = sample["members"], set(sample["considered"])
    new = [candidate for candidate in candidates if candidate.key not in considered]
    missing = settings.sample_minimum - sum(SPREAD in m["reasons"] for m in members.values())
    size = max(math.ceil(round(len(new) * settings.sample_percent / 100, 6)), missing)
    spread = _spread(new, min(size, len(new)))
    for candidate in candidates:
        reasons = _risks(candidate, settings)
        if candidate in spread:
            reasons.insert(0, SPREAD)
        if reasons:
            members.setdefault(candidate.key, Member(reasons=reasons, added=now()))
    sample["considered"] += [candidate.key for candidate in new]


def _spread(candidates: list[Candidate], size: int) -> set[Candidate]:
    """Choose one from each equal band of the ranking, by the markers who have been seen least.

    The keys are random, so they break ties without favour.
    """
    ranked = sorted(candidates, key=lambda c: (c.percent_on_time, c.key))
    bands = [ranked[n * len(ranked) // size : (n + 1) * len(ranked) // size] for n in range(size)]
    if size > 1:
        for end in (0, -1):
            bands[end] = [c for c in bands[end] if c.percent_on_time == ranked[end].percent_on_time]
    chosen, seen = set(), Counter[tuple[str, str]]()

    def choose(among: list[Candidate]) -> None:
        best = max(among, key=lambda c: (sum(1 / (1 + seen[m]) for m in sorted(c.markers)), c.key))
        chosen.add(best)
        seen.update(best.markers)

    for band in bands:
        choose(band)
    for marker in sorted({marker for c in ranked for marker in c.markers}) if size else ():
        if not seen[marker]:
            choose([candidate for candidate in ranked if marker in candidate.markers])
    return chosen


def _risks(candidate: Candidate, settings: Review) -> list[str]:
    totals = (candidate.percent, candidate.percent_on_time)
    risks = ["a fail"] if candidate.percent < settings.pass_percent else []
    for boundary in settings.boundaries:
        if any(round(abs(total - boundary), 6) <= settings.margin_percent for total in totals):
            risks.append(f"near {boundary:g}%")
    return risks


def _candidates(gradebook: Gradebook, coursework: Coursework) -> dict[str, Candidate]:
    """The fully marked students."""

    def percent(marks: float) -> float:
        return round(100 * marks / (coursework.points or 1), 6)

    students, found = set(gradebook.course.students(coursework)), {}
    for student, sheet in list(read_all(coursework, gradebook)):
        if student not in students or sheet.awaiting:
            continue
        submission = Submission(gradebook.course, coursework, student)
        if sheet.record["fingerprint"] == submission.fingerprint:
            markers = {(e.id, who) for e in coursework.exercises if (who := sheet.marker(e))}
            marks = sum(map(sheet.mark, coursework.exercises))
            totals = percent(marks - lateness.read(submission, gradebook).penalty), percent(marks)
            found[student] = Candidate(sheet.key, *totals, frozenset(markers))
    return found


def _in_words(settings: Review) -> str:
    return (
        f"The drawing took {settings.sample_percent:g}% of the class and at least "
        f"{settings.sample_minimum} students, spread over the range and over the first markers. "
        f"It also took {_risks_in_words(settings)}."
    )


def _risks_in_words(settings: Review) -> str:
    boundaries = ", ".join(f"{boundary:g}%" for boundary in settings.boundaries)
    return (
        f"every fail (below {settings.pass_percent:g}%), and every total within "
        f"{settings.margin_percent:g}% of a boundary ({boundaries})"
    )
