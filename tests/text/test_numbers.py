import random

import pytest

from courseware.text.numbers import number, rounded, rounded_parts


@pytest.mark.parametrize(
    "value, shown",
    [(0.125, "0.13"), (1.005, "1.01"), (0.3 - 0.175, "0.13"), (-0.001, "0"), (12345.67, "12345.67")]
    + [(-0.125, "-0.13"), (100.0, "100"), (2 / 3, "0.67"), (0.1 + 0.2, "0.3")],
)
def test_a_half_goes_up(value, shown):
    assert number(value) == shown


def test_parts_add_up_at_each_level_and_none_moves_by_a_hundredth():
    assert rounded_parts([1 / 3, 1, 1 / 3, 1 / 3]) == [0.34, 1, 0.33, 0.33]
    draw = random.Random(0)
    for _ in range(300):
        groups = [
            [draw.randrange(9) / draw.choice([1, 3, 7, 8]) for _ in range(4)] for _ in "abcde"
        ]
        totals = rounded_parts([sum(group) for group in groups])
        assert sum(totals) == pytest.approx(rounded(sum(map(sum, groups))))
        for group, total in zip(groups, totals):
            assert sum(shown := rounded_parts(group, total)) == pytest.approx(total)
            assert shown == pytest.approx(group, abs=0.0099)
