"""Every construct of Python goes through everything that reads a student's code."""

import ast
import importlib
import sys
from itertools import islice

import pytest

from checks.edits import edits_of, repertoire
from checks.edits.code import Code, syntax_error
from courseware.examining import question_kinds
from courseware.examining.steps import Flow, steps_of
from courseware.mends import program, words
from courseware.mends.borrowing import borrowed
from courseware.mends.excerpts import changed_lines
from courseware.mends.mutants import mutants
from courseware.mends.tracing import Traced, with_notes
from courseware.model.pieces import is_blank
from courseware.model.statements import parses, statements
from courseware.similarity.passages import Handout, Passage
from courseware.submissions.locating import find_notebook
from courseware.submissions.rebuilding import rebuild
from courseware.submissions.restoring import restore
from demo import samples
from tests.examining.cohorts import marked_cohort
from tests.examining.grammar import programs
from tests.tiny import FULL, ROOT, Tiny, automatic, insert

pytestmark = [
    pytest.mark.xdist_group("grammar"),
    pytest.mark.filterwarnings("ignore::SyntaxWarning"),
]
PROGRAMS = list(programs("double"))
NOT_IN_CELLS = {"Interactive", "Expression", "FunctionType", "Suite", "TypeIgnore", "slice"}
NOT_IN_CELLS |= {"Index", "ExtSlice", "AugLoad", "AugStore", "Param", "Num", "Str", "Bytes"}
NOT_IN_CELLS |= {"NameConstant", "Ellipsis", "_ast_Ellipsis"}
AFTER_3_11 = {"TypeAlias", "TypeVar", "TypeVarTuple", "ParamSpec", "TemplateStr", "Interpolation"}


def test_the_programs_use_every_construct():
    trees = (ast.parse(s.text) for source in PROGRAMS for s in statements(source) if s.parses)
    used = {type(node).__name__ for tree in trees for node in ast.walk(tree)}
    kinds = (
        kind for family in ast.AST.__subclasses__() for kind in family.__subclasses__() or [family]
    )
    pythons_own = {kind.__name__ for kind in kinds if hasattr(ast, kind.__name__)}
    assert pythons_own - used <= NOT_IN_CELLS | AFTER_3_11


def test_repair_keeps_each_answer_and_marking_can_plan_it(built):
    tiny = Tiny(built)
    coursework = tiny.coursework
    for source in PROGRAMS:
        notebook = insert(samples.notebook(coursework, {"double": source}), "why", source)
        found, _ = find_notebook({"tiny.ipynb": samples.encode(notebook)}, coursework, [])
        pieces, _ = rebuild(coursework, found.pieces)
        steps = steps_of(coursework, pieces)
        flow, step = Flow(steps), next(step for step in steps if step.exercise)
        assert step.pieces[0].source == source and not is_blank(step.pieces[0])
        assert flow.needs(step) == [] and all(p.source == source for p in flow.sequel(step))
        assert source in [p.source for p in restore(list(coursework.cells), found.pieces).pieces]


def test_edits_change_the_code_and_say_what_they_changed():
    for source in PROGRAMS:
        edits = islice(edits_of(source, "double", {"np", "helper"}), 300)
        for edit in [*edits, *mutants(source)]:
            assert len(set(changed_lines(source, edit.source))) == 2, source


def test_the_checks_can_explain_each_answer(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "source")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    rules, cells_run = map(importlib.import_module, ("checks.libraries", "checks.cells_run"))
    for source in PROGRAMS:
        assert not rules.hands_over(["double"], ["import scipy as unused", source], ())
        cells = cells_run.CellsRun({"In": ["", source]})
        assert cells.why_undefined("double", ()) and cells.why_not_implemented("double")
        assert not cells.has_changed(["double"], since=2)
        assert cells.has_return("double") <= ("double" in cells.definitions())


def test_the_search_for_copies_reads_each_answer(built):
    given = Handout(Tiny(built).coursework)
    for source in PROGRAMS:
        plain, noted = (list(given.traces(Passage(0, True, s))) for s in (source, f"{source}\n"))
        assert plain and len(plain) == len(noted), source


def test_any_expression_can_be_watched_for_a_question():
    for source in (statements(one)[0].text for one in PROGRAMS):
        for node in question_kinds._expressions(source) if parses(source) else ():
            watched = ast.parse(question_kinds._wrapped(source, node, "watch(({}))"))
            calls = [call for call in ast.walk(watched) if isinstance(call, ast.Call)]
            (call,) = [call for call in calls if getattr(call.func, "id", "") == "watch"]
            assert ast.dump(call.args[0]) == ast.dump(node), source


def notebooks(tiny):
    misspelt = {
        "named": "def µ(x):\n    return 2 * x",
        "helper": "def µ(x):\n    return 2 + x\ndef double(x):\n    return µ(x)",
        "lambda": "def double(x):\n    return sorted([x], key=lambda v: v)[0] + 2",
    }
    everything = tiny.notebook()
    for source in islice((source for source in PROGRAMS if "while" not in source), 0, None, 2):
        insert(everything, "scheme_why", source.replace("def double", "def own"))
    return {k: tiny.notebook(double=v) for k, v in misspelt.items()} | {"everything": everything}


results = marked_cohort(notebooks, "c.Examiner.slip_share = 0.5")


@pytest.mark.slow
def test_marking_meets_no_fault_of_ours(results):
    for result in results.values():
        assert "Traceback" not in str(result.record)
        assert automatic(result) | {"double": 3} == FULL
    assert automatic(results["everything"]) == FULL and automatic(results["named"])["double"] > 0


def test_the_search_for_a_mend_can_edit_borrow_from_and_size_anything():
    asked = program.Asked(frozenset(["double"]), frozenset())
    gathered = (program.joined(program.gathered([s], [], ())) for s in programs("double"))
    starts = [start for text in gathered for start in program.starts(text, asked, ())[:1]]
    codes = [Code(start.source, {"np"}) for start in starts]
    traced = [Traced(code, {}) for code in codes if "double" in code.functions]
    assert len(traced) > 90
    for own, right in zip(traced, reversed(traced)):
        assert not syntax_error(with_notes(own.code)), own.code.source
        assert all(words.words(own.code.tree))
        suspects = own.suspects()
        made = [*repertoire.changes(own.code, suspects, ()), *borrowed(own, suspects, [right])]
        assert all(start <= end for _, change in made for start, end, _ in change)
