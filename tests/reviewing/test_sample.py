"""Who is drawn for second marking."""

import random

import pytest
from traitlets.config import Config

from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.moderation.sample import SPREAD, Candidate, extend
from courseware.marks.review_settings import Review, review_settings


def class_of(size, seed):
    """One marker has a single answer, as when the lecturer steps in."""
    rng, students = random.Random(seed), []
    for number in range(size):
        total = round(min(max(rng.gauss(68, 15), 0), 100) * 2) / 2
        markers = {(question, rng.choice("AAAABBC") if number else "D") for question in "xy"}
        students.append(Candidate(f"{rng.getrandbits(64):x}", total, total, frozenset(markers)))
    return students


def drawn(students, sample=None, **settings):
    sample = sample or {"considered": [], "members": {}}
    extend(sample, students, Review(**settings))
    return sample


@pytest.mark.parametrize("size, least", [(1, 1), (7, 7), (40, 10), (101, 11), (300, 30)])
@pytest.mark.parametrize("seed", range(3))
def test_the_sample_covers_the_range_the_markers_and_every_risk(size, least, seed):
    students = class_of(size, seed)
    members = drawn(students)["members"]
    spread = [s for s in students if SPREAD in members.get(s.key, {"reasons": []})["reasons"]]
    risky = [
        s for s in students if s.percent <= 52 or 58 <= s.percent <= 62 or 68 <= s.percent <= 72
    ]
    assert members.keys() == {student.key for student in spread + risky}
    assert least <= len(spread) <= least + 2
    assert {m for s in spread for m in s.markers} == {m for s in students for m in s.markers}
    ranked, totals = sorted(s.percent for s in students), [s.percent for s in spread]
    assert (min(totals), max(totals)) == (ranked[0], ranked[-1])
    for fifth in range(5 if size > 10 else 0):
        low, high = ranked[fifth * size // 5], ranked[(fifth + 1) * size // 5 - 1]
        assert any(low <= total <= high for total in totals)


def test_later_students_are_drawn_by_the_same_rule_and_nobody_leaves():
    students, quiet = class_of(150, 0), {"pass_percent": 0, "boundary_percents": []}
    sample = drawn(students[:100], **quiet)
    before = dict(sample["members"])
    assert drawn(students[:100], sample, **quiet)["members"] == before
    added = drawn(students, sample, **quiet)["members"].keys() - before.keys()
    assert sample["members"].items() >= before.items()
    assert 5 <= len(added) <= 7 and added <= {student.key for student in students[100:]}


def test_a_penalty_hides_neither_a_fail_nor_a_boundary():
    late = [Candidate("a", 30, 80, frozenset()), Candidate("b", 55, 69, frozenset())]
    members = drawn(late, sample_percent=0, sample_minimum=0)["members"]
    assert [member["reasons"] for member in members.values()] == [["a fail"], ["near 70%"]]


@pytest.mark.parametrize(
    "setting", [{"pass_percent": 0.4}, {"boundary_percents": [600]}, {"sample_minimum": "ten"}]
)
def test_a_wrong_setting_is_refused(tmp_path, setting):
    with pytest.raises(CourseError, match="nbgrader_config.py"):
        review_settings(Course(tmp_path, Config({"Review": setting})))
