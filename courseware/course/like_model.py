"""Write out each cell that uses `checks.like_model` as an ordinary test, from the model answers.

An example's result goes into the cell. Its variations, and a variable's value, go between the
delimiters of hidden tests. So nothing after this step needs to know of `like_model`.
"""

import ast
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile

from nbformat import NotebookNode
from nbgrader import utils
from traitlets.config import Config

from checks import from_model, leeway
from checks.structures import difference
from courseware import model_run
from courseware.course.delimiters import Delimiters
from courseware.errors import CourseError
from courseware.model.coursework import digest, digest_data
from courseware.model_run import Example, ModelCell, ModelJob
from courseware.settings import Examiner

USE = re.compile(r"(?m)^[^#\n]*\blike_model\(")
OPTIONS = ("within", "any_order", "fixed")  # the build deals with these; `when` goes on to the call
NOT_RUN = {"illustration", "skip-execution"}
FEWEST_CASES = 4  # for one function, with its examples
TOO_FEW = (
    "has too few cases for {}, or they all give one result. Add another example, with a wider "
    'range of values, no ties and another result. Or hold an argument with fixed="NAME".'
)


@dataclass(frozen=True, eq=False)
class Site:
    """One `like_model(...)` in a cell's text. A loop may reach it several times."""

    cell: NotebookNode
    call: ast.Call
    is_hidden: bool

    @property
    def subject(self) -> str:
        return ast.unparse(self.call.args[0])


