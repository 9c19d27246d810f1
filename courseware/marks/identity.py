"""The Identity gate: are these two records surely one person?"""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from enum import Enum

from courseware.model.stored import Identity
from courseware.text.personal_names import name_words

NOBODY = Identity(name="", address="", number="", team="")
UNNAMED = re.compile(r"(?i)participant( \d+)?|anon")  # as blind marking calls everyone
# What a spreadsheet leaves of a long number: 2.40012E+11 and, saved again, 240012000000.
ROUNDED = re.compile(r"(?i)\d([.,]\d+)?e\+\d+|\d{6,}0{6}")


class Likeness(Enum):
    """The strongest thing that two records say of each other."""

    SAME_NUMBER = "they have one ID number"
    SAME_ADDRESS = "they have one address"
    CONFLICT = "they share an address or an ID number, but differ in the rest"
    OTHER_NUMBER = "their ID numbers differ"
    OTHER_ADDRESS = "their addresses differ"
    SAME_NAME = "they have one name, which proves nothing"
    LIKE_NAME = "their names differ only in accents or order"
    PART_OF_NAME = "one name is within the other"
    OTHER_NAME = "their names differ"
    UNKNOWN = "they have nothing to compare"

    @property
    def is_sure(self) -> bool:
        return self in (Likeness.SAME_NUMBER, Likeness.SAME_ADDRESS)

    @property
    def is_doubtful(self) -> bool:
        """Whether it is worth putting to a person."""
        return self in (Likeness.CONFLICT, Likeness.SAME_NAME, Likeness.LIKE_NAME)

    @property
    def is_somebody_else(self) -> bool:
        return self in (Likeness.OTHER_NUMBER, Likeness.OTHER_ADDRESS, Likeness.OTHER_NAME)


def compare(one: Identity, other: Identity) -> Likeness:
    """How like two records are.

    Names and addresses change, and an address may be given out again, so no sign is enough against
    the others.
    """
    number = _agree(plain_number(one["number"]), plain_number(other["number"]))
    address = _agree(one["address"].casefold(), other["address"].casefold())
    names = _compare_names(one["name"], other["name"])
    if number and address:
        return Likeness.SAME_NUMBER
    if number or address:
        if number is False or names is Likeness.OTHER_NAME:
            return Likeness.CONFLICT
        return Likeness.SAME_NUMBER if number else Likeness.SAME_ADDRESS
    if number is False:
        return Likeness.OTHER_NUMBER
    return Likeness.OTHER_ADDRESS if address is False else names


def called(name: str) -> Identity:
    return NOBODY | {"name": name}


def distinctive(listed: Mapping[str, Identity]) -> dict[str, Identity]:
    """One list's rows, without the signs that identify nobody: those shared, and those rounded."""
    addresses = Counter(identity["address"].casefold() for identity in listed.values())
    numbers = Counter(plain_number(identity["number"]) for identity in listed.values())
    kept = {student: identity.copy() for student, identity in listed.items()}
    for identity in kept.values():
        if addresses[identity["address"].casefold()] > 1:
            identity["address"] = ""
        if numbers[plain_number(identity["number"])] > 1 or ROUNDED.fullmatch(identity["number"]):
            identity["number"] = ""
    return kept


def plain_number(number: str) -> str:
    """An ID number without the zeros in front, which a spreadsheet drops."""
    return number.casefold().lstrip("0")


def plain_name(name: str) -> str:
    """A name without what Moodle's download drops or changes: apostrophes and underscores."""
    spelt = unicodedata.normalize("NFC", re.sub("['’]", "", name)).replace("_", " ")
    return "" if UNNAMED.fullmatch(name) else " ".join(spelt.casefold().split())


def _agree(one: str, other: str) -> bool | None:
    """Whether two signs are the same, or None where either is unknown."""
    return one == other if one and other else None


def _compare_names(one: str, other: str) -> Likeness:
    one, other = plain_name(one), plain_name(other)
    if not (one and other):
        return Likeness.UNKNOWN
    if one == other:
        return Likeness.SAME_NAME
    if name_words(one) == name_words(other):
        return Likeness.LIKE_NAME
    # A worksheet and a download order, join and prefix the words in different ways.
    for part, whole in [(one, other), (other, one)]:
        if all(word in whole for word in re.findall(r"\w+", part)):
            return Likeness.PART_OF_NAME
    return Likeness.OTHER_NAME
