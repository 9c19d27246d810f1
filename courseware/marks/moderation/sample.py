"""Draw the sample for second marking. It is kept under the random ids of the gradebook."""

import math
from collections import Counter
from dataclasses import dataclass

from courseware.errors import CourseError
from courseware.marks import lateness
from courseware.marks.gradebook import Gradebook
from courseware.marks.review_settings import Review, review_settings
from courseware.marks.sheet import now, read_all
from courseware.model.coursework import Coursework
from courseware.model.second_marks import SAMPLE, Member, Sample
from courseware.submissions.submission import Submission

SPREAD = "drawn from the range"
CHOSEN = "added by the lecturer"


@dataclass(frozen=True)
class Candidate:
    key: str
    percent: float
    percent_on_time: float  # before any penalty
    markers: frozenset[tuple[str, str]]  # who marked which exercise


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
    extend(sample, candidates, settings)
    store(gradebook, coursework, sample)
    gradebook.commit()
    return sample


def add(gradebook: Gradebook, coursework: Coursework, key: str) -> None:
    gradebook.lock(coursework)
    sample = stored(gradebook, coursework)
    assert sample
    sample["members"].setdefault(key, Member(reasons=[CHOSEN], added=now()))
    sample["considered"] += [key] * (key not in sample["considered"])
    store(gradebook, coursework, sample)
    gradebook.commit()


def extend(sample: Sample, candidates: list[Candidate], settings: Review) -> None:
    members, considered = sample["members"], set(sample["considered"])
    new = [candidate for candidate in candidates if candidate.key not in considered]
    missing = settings.sample_minimum - sum(SPREAD in m["reasons"] for m in members.values())
    size = max(math.ceil(round(len(new) * settings.sample_percent / 100, 6)), missing)
    spread = _spread(new, min(size, len(new)))
    for candidate in candidates:
        if reasons := [SPREAD] * (candidate in spread) + _risks(candidate, settings):
            members.setdefault(candidate.key, Member(reasons=reasons, added=now()))
    sample["considered"] += [candidate.key for candidate in new]


def _spread(candidates: list[Candidate], size: int) -> set[Candidate]:
    """One from each equal band of the ranking, by the markers who have been seen least.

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
    return ["a fail"] * (candidate.percent < settings.pass_percent) + [
        f"near {boundary:g}%"
        for boundary in settings.boundaries
        if any(round(abs(total - boundary), 6) <= settings.margin_percent for total in totals)
    ]


def _candidates(gradebook: Gradebook, coursework: Coursework) -> list[Candidate]:
    def percent(marks: float) -> float:
        return round(100 * marks / (coursework.points or 1), 6)

    students, found = set(gradebook.course.students(coursework)), []
    for student, sheet in list(read_all(coursework, gradebook)):
        if student not in students or sheet.awaiting:
            continue
        submission = Submission(gradebook.course, coursework, student)
        if sheet.record["fingerprint"] in submission.fingerprints:
            markers = {(e.id, who) for e in coursework.exercises if (who := sheet.marker(e))}
            marks = sum(map(sheet.mark, coursework.exercises))
            totals = percent(marks - lateness.read(submission, gradebook).penalty), percent(marks)
            found.append(Candidate(sheet.key, *totals, frozenset(markers)))
    return found


def _in_words(settings: Review) -> str:
    boundaries = ", ".join(f"{boundary:g}%" for boundary in settings.boundaries)
    return (
        f"The sample is {settings.sample_percent:g}% of the class and at least "
        f"{settings.sample_minimum} students, spread over the range and over the first markers. "
        f"It also has every fail (below {settings.pass_percent:g}%), and every total within "
        f"{settings.margin_percent:g}% of a boundary ({boundaries})."
    )
