import pytest

from courseware.marks.identity import NOBODY, Likeness, compare, distinctive


def who(name="", address="", number=""):
    return NOBODY | {"name": name, "address": address, "number": number}


@pytest.mark.parametrize(
    ("one", "other", "likeness"),
    [
        (who("A B", number="007"), who("A B", "new@x", "7"), Likeness.SAME_NUMBER),
        (who("A B", "a@x", "7"), who("C D", "a@x", "7"), Likeness.SAME_NUMBER),
        (who("Zoë Li", "A@x"), who("Li, Zoe", "a@x"), Likeness.SAME_ADDRESS),
        (who("A B", "a@x", "7"), who("A B", "a@x", "8"), Likeness.CONFLICT),
        (who("A B", number="7"), who("C D", number="7"), Likeness.CONFLICT),
        (who("A B", number="7"), who("A B", number="8"), Likeness.OTHER_NUMBER),
        (who("A B", "a@x"), who("A B", "b@x"), Likeness.OTHER_ADDRESS),
        (who("Ann O'Day"), who("ann  oday"), Likeness.SAME_NAME),
        (who("Wei Li"), who("Li Wei"), Likeness.LIKE_NAME),
        (who("José Paz"), who("Jose Paz"), Likeness.LIKE_NAME),
        (who("Lima, Ana"), who("limaana"), Likeness.PART_OF_NAME),
        (who("Ana Lima"), who("Ana Costa"), Likeness.OTHER_NAME),
        (who("Participant"), who("Participant"), Likeness.UNKNOWN),
    ],
)
def test_only_an_address_or_a_number_is_sure(one, other, likeness):
    assert compare(one, other) is compare(other, one) is likeness


def test_a_shared_or_rounded_sign_is_dropped():
    listed = {"a": who("A", "x@x", "2,40012E+11"), "b": who("B", "X@x", "240012345678")}
    assert distinctive(listed) == {"a": who("A"), "b": who("B", number="240012345678")}
