import re
from itertools import islice

import numpy as np
import pytest

from courseware import edits
from courseware.edits import mends, mutants

RIGHT = '''def centre(data, scale):
    """Rows of data, less their means."""
    means = np.sum(data, axis=1, keepdims=True) / data.shape[1]
    result = np.zeros((len(data), data.shape[1]))
    for i in range(len(data)):
        if scale >= 0:  # é
            result[i] = (data[i] - means[i]) * np.sqrt(scale)
    return result.T, double(means) + 1
'''
DATA = np.random.RandomState(0).rand(3, 4)
KNOWN = {"np": np, "double": lambda x: 2 * x}


def outputs(source):
    names = dict(KNOWN)
    exec(source, names)
    data = DATA.copy()
    calls = [(data, 3), (data[:2, :3], 2), (data, -1)]
    return [part for call in calls for part in names["centre"](*call)] + [data]


def is_right(source):
    try:
        with np.errstate(all="ignore"):
            pairs = list(zip(outputs(source), outputs(RIGHT), strict=True))
        return all(a.shape == b.shape and np.allclose(a, b) for a, b in pairs)
    except Exception:
        return False


@pytest.mark.parametrize(
    ("right", "wrong", "kind"),
    [
        ("- means", "+ means", "an operator"),
        (">= 0", "< 0", "a comparison"),
        ("+ 1", "+ 0", "a constant"),
        ("axis=1", "axis=0", "an axis"),
        (" axis=1,", "", "an axis"),
        (", keepdims=True", "", "`keepdims`"),
        ("result.T", "result", "a transpose"),
        ("means[i]", "data[i]", "a variable"),
        ("np.sqrt(scale)", "scale", "a missing step"),
        ("double(means)", "means", "a missing call"),
        ("result.T", "np.round(result.T, 2)", "a call too many"),
        ("np.sum", "np.mean", "a term or an index too many"),
        ("np.zeros", "np.ones", "the choice of a function"),
        ("    for", "    data -= 1\n    for", "a line too many"),
        ("range(len(data))", "range(3)", "a size"),
        ("(data, scale)", "(scale, data)", "the order of two things"),
        ("(data[i] - means[i])", "data[i] - means[i]", "a bracket"),
        ("/ data.shape[1]", "/ data.shape(1)", "a bracket"),
        ("len(data)):", "len(data))", "a missing colon"),
        ("np.sqrt(scale)", "np.sqrt(scale", "a missing bracket"),
        ("    result = ", "   result = ", "an indent"),
        ("    return", "return", "an indent"),
        ("    return", "        return", "an indent"),
        ("means[i]", "maens[i]", "a misspelt name"),
        ("np.sqrt", "np.sqr", "a misspelt name"),
        ("np.", "numpy.", "a misspelt name"),
        ("keepdims", "keepdim", "a misspelt name"),
        ("def centre", "def center", "the function's name"),
        ("return ", "", "a missing `return`"),
        ("    means =", "    raise NotImplementedError()\n    means =", "a leftover `raise`"),
    ],
)
def test_a_slip_is_mended_early_and_named(right, wrong, kind):
    source = RIGHT.replace(right, wrong)
    assert not is_right(source)
    edit = next(e for e in islice(mends(source, "centre", KNOWN), 1000) if is_right(e.source))
    assert edit.kind == kind
    assert set(edit.before.split("\n")) <= set(source.split("\n"))
    assert set(edit.after.splitlines()) <= set(edit.source.split("\n"))


def first(source, kind, known=("np",)):
    edit = next(edit for edit in mends(source, "f", known) if edit.kind == kind)
    return edit.before, edit.after


def test_the_student_sees_their_own_line_as_they_typed_it():
    source = "%matplotlib inline\ndef f(x,y):\n    é='é'; x-=y**2  # step\n    return x\nf(1, 2)"
    assert first(source, "an update of a variable", ())[0] == "    é='é'; x-=y**2  # step"
    assert first(source, "an operator") == (
        "    é='é'; x-=y**2  # step",
        "    é='é'; x+=y**2  # step",
    )
    assert all(
        e.source.startswith("%mat") and e.source.endswith("f(1, 2)") for e in mends(source, "f", ())
    )