def write_out(
    notebook: NotebookNode,
    shown: str,
    support_files: dict[str, bytes],
    config: Config,
    known: dict[str, list[str]],
) -> dict[str, list[str]]:
    """Rewrite the cells. Return their text by what made it, to be `known` while nothing changes."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    tests = [cell for cell in code if USE.search(cell.source)]
    if not tests:
        return {}
    data = {path: support_files[path] for path in support_files if not path.startswith("checks/")}
    texts = [(_id_of(cell), cell.source, _is_run(cell)) for cell in code]
    key = digest(["like_model", texts, digest_data(data)])
    written = known.get(key) or Writer(shown, config, code, tests).write(data)
    for cell, source in zip(tests, written):
        cell.source = source
        cell.metadata.setdefault("jupyter", {})["source_hidden"] = True
    return {key: written}


class Writer:
    def __init__(
        self, shown: str, config: Config, code: list[NotebookNode], tests: list[NotebookNode]
    ) -> None:
        self._shown, self._tests, self._delimiters = shown, tests, Delimiters(config)
        self._seconds = Examiner(config=config).cell_seconds
        last = next(n for n, cell in enumerate(code) if cell is tests[-1])
        self._code = [cell for cell in code[: last + 1] if _is_run(cell)]
        self._sites = [site for cell in tests for site in self._sites_in(cell)]

    def write(self, data: dict[str, bytes]) -> list[str]:
        cells = [self._recording(cell) for cell in self._code]
        with ThreadPoolExecutor() as pool:  # the second run shows what is random
            second = pool.submit(model_run.run, ModelJob(cells, self._seconds), data, hash_seed=1)
            found = model_run.run(ModelJob(cells, self._seconds, varies=True), data)
        if problems := self._problems(found, second.result().examples):
            raise CourseError("\n".join(dict.fromkeys(problems)))
        reads_files = bool(found.opened_by_hidden_tests)
        return [self._test(cell, found.examples, reads_files) for cell in self._tests]

    def _sites_in(self, cell: NotebookNode) -> list[Site]:
        if not utils.is_grade(cell) or utils.is_solution(cell) or not _is_run(cell):
            raise CourseError(self._at(cell, "belongs in a cell of the type Autograded tests."))
        try:
            nodes = list(ast.walk(ast.parse(cell.source)))
        except SyntaxError as error:
            raise CourseError(self._at(cell, f"needs plain Python: {error.msg}.")) from None
        calls = [n for n in nodes if isinstance(n, ast.Call) and _is_like_model(n)]
        lone = [node.value for node in nodes if isinstance(node, ast.Expr)]
        inner = [n for node in nodes if isinstance(node, ast.FunctionDef) for n in ast.walk(node)]
        for call in calls:
            if call not in lone or call in inner or not call.args:
                fault = "must have a line to itself, outside any function, and something to check."
                raise CourseError(self._at(cell, fault))
            if any(keyword.arg == "name" for keyword in call.keywords):
                raise CourseError(self._at(cell, "cannot pass name=. Pass it by position."))
        hidden = self._delimiters.hidden_lines(cell.source)
        calls.sort(key=lambda call: (call.lineno, call.col_offset))
        return [Site(cell, call, call.lineno in hidden) for call in calls]

    def _recording(self, cell: NotebookNode) -> ModelCell:
        changes = {}
        for number, site in enumerate(self._sites):
            if site.cell is cell:
                given = map(ast.unparse, [*site.call.args, *site.call.keywords])
                changes[site.call] = f"{model_run.RECORD}({number}, {', '.join(given)})"
        source = _replaced(cell.source, changes)
        return ModelCell(source, self._delimiters.hidden_lines(source))

    def _problems(self, found: model_run.ModelResults, repeated: list[Example]) -> list[str]:
        if len(found.examples) != len(repeated):
            return [self._at(self._tests[0], from_model.RANDOM)]
        problems = []
        for example, again in zip(found.examples, repeated):
            problem = example.problem or again.problem
            if problem or not _agree(example, again):
                problems.append(
                    self._at(self._sites[example.site].cell, problem or from_model.RANDOM)
                )
        reached = {example.site for example in found.examples}
        for number, site in enumerate(self._sites):
            if number not in reached:
                problems.append(self._at(site.cell, "is not reached with the model answers."))
        if problems:
            problems += [
                f"In {self._shown}, cell {_id_of(self._code[index]) or index + 1} raises {error}"
                for index, error in found.errors.items()
            ]
        by_function: dict[str, list[Example]] = {}
        for example in found.examples:
            if example.may_vary and not example.problem:
                by_function.setdefault(self._sites[example.site].subject, []).append(example)
        for name, examples in by_function.items():
            results = [example.result for example in examples]
            results += [case.result for example in examples for case in example.cases]
            if len(results) < FEWEST_CASES or len(set(results)) < 2:
                problems.append(self._at(self._sites[examples[0].site].cell, TOO_FEW.format(name)))
        return problems

    def _test(self, cell: NotebookNode, found: list[Example], reads_files: bool) -> str:
        examples = [example for example in found if self._sites[example.site].cell is cell]
        calls = [example for example in examples if not example.variable]
        changes, hidden, last = {}, list[str](), list[str]()
        for number in dict.fromkeys(example.site for example in examples):
            site, own = self._sites[number], [one for one in examples if one.site == number]
            if not own[0].variable:
                numbered = {n: one for n, one in enumerate(calls, start=1) if one.site == number}
                lines, secret = [_call_of(site, numbered)], _variations_of(numbered)
            elif site.is_hidden:
                lines, secret = [*map(_form_of, own), *map(_value_of, own)], []
            else:  # a table's shape comes last, so that marking first names the column or row
                lines = [_form_of(one) for one in own if not one.is_table]
                last += [_form_of(one) for one in own if one.is_table]
                secret = [*map(_value_of, own)]
            if site.is_hidden and reads_files:
                lines, secret = ["_check.withheld = True", *lines, "_check.withheld = False"], []
            if site.is_hidden:
                lines.insert(0, "_check.hide()")
            changes[site.call] = "; ".join(lines) or "pass"
            hidden += secret
        if hidden:
            begin, end = self._delimiters.of_hidden_tests
            hidden = [f"### {begin}", "_check.hide()", *hidden, f"### {end}"]
        subject = examples[0].variable or self._sites[examples[0].site].subject
        lines = _replaced(cell.source, changes).strip("\n").split("\n")
        return self._as_criterion(cell, subject, [*lines, *hidden, *last])

    def _as_criterion(self, cell: NotebookNode, subject: str, lines: list[str]) -> str:
        comment = list(takewhile(lambda t: t[:1] == "#" and not self._delimiters.are_in(t), lines))
        body = ["_model = checks.Examples(_check)", *lines[len(comment) :]]
        named = re.fullmatch(r"test_\w+-(.+)", _id_of(cell))
        criterion = named[1].replace("-", " ") if named else "values"
        return "\n".join(
            [
                *(comment or [f"# Check {subject}"]),  # all that shows of a folded cell
                "import checks\n\n",
                f"@checks.criterion({subject!r}, {criterion!r}, typical=True)",
                "def _test(_check):",
                _indented("\n".join(line for line in body if line != "pass")),
            ]
        )

    def _at(self, cell: NotebookNode, problem: str) -> str:
        where = f", cell {_id_of(cell)}" if _id_of(cell) else ""
        return f"In {self._shown}{where}, like_model {problem}"


def _call_of(site: Site, examples: dict[int, Example]) -> str:
    first = next(iter(examples.values()))

    def argument(key: int | str | None, node: ast.expr) -> str:
        text = ast.unparse(node)
        is_starred = any(isinstance(one, ast.Starred) for one in site.call.args)
        is_shown_as = key in first.unprintable and not is_starred
        return f"_model.shown_as({text!r}, {text})" if is_shown_as else text

    given = [site.subject, *(argument(n, node) for n, node in enumerate(site.call.args[1:]))]
    for keyword in site.call.keywords:
        if keyword.arg not in OPTIONS:
            start = f"{keyword.arg}=" if keyword.arg else "**"
            given.append(start + argument(keyword.arg, keyword.value))
    results = ", ".join(f"{number}: {_value(one.result)}" for number, one in examples.items())
    expected = f"{{{results}}}[len(_model.calls)]" if len(examples) > 1 else _value(first.result)
    return f"_model.call({', '.join(given)}, name={site.subject!r}){_equals(expected, first)}"


def _variations_of(examples: dict[int, Example]) -> list[str]:
    return [
        f"_model.again({number}, {case.changes!r}){_equals(_value(case.result), example)}"
        for number, example in examples.items()
        for case in example.cases
    ]


def _form_of(example: Example) -> str:
    method = "has_plots" if example.is_plot else "has_form"
    return f"_model.{method}({example.variable!r}, {example.variable}, {example.form})"


def _value_of(example: Example) -> str:
    named, expected = f"{example.variable!r}, {example.variable}", _value(example.result)
    if example.is_plot:
        return f"_model.draws({named}, {expected})"
    return f"_check.value({named}){_equals(expected, example)}"


def _equals(expected: str, example: Example) -> str:
    options = [f"{name}={value!r}" for name, value in example.options.items()]
    if example.has_nan:
        options.append("equal_nan=True")
    return f".equals({', '.join([expected, *options])})"


def _value(code: str) -> str:
    """Code for a value. Any but a number is text, which is made once and needs no names."""
    return code if re.fullmatch(r"[-\d.e]+|True|False", code) else f"_model.value({code!r})"


def _agree(example: Example, again: Example) -> bool:
    got, want = from_model.value_of(again.result), from_model.value_of(example.result)
    return not difference(got, leeway.fitted(got, want, **example.options))


def _replaced(source: str, changes: dict[ast.Call, str]) -> str:
    lines = source.encode().splitlines(keepends=True)  # a column counts bytes
    for call in sorted(changes, key=lambda call: (call.lineno, call.col_offset), reverse=True):
        first, last = call.lineno - 1, (call.end_lineno or call.lineno) - 1
        before, after = lines[first][: call.col_offset], lines[last][call.end_col_offset :]
        lines[first : last + 1] = [before + changes[call].encode() + after]
    return b"".join(lines).decode()


def _indented(source: str) -> str:
    """Indent code as a function's body, leaving the text of its strings as it was."""
    strings = [
        n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Constant | ast.JoinedStr)
    ]
    inside = {line for n in strings for line in range(n.lineno + 1, (n.end_lineno or 0) + 1)}
    lines = enumerate(source.split("\n"), start=1)
    return "\n".join(f"    {line}" if line and n not in inside else line for n, line in lines)


def _is_like_model(call: ast.Call) -> bool:
    return ast.unparse(call.func).rpartition(".")[2] == "like_model"


def _id_of(cell: NotebookNode) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def _is_run(cell: NotebookNode) -> bool:
    return NOT_RUN.isdisjoint(cell.metadata.get("tags", []))
