"""What a test reads of the cells above it, and where each name is to come from.

A name that an answer sets or changes is *live*: it comes from the student's kernel. Any other is
made again from the course's own cells, so that a student cannot swap it.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile

from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.exercises import read_by
from courseware.model.statements import (
    Statement,
    as_python,
    binds,
    free_names,
    statements,
)
from courseware.sandbox.running_tests import Snippet

SEEDING = re.compile(r"\b(seed|manual_seed|set_state|setstate)\(")
DRAWING = re.compile(r"\brandom\.(?!default_rng|RandomState|Random)\w+\(")
SETTING_UP = re.compile(r"sys\.path|os\.(chdir|environ)|set_(print)?options?\(|\.options\.")


@dataclass(frozen=True)
class Placed:
    """One statement of the course's, in its place."""

    number: int
    cell: Cell
    statement: Statement
    line: int  # how many stand above it in its cell
    is_hidden: bool

    @property
    def code(self) -> Snippet:
        one, is_test = self.statement, self.cell.role is Role.TEST
        only_assigns = not (is_test or one.only_declares or one.alters or one.binds & one.reads)
        return Snippet("\n" * self.line + one.text, self.cell.name if is_test else "", only_assigns)


@dataclass
class Reach:
    repeats: set[Placed] = field(default_factory=set)
    live: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)  # no statement above is seen to bind these
    # These are known only for a whole test.
    rebound: set[str] = field(default_factory=set)  # live names that its repeats go on to replace
    given: set[str] = field(default_factory=set)  # the names that it takes from given cells
    imported: set[str] = field(default_factory=set)  # and from the imports above it
    reads_withheld: bool = False
    follows_run: bool = False  # a given `%run` may have made its unknown names

    def add(self, other: "Reach") -> None:
        self.repeats |= other.repeats
        self.live |= other.live
        self.unknown |= other.unknown

    @property
    def in_order(self) -> list[Placed]:
        return sorted(self.repeats, key=lambda placed: placed.number)


def uses_checks(test: Cell) -> bool:
    return "checks.criterion(" in test.source


def is_rehearsed(coursework: Coursework, test: Cell) -> bool:
    """Whether its visible part runs in its place in the kernel, since later cells may need that."""
    if not coursework.is_conventional:
        return coursework.way == "ordinary" or not uses_checks(test)
    later = coursework.cells[coursework.cells.index(test) :]
    answers = (s for cell in later if cell.role is Role.ANSWER for s in statements(cell.source))
    return not uses_checks(test) and not binds(test.released).isdisjoint(free_names(answers))


@cache
def visible_lines(test: Cell) -> int:
    """How many of its lines come before anything hidden."""
    lines, released = (as_python(text).split("\n") for text in (test.source, test.released))
    are_same = (line == given for line, given in zip(lines, released))
    return len(list(takewhile(bool, are_same)))


@cache
def statements_in(cell: Cell) -> list[Placed]:
    found, line = [], 0
    for statement in statements(cell.source) if cell.cell_type == "code" else ():
        end = line + len(statement.text.rstrip().split("\n"))
        is_hidden = cell.role is Role.TEST and cell.source != cell.released
        found.append(Placed(0, cell, statement, line, is_hidden and end > visible_lines(cell)))
        line += statement.text.count("\n") + 1
    return found


@cache
def reach_of(coursework: Coursework, test: Cell, unlike: frozenset[str] = frozenset()) -> Reach:
    """What a test reads. `unlike` holds given names that are random, or are changed unseen."""
    cells = coursework.cells_of(coursework.notebook_of(test))
    names = _Names(coursework, cells[: cells.index(test)])
    reach, used = names.resolve(read_by(test), unlike)
    if not reach.live and (asked_for := names.imported_by_answers(used)):
        return reach_of(coursework, test, unlike | asked_for)  # the import is itself the answer
    reach.repeats |= names.always
    reach.rebound = reach.live - names.live - unlike
    reach.follows_run = names.has_met_run
    reach.imported, reach.given = names.modules & used - reach.live, names.given & used - reach.live
    texts = [test.source, *(placed.statement.text for placed in reach.repeats)]
    reach.reads_withheld = any(map(_withheld_pattern(coursework).search, texts))
    return reach


def reliances(test: Cell, reach: Reach) -> tuple[list[str], list[str]]:
    """The tests' own imports, and the names of the course's that it uses, such as `np.allclose`."""
    in_tests = [placed for placed in reach.in_order if placed.cell.role is Role.TEST]
    imports = [p.statement for p in in_tests + statements_in(test) if p.statement.is_import]
    found = [placed.statement for placed in [*reach.repeats, *statements_in(test)]]
    read = {name for statement in found for name in statement.reads} - reach.live
    imported = read & reach.imported.union(*(statement.binds for statement in imports))
    dotted = (name for statement in found for name in _dotted(statement.text))
    names = reach.given | imported | {name for name in dotted if name.split(".")[0] in imported}
    return [statement.text for statement in imports], sorted(names | read & vars(builtins).keys())


@cache
def _withheld_pattern(coursework: Coursework) -> re.Pattern[str]:
    """Matches the name of a withheld file, module, or folder that holds nothing else."""
    stems = {re.split(r"/|\.py$", path)[0] for path in coursework.withheld}
    stems |= {path.rpartition("/")[2] for path in coursework.withheld}
    stems -= {path.split("/")[0] for path in coursework.files}
    return re.compile(rf"(?:[\"'/]|import |from )(?:{'|'.join(map(re.escape, stems)) or '(?!)'})\b")


