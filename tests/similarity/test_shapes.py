import sys

import pytest

from courseware.similarity.shapes import shapes

ORIGINAL = """
def tally(rows, limit):
    total = 0
    for row in rows:
        if row[0] < limit and row[1] != 3:
            total += np.sum(row, axis=0, keepdims=True)
        else:
            total -= 1
    return total / len(rows)
"""
TEST = "row[0] < limit and row[1] != 3"
BRANCHES = ORIGINAL[ORIGINAL.index("        if") : ORIGINAL.index("    return")]


def hashes(source):
    return {shape for shape, _ in shapes(source, ())}


@pytest.mark.parametrize(
    "old, new",
    [
        ("row", "entry"),
        ("rows, limit", "limit: int,\n  rows"),
        ("    total = 0", '    """Words."""\n    total = 0  # and more'),
        ("    for", "    spare = len(rows)\n    pass\n    print(total)\n    assert rows\n    for"),
        (
            "    for",
            "    if False:\n        total = 9\n    for _ in range(3):\n        pass\n    for",
        ),
        (TEST, "3 != row[1] and limit > row[0]"),
        (TEST, "not row[0] >= limit and not row[1] == 3"),
        ("total -= 1", "total = total - 1.0"),
        ("np.sum(row, axis=0, keepdims=True)", "row.sum(keepdims=True, axis=0)"),
        ("return total / len(rows)", "n = len(rows)\n    mean = total / n\n    return mean"),
        (
            BRANCHES,
            f"        if not ({TEST}):\n            total -= 1\n        else:\n"
            "            total += np.sum(row, axis=0, keepdims=True)\n",
        ),
        ("\ndef", "%matplotlib inline\ndef"),
        ("    for", "    n = 0\n    n += 1\n    if n < 0:\n        raise ValueError(n)\n    for"),
    ],
)
def test_a_disguise_changes_no_shape(old, new):
    assert old in ORIGINAL
    assert hashes(ORIGINAL.replace(old, new)) == hashes(ORIGINAL)


@pytest.mark.parametrize(
    "one, other",
    [
        ("if x: return 1\n  else: return y", "return 1 if x else y"),
        ("if x not in y: y.append(x)", "if x in y: continue\n  y.append(x)"),
    ],
)
def test_a_choice_has_one_shape_however_it_is_written(one, other):
    assert hashes(f"def f(y):\n for x in y:\n  {one}") == hashes(
        f"def f(y):\n for x in y:\n  {other}"
    )


@pytest.mark.parametrize(
    "old, new", [("<", ">"), ("<", "<="), ("axis=0", "axis=1"), ("sum", "max"), ("-= 1", "+= 1")]
)
def test_another_meaning_changes_some_shapes_but_not_most(old, new):
    kept = hashes(ORIGINAL.replace(old, new)) & hashes(ORIGINAL)
    assert len(hashes(ORIGINAL)) / 2 < len(kept) < len(hashes(ORIGINAL))


@pytest.mark.parametrize("old, new", [("rows:", "rows"), ("-= 1", "-= (1"), ("-= 1", "-= 1 2")])
def test_a_syntax_error_spoils_little_but_its_line(old, new):
    assert len(hashes(ORIGINAL.replace(old, new)) & hashes(ORIGINAL)) > 0.7 * len(hashes(ORIGINAL))


@pytest.mark.parametrize(
    "write",
    [
        lambda n: "def f(v0):" + "".join(f"\n v{i + 1} = v{i} + 1" for i in range(n)),
        lambda n: "for k in x:" + "".join(f"\n if k > {i}: continue" for i in range(n)),
        lambda n: "(1 < " * (n // 10) + "x" + " < 2)" * (n // 10),
    ],
)
def test_the_work_grows_in_line_with_the_length(write):
    def calls(source):
        events = []
        sys.setprofile(lambda *_: events.append(None))
        shapes(source, ())
        sys.setprofile(None)
        return len(events)

    assert calls(write(120)) < 2.5 * calls(write(60))


@pytest.mark.parametrize(
    "source", ["(" * 5000, "x = " + "1 + " * 5000 + "y", "\0", "0x" + "f" * 9000]
)
def test_extreme_code_spoils_no_other_line(source):
    assert hashes(f"y = np.sqrt(z)\n{source}") >= hashes("y = np.sqrt(z)")
