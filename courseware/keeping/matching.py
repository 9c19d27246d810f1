"""Find one person among the holdings. Erasure cannot be undone, so a match is never a guess."""

from collections import Counter

from courseware.errors import CourseError
from courseware.keeping.holdings import Holding, signs_of
from courseware.text.words import words_of


def person(asked: str, holdings: list[Holding]) -> list[Holding]:
    """All that is surely of the student with this id, full name, address or ID number."""
    asked = asked.strip().rstrip("/")
    fits = [holding for holding in holdings if asked and _fits(asked, holding)]
    people = [holding for holding in holdings if any(holding.signs) or not holding.is_shared]
    if not (found := [holding for holding in fits if any(holding.signs) or not holding.is_shared]):
        if fits:
            raise CourseError(
                f"{asked} is a team's shared work. Give one member's name or address."
            )
        words = words_of(asked)
        near = dict.fromkeys(h.label for h in holdings if words and words <= words_of(h.label))
        raise CourseError(
            f"Nothing is held under {asked!r}. Give an id, a full name, an address or an ID number."
            + "".join(f"\n  Perhaps {label}" for label in list(near)[:10])
        )
    sure, disputed = found[:1], _disputed(people)
    for holding in sure:  # which grows as it is read
        sure += [
            other for other in people if other not in sure and _is_same(holding, other, disputed)
        ]
    if not set(found) <= set(sure):
        raise CourseError(
            f"{asked!r} may be more than one person. Give an address or, to take them one at a "
            "time, the first part of one of these lines:"
            + "".join(f"\n  {holding.label}" for holding in found)
        )
    return sorted(sure, key=holdings.index)


def doubtful(sure: list[Holding], holdings: list[Holding]) -> list[Holding]:
    """Those that share a name, address or number, and that nothing shows to be a namesake's."""
    return [
        other
        for other in holdings
        if other not in sure and any(_is_alike(one, other) for one in sure)
        if not any(_is_namesake(one, other) for one in sure)
    ]


def nameless(sure: list[Holding], holdings: list[Holding]) -> list[str]:
    """The courseworks in which the student cannot be looked for, as after blind marking."""
    found = {(h.place, h.coursework) for h in sure}
    blind = (h for h in holdings if h.key and h.paths and not any(h.signs))
    return sorted(map("".join, {(h.place, h.coursework) for h in blind} - found))


def teams_of(sure: list[Holding], holdings: list[Holding]) -> list[Holding]:
    def team(holding: Holding) -> tuple[str, str, set[str]]:
        return holding.place, holding.coursework, words_of(holding.identity["team"])

    teams = [team(holding) for holding in sure if holding.identity["team"]]
    return [holding for holding in holdings if holding.is_shared and team(holding) in teams]


def _fits(asked: str, holding: Holding) -> bool:
    as_member = asked.replace("moodle-", "member-", 1)
    if holding.student in (asked, as_member) or asked == holding.handle:
        return True
    return any(a and a == b for a, b in zip(holding.signs, signs_of(asked, asked, asked)))


def _compare(one: Holding, other: Holding) -> tuple[list[bool], list[bool]]:
    """Which of the name, address and number agree, and which disagree. Unknowns do neither."""
    pairs = [(a, b) if a and b else None for a, b in zip(one.signs, other.signs)]
    return [bool(p and p[0] == p[1]) for p in pairs], [bool(p and p[0] != p[1]) for p in pairs]


def _disputed(holdings: list[Holding]) -> set[str]:
    """The ids that have stood for more than one name, and so show nothing by themselves."""
    names = {(h.student, frozenset(h.signs[0])) for h in holdings if h.signs[0]}
    return {student for student, count in Counter(s for s, _ in names).items() if count > 1}


def _is_same(one: Holding, other: Holding, disputed: set[str]) -> bool:
    (name, address, number), differ = _compare(one, other)
    if number or address:  # names and addresses change, but an address may be given out again
        return not differ[2] and not (differ[0] and differ[1])
    if one.student != other.student or any(differ):
        return False
    is_lasting = one.place == other.place or not one.student.startswith(("moodle-", "member-"))
    return name or is_lasting and one.student not in disputed


def _is_alike(one: Holding, other: Holding) -> bool:
    """A folder that was made by hand may be called after the name or the address."""
    name, address, number = one.signs
    folder = signs_of(other.student, other.student, other.student)
    is_called = folder[0] == name or folder[1] == address.partition("@")[0] or folder[2] == number
    return is_called or any(_compare(one, other)[0])


def _is_namesake(one: Holding, other: Holding) -> bool:
    agree, differ = _compare(one, other)
    is_beside = (one.place, one.coursework) == (other.place, other.coursework)
    has_own_row = is_beside and bool(one.key and other.key)
    return not any(agree[1:]) and (differ[2] or has_own_row or differ[1])
