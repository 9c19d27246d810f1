import re
from itertools import islice

import numpy as np
import pytest

from checks import edits
from checks.edits import edits_of, repertoire
from checks.edits.code import Code, spliced
from courseware.mends.excerpts import changed_lines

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
KNOWN = {"np": np, "double": lambda x: np.hstack([x, x])}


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
        ("np.sum", "np.mean", "the choice of a function"),
        ("+ 1", "+ 1 + scale", "a term or an index too many"),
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
        ("def centre", "def center", "the name that it is given"),
        ("return ", "", "a missing `return`"),
        ("    means =", "    raise NotImplementedError()\n    means =", "a leftover `raise`"),
    ],
)
def test_a_slip_is_mended_early_and_named(right, wrong, kind):
    source = RIGHT.replace(right, wrong)
    assert not is_right(source)
    edit = next(e for e in islice(edits_of(source, "centre", KNOWN), 2000) if is_right(e.source))
    assert edit.kind == kind
    lines = zip(source.split("\n"), edit.source.split("\n"))
    assert edit.line in (first := next(n for n, (a, b) in enumerate(lines, 1) if a != b), first - 1)


def first(source, kind, known=("np",)):
    edit = next(edit for edit in edits_of(source, "f", known) if edit.kind == kind)
    return changed_lines(source, edit.source)


def test_the_student_sees_their_own_line_as_they_typed_it():
    source = "%matplotlib inline\ndef f(x,y):\n    é='é'; x-=y**2  # step\n    return x\nf(1, 2)"
    assert first(source, "an update of a variable", ())[0] == "    é='é'; x-=y**2  # step"
    assert first(source, "an operator") == (
        "    é='é'; x-=y**2  # step",
        "    é='é'; x+=y**2  # step",
    )
    assert all(
        e.source.startswith("%mat") and e.source.endswith("f(1, 2)")
        for e in edits_of(source, "f", ())
    )


def test_a_line_that_is_added_or_dropped_is_shown_too():
    source = "def f(x):\n    y = x + 1\n\n\nprint(f(1))"
    assert first(source, "a missing `return`") == ("    y = x + 1", "    y = x + 1\n    return y")
    source = "def f(x):\n    raise NotImplementedError()\n    return x + 1"
    assert first(source, "a leftover `raise`") == ("    raise NotImplementedError()", "")


def test_an_update_in_place_becomes_a_new_value():
    source = "def f(x, y):\n    x -= y + 1\n    return x"
    assert first(source, "an update of a variable")[1] == "    x = x - (y + 1)"


@pytest.mark.parametrize(
    ("line", "size"), [("x.sum() / n", "n"), ("x.sum() / y[0]", "y[0]"), ("y(x, batch=1)", "1")]
)
def test_a_divisor_or_a_count_may_become_the_number_of_rows(line, size):
    source = f"def f(x, y):\n    n = x.ndim\n    return {line}"
    mended = source.replace(line, "len(x)".join(line.rsplit(size, 1)))
    assert mended in [edit.source for edit in edits_of(source, "f", ()) if edit.kind == "a size"]


def test_a_lambda_is_edited_like_any_other_code():
    source = "def f(x):\n    return sorted(x, key=lambda v: v)"
    assert "    return sorted(x, key=lambda v: -v)" in {
        changed_lines(source, e.source).after for e in edits_of(source, "f", ())
    }


def test_helpers_are_edited_only_if_the_function_draws_on_them():
    source = "def used(x):\n    return x + 1\ndef idle(x):\n    return x + 2\n"
    source += "def f(x):\n    return used(x)"
    changed = {changed_lines(source, edit.source).before for edit in edits_of(source, "f", ())}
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
    assert list(edits_of(f"def f(x):\n    {body}", "f", ["np", "g"])) == []
    assert list(edits_of(f"def other(x):\n    {body}", "f", ["np", "g"])) == []


def test_edits_are_distinct_in_a_fixed_order_and_use_no_other_notebook_names():
    found = [edit.source for edit in edits_of(RIGHT, "centre", {"np", "double", "zebra"})]
    assert len({*found, RIGHT}) == len(found) + 1
    assert found == [edit.source for edit in edits_of(RIGHT, "centre", ["zebra", "double", "np"])]
    bare = RIGHT.replace("np.", "")
    found = [edit.source for edit in edits_of(bare, "centre", ())]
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
    assert sum(1 for _ in edits_of(source, "f", ())) <= edits.MAX_EDITS


def function(body):
    return "def f(x, y):\n    " + body.replace("\n", "\n    ")


