import pytest

from courseware.edits import beginnings, repertoire, words
from courseware.edits.borrowing import Traced, borrowed, naming_parts
from courseware.edits.code import Code, spliced
from courseware.edits.outline import Outline
from courseware.edits.showing import changed_lines, without_spare_brackets
from courseware.sandbox.screening import digest
from courseware.text.differences import differences


def function(body):
    return "def f(x, y):\n    " + body.replace("\n", "\n    ")


def edited(body):
    code = Code(function(body), ["np"], "f")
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


def test_a_name_is_respelt_even_where_the_code_never_got_to():
    code = Code(function("t = yy + x\nreturn t * yy"), ["np"], "f")
    made = repertoire.changes(code, code.walk(code.functions["f"].body[:1]), ())
    assert function("t = y + x\nreturn t * y") in [spliced(code.source, c) for _, c in made]


def test_no_edit_adds_nought_or_a_function_that_no_right_answer_has():
    found = "\n".join(edited("return x[y - 1] * 2"))
    assert "np.sqrt(" in found and "np.log(" not in found
    assert "x[y - 2]" in found and "x[y - 0]" not in found and "x[y - 1] * 1\n" not in found


def traced(body):
    code = Code(function(body), ["np"], "f")
    names = {}
    exec(naming_parts(code).replace("return ", "return locals(), "), names)
    held = dict(names["f"](2.5, [1.5, 4.25, 3])[0])
    return Traced(code, {name: digest(value) for name, value in held.items()}, frozenset())


def test_what_is_borrowed_comes_in_the_students_names():
    right = traced("ranked = sorted(y)\nresult = ranked[-1] * x\nreturn result")
    own = traced("in_order = list(sorted(y))\nreturn in_order")
    found = [spliced(own.code.source, change) for _, change in borrowed(own, [right])]
    assert function("in_order = list(sorted(y))\nreturn in_order[-1] * x") in found
    assert not any("ranked" in source or "result" in source for source in found)


def test_a_call_that_is_borrowed_from_several_lines_is_spaced_as_one():
    right = traced("t = pow(\n    sum(y),  # all\n    x\n)\nreturn t")
    own = traced("t = sum(y)\nreturn t + 1")
    found = "".join(spliced(own.code.source, change) for _, change in borrowed(own, [right]))
    assert "pow(t, x)" in found and "( " not in found


def test_two_syntax_errors_are_two_edits():
    source = "def f(x)\n    y = x + 1\n    if y > 2\n        return y"
    assert beginnings(source, "f", (), several=False) == []
    first = beginnings(source, "f", (), several=True)[0]
    assert first.kinds == ("a missing colon",) * 2 and first.source.count(":") == 2


def test_an_outline_leaves_out_only_what_cannot_matter():
    source = 'def f(x):\n    """Words\n    and more."""\n    return x\nn = 3\nprint(f(n))  # try it'
    outline = Outline([source])
    assert "Words" not in outline.sources[0] and "print" not in outline.sources[0]
    assert "n = 3" in outline.sources[0] and outline.filled_in(outline.sources[0]) == source


def test_spelling_does_not_count_towards_the_size_of_a_change():
    spelt = [words.words(Code(text).tree) for text in ("np.sum(np.dot(a, b))", "(a @ b).sum()")]
    assert spelt[0] == spelt[1] == ["$a", "$b", "dot", "sum"]


def test_a_mend_is_shown_with_the_lines_between_and_no_spare_brackets():
    old = "a = 1\nb = 2\nc = (3)\nd\ne\nf\ng\nh = i - j"
    new = without_spare_brackets(old, "a = 0\nb = 2\nc = (3) * (b + 1)\nd\ne\nf\ng\nh += (i - j)")
    assert changed_lines(old, new)[1] == "a = 0\nb = 2\nc = (3) * (b + 1)\n...\nh += i - j"


def test_a_line_that_moves_far_is_shown_below_its_new_neighbour():
    assert changed_lines("a\nb\nc\nd\ne\nf", "a\nf\nb\nc\nd\ne") == ("a\n...\nf", "a\nf\n...")


def test_gaps_side_by_side_are_one():
    old, new = "\n".join("abcdefghijk"), "\n".join("AbcdeghijK")
    assert changed_lines(old, new) == ("a\n...\nf\n...\nk", "A\n...\nK")


def test_a_line_that_moves_past_a_gap_is_what_is_marked():
    before, after = differences("  t = f(x, 1)\n...\n  while x:", "...\n  while x:\n   t = f(x, 1)")
    assert before == "<del>t = f(x, 1)</del>\n...\nwhile x:"
    assert after == "...\nwhile x:\n<ins> t = f(x, 1)</ins>"


def test_what_changes_is_marked_and_stays_text():
    before, after = differences("    if a < b: '<i>'", "    if a <= b: '<i>'")
    assert before == "if a <del>&lt;</del> b: &#39;&lt;i&gt;&#39;"
    assert after == "if a <ins>&lt;=</ins> b: &#39;&lt;i&gt;&#39;"


@pytest.mark.parametrize(
    ("line", "disguise"),
    [
        ("return x.sum() + 1", "* 1"),
        ("return x > 1 / 2", "1 // 2"),
        ("n = len(x)\n    return x[n]", "-len("),
        ("n = len(x)\n    return x[n]", "[-n]"),
        ("return 1 / (1 + np.exp(-x))", "/ (np.exp(-"),
        ("n = len(x)\n    return x / n", "n = -1"),
        ("return x[-1]", "-1 - 1"),
        ("return 0 < x < 5", ">= x <"),
        ("return 1 / (1 + np.exp(x))", "1 + np.exp(x) - 1"),
        ("t = np.zeros((x, 1))\n    return t", "1)).ravel()"),
        ("return x.mean()", "* len("),
        ("w = x\n    return w + 1", "w = -x"),
        ("n = 2\n    return x - n", "- (-"),
        ("for i in range(x):\n        print(i)", "len(range("),
        ("n =+ x\n    return n", "+=+"),
        ("for i in x:\n        print(i)", "enumerate("),
        (
            "if x[0]:\n        return 1\n    for i in x:\n        print(i)",
            "for i in x:\n        if x[0]",
        ),
    ],
)
def test_no_edit_only_disguises_a_simpler_one(line, disguise):
    code = Code(f"def f(x):\n    {line}", ["np"], "f")
    made = repertoire.changes(code, code.walk(code.drawn_on("f")), [])
    sources = [spliced(code.source, change) for _, change in made]
    assert sources and not [source for source in sources if disguise in source]