class _Names:
    """Where each name has come from, at the end of some cells."""

    def __init__(self, coursework: Coursework, cells: list[Cell]) -> None:
        self._origins: dict[str, Reach] = {}
        self._declared: dict[str, Statement] = {}  # functions and classes, which read names later
        self.live: set[str] = set()
        self.given: set[str] = set()
        self.modules: set[str] = set()  # and all else that is imported
        self.always: set[Placed] = set()  # what no name leads to, such as `import *`
        self._is_seeded = False  # since the last answer, which may have drawn any number of times
        self.has_met_run = False
        found = (
            placed
            for cell in cells
            if cell.role is not Role.ILLUSTRATION
            for placed in statements_in(cell)
        )
        for number, placed in enumerate(found):
            placed = Placed(number, placed.cell, placed.statement, placed.line, placed.is_hidden)
            if placed.statement.is_import:
                self._import(placed)
            elif placed.cell.role is Role.ANSWER:
                self._make_live(self._touched(placed.statement), placed.statement)
                self._is_seeded = False
            elif placed.cell.role is Role.GIVEN:
                self._given(placed)
            elif placed.cell.role is Role.TEST and not uses_checks(placed.cell):
                self._test(placed, is_rehearsed(coursework, placed.cell))

    def resolve(self, names: Iterable[str], unlike: Collection[str] = ()) -> tuple[Reach, set[str]]:
        """Where some names come from, and those names with all that their functions read."""
        reach, waiting = Reach(), list(used := set(names))
        for name in waiting:  # which grows
            if name not in self._origins:
                reach.unknown |= set() if hasattr(builtins, name) else {name}
            elif name in unlike:
                reach.live.add(name)
            else:
                reach.add(self._origins[name])
                if name in self._declared and name not in self.live:
                    waiting += self._declared[name].reads - used
                    used |= self._declared[name].reads
        return reach, used

    def imported_by_answers(self, names: set[str]) -> set[str]:
        origins = {name: self._origins[name].repeats for name in names & self.modules}
        return {n for n in origins if any(placed.cell.role is Role.ANSWER for placed in origins[n])}

    def _touched(self, statement: Statement) -> frozenset[str]:
        return statement.binds | statement.alters - self.modules

    def _set(self, names: Iterable[str], statement: Statement, origin: Reach | None) -> None:
        for name in names:
            self._origins[name] = origin or Reach(live={name})
            for kind in (self.live, self.given, self.modules):
                kind.discard(name)
            if name in statement.binds:
                self._declared.pop(name, None)
            if statement.declares_code:
                self._declared[name] = statement

    def _make_live(self, names: Collection[str], statement: Statement) -> None:
        self._set(names, statement, None)
        self.live.update(names)

    def _import(self, placed: Placed) -> None:
        """Note an import to repeat: even an answer's, or a replaced `np` would do the judging."""
        self._set(placed.statement.binds, placed.statement, Reach({placed}))
        self.modules |= placed.statement.binds
        if re.search(r"import\s*\*", placed.statement.text):
            self.always.add(placed)

    def _origin(self, placed: Placed) -> Reach:
        """The statement, and all that it needs."""
        names = placed.statement.needs
        if placed.statement.only_declares:
            # Its bases, decorators and defaults are still wanted at once.
            names = names & self._origins.keys()
        origin, _ = self.resolve(names)
        origin.repeats.add(placed)
        return origin

    def _given(self, placed: Placed) -> None:
        statement, origin = placed.statement, self._origin(placed)
        self.has_met_run |= "run_line_magic('run'" in statement.text
        self._is_seeded |= bool(SEEDING.search(statement.text))
        is_random = DRAWING.search(statement.text) and not self._is_seeded
        if (
            "get_ipython" in statement.reads
            or (origin.live or is_random)
            and not statement.only_declares
        ):
            return self._make_live(self._touched(statement), statement)
        if SETTING_UP.search(statement.text) and statement.alters & self.modules:
            self.always |= origin.repeats
        self._set(self._touched(statement), statement, origin)
        self.given |= self._touched(statement)
        if SEEDING.search(statement.text):
            self._extend(statement.alters & self.modules, origin)

    def _test(self, placed: Placed, is_rehearsed: bool) -> None:
        """Note a test's statement, which may change what it reads, as `stack.pop()` does."""
        statement, origin = placed.statement, self._origin(placed)
        is_in_the_kernel = is_rehearsed and not placed.is_hidden
        used = frozenset() if statement.only_declares else statement.needs
        used = used & self._origins.keys() - self.modules - self._declared.keys()
        used -= self.given - statement.alters
        if is_in_the_kernel:
            used -= self.live
        elif not placed.is_hidden:
            used -= self.live - statement.alters
        self._extend(used, origin)
        self.given -= used
        kept_live = statement.needs & self.live if is_in_the_kernel else set()
        self._set(statement.binds - kept_live, statement, origin)

    def _extend(self, names: Iterable[str], more: Reach) -> None:
        for name in names:
            origin = Reach()
            origin.add(self._origins[name])
            origin.add(more)
            self._origins[name] = origin


def _dotted(python: str) -> Iterator[str]:
    try:
        nodes = ast.walk(ast.parse(python))
    except SyntaxError:
        return
    for node in nodes:
        if isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", text := ast.unparse(node)):
            yield text