def edited(body):
    code = Code(function(body), ["np"])
    found = repertoire.changes(code, code.walk(code.tree.body), {"sqrt"})
    return [spliced(code.source, change) for _, change in found]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return np.sum(np.sqrt(x), axis=1)", "return np.sqrt(np.sum(x, axis=1))"),
        ("return np.exp(x - y)", "return np.exp(x) - y"),
        ("return x[1 : y + 1]", "return x[:y]"),
        ("return x[:, -y:]", "return x[:, :y]"),
        ("return (x + 1) * y", "return x * y + 1"),
        ("return x.sum()", "return y * x.sum()"),
        ("return x.mean()", "return 1 - x.mean()"),
        ("return x.T @ x + y * np.eye(3)", "return x.T @ x + 2 * len(x) * y * np.eye(3)"),
        ("n = len(y)\nreturn np.sum(x**2)", "n = len(y)\nreturn np.sum(x**2) / (2 * n)"),
        (
            "for i in y:\n    p = x * 2\n    loss = p.sum()\n    x = x - p\nreturn loss",
            "for i in y:\n    p = x * 2\n    x = x - p\np = x * 2\nloss = p.sum()\nreturn loss",
        ),
        (
            "for i in y:\n    loss, x = step(x)\nreturn loss",
            "for i in y:\n    loss, x = step(x)\nloss, _ = step(x)\nreturn loss",
        ),
        ("n = x.argmax()\nreturn n", "n = x.argmax()\nreturn y[n]"),
        ("x = x.append(y)\nreturn x", "x.append(y)\nreturn x"),
        ("if x == ():\n    return 0", "if len(x) == 0:\n    return 0"),
        ("return x[0] + y", "if len(x) == 0:\n    return 0\nreturn x[0] + y"),
        (
            "for v in x:\n    t = 0\n    t += v\nreturn t",
            "t = 0\nfor v in x:\n    t += v\nreturn t",
        ),
        (
            "for v in x:\n    if v:\n        return 1\n    else:\n        return 0",
            "for v in x:\n    if v:\n        return 1\nreturn 0",
        ),
        (
            "for v in x:\n    if x == ():\n        return 1\n    elif v:\n        return v",
            "if len(x) == 0:\n    return 0\nfor v in x:\n    if v:\n        return v",
        ),
        (
            "if x[0]:\n    return 1\nelif x == []:\n    return None\nelse:\n    return y",
            "if len(x) == 0:\n    return 0\nif x[0]:\n    return 1\nelse:\n    return y",
        ),
        ("return [[0] * x] * y", "return [[0] * x for _ in range(y)]"),
        ("return np.zeros((x, 1))", "return np.zeros(x)"),
        ("t = []\nreturn t + y", "t = [x]\nreturn t + y"),
        ("for i in y:\n    x.append(2)", "x.append(2)\nfor i in y:\n    x.append(2)"),
        ("return x / np.max(x)", "return x / np.max(x, axis=1, keepdims=True)"),
        ("return 2 * x + y * x", "return 2 * y + x * y"),
        (
            "d = x.shape[1]\nreturn 2 * d * np.eye(d)",
            "d = x.shape[1]\nreturn 2 * len(y) * np.eye(d)",
        ),
        ("return x[y]", "return x[-1]"),
        ("x.insert(0, y)\nreturn x", "x.append(y)\nreturn x"),
        ("x =+ 2 * y\nreturn x", "x += 2 * y\nreturn x"),
        ("x[y > 0] == 1\nreturn x", "x[y > 0] = 1\nreturn x"),
        ("for i, v in x:\n    y += v", "for i, v in enumerate(x):\n    y += v"),
        ("if y(x) < x:\n    print(x)", "if y(x) < x:\n    print(x)\n    x = y(x)"),
        (
            "if y == 0:\n    x += 1\n    x *= 2\nelif y == 1:\n    x = 3",
            "if y == 0:\n    x = 3\nelif y == 1:\n    x += 1\n    x *= 2",
        ),
        ("while y < 3:\n    x += y", "while y < 3:\n    x += y\n    y += 1"),
    ],
)
def test_one_edit_makes_the_change(wrong, right):
    assert function(right) in edited(wrong)


def test_no_edit_puts_a_list_into_itself():
    found = "\n".join(
        edited("t = []\nt.append(x)\nt.insert(0, x)\nt[0] = x\nt += [y, x]\nreturn t")
    )
    for own in ("t.append(t)", "x.append(x)", "t.insert(0, t)", "t[0] = t\n", "t += [y, t]"):
        assert own not in found
    assert "t.append(y)" in found


def test_a_name_is_respelt_even_where_the_code_never_got_to():
    code = Code(function("t = yy + x\nreturn t * yy"), ["np"])
    made = repertoire.changes(code, code.walk(code.functions["f"].body[:1]), ())
    assert function("t = y + x\nreturn t * y") in [spliced(code.source, c) for _, c in made]


def test_no_edit_adds_a_function_that_no_right_answer_has():
    found = "\n".join(edited("return x[y - 1] * 2"))
    assert "np.sqrt(" in found and "np.log(" not in found


def test_an_answer_that_misspells_its_only_parameter_can_still_be_mended():
    source = "def total(lst):\n    return sum(2 * x for x in list)"
    assert [edit.source for edit in edits_of(source, "total")] == [source.replace("list", "lst")]


@pytest.mark.parametrize(
    ("source", "name", "mended", "line"),
    [
        (
            "class M:\n    def f(self, x):\n        self.n = 1\n        return x / n",
            "M",
            "x / self.n",
            4,
        ),
        ("class M:\n    def f(self, x):\n        self.n = x + 1", "M", "self.n += x + 1", 3),
        ("t = rows.sort_values('a')\ntop = t.head(3)", "top", "'a', ascending=False)", 1),
        ("mean = rows.groupby('k').sum()", "means", "means = rows", 1),
        (
            "def f(x):\n    y = x + 1\n    y -= 1\n    return y",
            "f",
            ":\n    y = x + 1\n    return",
            3,
        ),
    ],
)
def test_methods_and_variables_are_edited_and_the_line_is_given(source, name, mended, line):
    assert next(e.line for e in edits_of(source, name, ["rows"]) if mended in e.source) == line
