"""What is done to code without running it: gathering, borrowing, showing and mutating."""

import numpy as np

from checks.edits.code import Code, spliced
from courseware.mends import borrowing, program, words
from courseware.mends.excerpts import changed_lines, without_spare_brackets
from courseware.mends.mutants import mutants
from courseware.mends.program import Asked
from courseware.mends.tracing import Traced, with_notes
from courseware.sandbox import trial_runs
from courseware.sandbox.trial_runs.digests import digest
from courseware.text.differences import differences

F = Asked(frozenset("f"), frozenset())


def function(body):
    return "def f(x, y):\n    " + body.replace("\n", "\n    ")


def test_a_program_has_the_helpers_that_are_reached_and_no_experiment():
    own = 'def f(x):\n    """Words\n    and more.\n    """\n    y = g(x)\n    return y\ny = f(2)'
    others = ["def g(x):\n    return 0", "N = 3\ndef g(x):\n    return h(x) * N", "def h(x): ..."]
    text = program.joined(program.gathered([own], [*others, "def idle(): ..."], {"h"}))
    [start] = program.starts(text, F, ["f"])
    lines = [line.strip() for line in start.source.split("\n") if line]
    assert lines[:3] == ["N = 3", "def g(x):", "return h(x) * N"]
    assert lines[3:] == ["def f(x):", '"""Words', '"""', "y = g(x)", "return y"]


def test_two_syntax_errors_are_two_edits():
    source = "def f(x)\n    y = x + 1\n    if y > 2\n        return y"
    first = program.starts(source, F, ["f"])[0]
    assert first.repairs == ("a missing colon",) * 2 and first.source.count(":") == 2
    assert first.written == source


def traced(body):
    code, notes = Code(function(body), ["np"]), {}

    def note(key, value):
        notes[str(key)] = [digest(value)]
        return value

    names = {trial_runs.NOTE: note}
    exec(with_notes(code).replace("return ", "return locals(), "), names)
    held = names["f"](2.5, [1.5, 4.25, 3])[0]
    return Traced(code, notes | {f"f.{name}": [digest(value)] for name, value in held.items()})


def borrowed(own, rights):
    return borrowing.borrowed(own, own.suspects(), rights)


def test_every_number_of_a_long_array_counts_in_its_digest():
    numbers = np.arange(10_000.0)
    assert digest(numbers) != digest(np.where(numbers == 7777, 0, numbers))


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


def test_two_slips_side_by_side_are_two_edits():
    old = words.of("np.mean(f(x)) + 1")
    assert words.edits_between(old, words.of("np.sum(f(x))")) == 2
    assert words.edits_between(old, words.of("np.sum(f(x)) + 1")) == 1


def test_spelling_does_not_count_towards_the_size_of_a_change():
    spelt = [words.words(Code(text).tree) for text in ("np.sum(np.dot(a, b))", "(a @ b).sum()")]
    assert spelt[0] == spelt[1] == ["$a", "$b", "dot", "sum"]


def test_a_mend_is_shown_with_the_lines_between_and_no_spare_brackets():
    old = "a = 1\nb = 2\nc = (3)\nd\ne\nf\ng\nh = i - j"
    new = without_spare_brackets(old, "a = 0\nb = 2\nc = (3) * (b + 1)\nd\ne\nf\ng\nh += (i - j)")
    assert changed_lines(old, new).after == "a = 0\nb = 2\nc = (3) * (b + 1)\n...\nh += i - j"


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


def test_mutants_leave_alone_what_is_given_and_what_only_shows():
    given = "def f(x, n=2):\n    x = x + 1\n    raise NotImplementedError()"
    source = "def f(x, n=2):\n    x = x + 1\n    return -x\nys = []\nys.append(True)\nprint(f(1))"
    assert [edit.after.strip() for edit in mutants(source, given)] == [
        "def f(x, n=3):",
        "def f(x, n=1):",
        "return x",
        "ys.append(False)",
    ]