def test_a_line_that_is_added_or_dropped_is_shown_too():
    source = "def f(x):\n    y = x + 1\n\n\nprint(f(1))"
    assert first(source, "a missing `return`") == ("    y = x + 1", "    y = x + 1\n    return y")
    source = "def f(x):\n    raise NotImplementedError()\n    return x + 1"
    assert first(source, "a leftover `raise`") == ("    raise NotImplementedError()", "")


def test_an_update_in_place_becomes_a_new_value():
    source = "def f(x, y):\n    x -= y + 1\n    return x"
    assert first(source, "an update of a variable")[1] == "    x = x - (y + 1)"


def test_a_lambda_is_edited_like_any_other_code():
    source = "def f(x):\n    return sorted(x, key=lambda v: v)"
    assert "    return sorted(x, key=lambda v: -v)" in {e.after for e in mends(source, "f", ())}


def test_helpers_are_edited_only_if_the_function_draws_on_them():
    source = "def used(x):\n    return x + 1\ndef idle(x):\n    return x + 2\n"
    source += "def f(x):\n    return used(x)"
    changed = {edit.before for edit in mends(source, "f", ())}
    assert "    return x + 1" in changed and "    return x + 2" not in changed


@pytest.mark.parametrize(
    "body",
    [
        "raise NotImplementedError()",
        "pass",
        "return 0",
        "return x",
        "y = x\n    return y",
        "return x[0]",
        "return np.array([1, 2]) * 2",
        "print(x)",
        "return (x",
    ],
)
def test_no_method_gets_no_edit(body):
    assert list(mends(f"def f(x):\n    {body}", "f", ["np", "g"])) == []
    assert list(mends(f"def other(x):\n    {body}", "f", ["np", "g"])) == []


def test_edits_are_distinct_in_a_fixed_order_and_use_no_other_notebook_names():
    found = [edit.source for edit in mends(RIGHT, "centre", {"np", "double", "zebra"})]
    assert len({*found, RIGHT}) == len(found) + 1
    assert found == [edit.source for edit in mends(RIGHT, "centre", ["zebra", "double", "np"])]
    bare = RIGHT.replace("np.", "")
    found = [edit.source for edit in mends(bare, "centre", ())]
    assert found and not any(re.search(r"\bnp\b", source) for source in found)


@pytest.mark.parametrize(
    "source",
    [
        "def f(x):\n" + "    x = x + 1\n" * 100_000,
        "def f(x):\n" + "".join(f"    v{n} = x + 1\n" for n in range(900)),
        "def f(x):\n    return x" + " + x" * 4000,
        "def f(x):\n    return " + "(" * 5000,
        "def f(x):\n    return x + \0",
        "def f(x):\n    return x + '\ud800'",
    ],
    ids=range(6),
)
def test_huge_and_odd_cells_are_bounded(source):
    assert sum(1 for _ in mends(source, "f", ())) <= edits.MAX_MENDS


def test_mutants_leave_alone_what_is_given_and_what_only_shows():
    given = "def f(x, n=2):\n    x = x + 1\n    raise NotImplementedError()"
    source = "def f(x, n=2):\n    x = x + 1\n    return -x\nys = []\nys.append(True)\nprint(f(1))"
    assert [edit.after.strip() for edit in mutants(source, given)] == [
        "def f(x, n=3):",
        "def f(x, n=1):",
        "return x",
        "ys.append(False)",
    ]


def test_an_answer_that_misspells_its_only_parameter_can_still_be_mended():
    source = "def total(lst):\n    return sum(2 * x for x in list)"
    [found] = edits.beginnings(source, "total", [])
    assert found == edits.Beginning(source.replace("list", "lst"), ("a misspelt name",))
