"""Find one person's data among everyone's. Erasure cannot be undone, so no match is a guess."""

from collections import Counter

from courseware.errors import CourseError
from courseware.keeping.student_data import StudentData
from courseware.marks.identity import NOBODY, Likeness, called, compare, plain_name, plain_number
from courseware.text.personal_names import name_words


def person(asked: str, everyone: list[StudentData]) -> list[StudentData]:
    """All that is surely of the student with this id, exact name, address or ID number."""
    asked = asked.strip().rstrip("/")
    people = [data for data in everyone if data.is_named or not data.is_shared]
    if not (found := [data for data in people if _fits(asked, data)]):
        if any(_fits(asked, data) for data in everyone):
            raise CourseError(
                f"{asked} is a team's shared work. Give one member's name or address."
            )
        words = name_words(asked)
        near = dict.fromkeys(d.label for d in everyone if words and words <= name_words(d.label))
        raise CourseError(
            f"Nothing is held under {asked!r}. Give an id, a full name, an address or an ID number."
            + "".join(f"\n  Perhaps {label}" for label in list(near)[:10])
        )
    sure, reused = found[:1], _reused_ids(people)
    for data in sure:  # which grows as it is read
        sure += [other for other in people if other not in sure and _is_same(data, other, reused)]
    if not set(found) <= set(sure):
        raise CourseError(
            f"{asked!r} may be more than one person. Give an address or, to take them one at a "
            "time, the first part of one of these lines:"
            + "".join(f"\n  {data.label}" for data in found)
        )
    return sorted(sure, key=everyone.index)


def doubtful(sure: list[StudentData], everyone: list[StudentData]) -> list[StudentData]:
    """The data that shares a name, address or number, and is not shown to be a namesake's."""
    return [
        other
        for other in everyone
        if other not in sure and any(_is_alike(one, other) for one in sure)
        if not any(_is_namesake(one, other) for one in sure)
    ]


def nameless(sure: list[StudentData], everyone: list[StudentData]) -> list[str]:
    """The courseworks in which the student cannot be looked for, as after blind marking."""
    blind = {d.place + d.coursework for d in everyone if d.key and d.paths and not d.is_named}
    return sorted(blind - {data.place + data.coursework for data in sure})


def teams_of(sure: list[StudentData], everyone: list[StudentData]) -> list[StudentData]:
    def team(data: StudentData) -> tuple[str, str, set[str]]:
        return data.place, data.coursework, name_words(data.identity["team"])

    teams = [team(data) for data in sure if data.identity["team"]]
    return [data for data in everyone if data.is_shared and team(data) in teams]


def _fits(asked: str, data: StudentData) -> bool:
    if asked == data.handle or data.student in (asked, asked.replace("moodle-", "member-", 1)):
        return True
    readings = [NOBODY | {"address": asked}, NOBODY | {"number": asked}, called(asked)]
    found = (compare(data.identity, reading) for reading in readings)
    return any(likeness.is_sure or likeness is Likeness.SAME_NAME for likeness in found)


def _reused_ids(everyone: list[StudentData]) -> set[str]:
    """The ids that have stood for more than one name, and so show nothing by themselves."""
    names = {(d.student, plain_name(d.identity["name"])) for d in everyone if d.identity["name"]}
    return {student for student, count in Counter(s for s, _ in names).items() if count > 1}


def _is_same(one: StudentData, other: StudentData, reused: set[str]) -> bool:
    """Whether two are one person's: by the gate, or by one id where it has nothing against."""
    likeness = compare(one.identity, other.identity)
    if likeness.is_sure or one.student != other.student:
        return likeness.is_sure
    is_lasting = one.place == other.place or not one.student.startswith(("moodle-", "member-"))
    is_reliable = likeness is Likeness.UNKNOWN and is_lasting and one.student not in reused
    return likeness is Likeness.SAME_NAME or is_reliable


def _is_alike(one: StudentData, other: StudentData) -> bool:
    """Whether they may be one person's, as where a folder is called after a name or number."""
    known, folder = one.identity, other.student.casefold()
    is_called = (
        name_words(folder) == name_words(plain_name(known["name"]))
        or folder == known["address"].casefold().partition("@")[0]
        or plain_number(folder) == plain_number(known["number"])
    )
    return is_called or compare(known, other.identity).is_doubtful


def _is_namesake(one: StudentData, other: StudentData) -> bool:
    likeness = compare(one.identity, other.identity)
    is_same_class = (one.place, one.coursework) == (other.place, other.coursework)
    has_own_row = (
        is_same_class and bool(one.key and other.key) and likeness is not Likeness.CONFLICT
    )
    return has_own_row or likeness in (Likeness.OTHER_NUMBER, Likeness.OTHER_ADDRESS)
