"""One run through a student's notebook: its cells go into the kernel, and proxies come out."""

import marshal
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

import cloudpickle
import numpy as np

from courseware.errors import MachineFault, Unmarkable, is_the_machines
from courseware.model.statements import AWAITING, Statement, statements
from courseware.sandbox import tables
from courseware.sandbox.codec import Opaque
from courseware.sandbox.connection import Connection
from courseware.sandbox.kernel import MAX_PICTURES
from courseware.sandbox.line import Reply
from courseware.sandbox.mirrors import Sign, StudentError, copy_state, mirror
from courseware.sandbox.watchdog import OutOfTime, Stopped

COSTLY_SECONDS = 0.3


class Abandoned(BaseException):
    """Carries a fault through a test, where no `except Exception` can take it for a student's."""


@dataclass
class Output:
    text: str = ""
    pictures: list[str] = field(default_factory=list)
    errors: list[StudentError] = field(default_factory=list)


class Session:
    def __init__(self, connection: Connection, calm: bool = False) -> None:
        """With `calm`, no cell's settings for warnings and floating-point errors outlast it."""
        connection.reset()
        self.connection, self._limits, self._calm = connection, connection.limits, calm
        self.inputs: list[str] = []  # like IPython's `In`
        self.errors: dict[Statement, StudentError] = {}  # as each last ran
        self.costly: set[Statement] = set()
        self.rebound: dict[Statement, frozenset[str]] = {}
        self.cell_signs: frozenset[Sign] = frozenset()
        self.call_signs: set[Sign] = set()
        self.has_model = False
        self._has_been_called = False
        self.fault: Exception | None = None  # outlasts even a test's bare `except`
        self.uncrossed: set[str] = set()  # the types of what could not leave the kernel
        self.gave_table, self.keeps_labels = False, True
        self._counts_work = False
        self.deadline = float("inf")  # for a test's calls, in the connection's seconds
        self._texts: dict[str, str] = {}

    def define(self, sources: Iterable[str]) -> None:
        """Run the definitions first, since students often use one above the cell that holds it."""
        for source in sources:
            for statement in statements(source):
                if statement.is_definition:
                    self._run(statement, Output(), self._limits.call_seconds)

    def run(
        self,
        source: str,
        skipping: Collection[Statement] = (),
        turn_of: Callable[[Statement], float | None] = lambda statement: 0,
        on_cut: Callable[[Statement, Any], None] = lambda statement, functions: None,
    ) -> Output:
        """Run a cell. An error or a crash ends only the statement that it is in.

        A statement's turn is its seconds before it is cut short: 0 for all, None for none.
        """
        output, started, limits = Output(), self.connection.seconds, self._limits
        todo = [s for s in statements(source) if not s.is_stub and s not in skipping]
        for statement in todo:
            if (turn := turn_of(statement)) is None:
                continue
            limit, spent = limits.cell_seconds, self.connection.seconds - started
            if spent >= limits.cell_seconds - limits.call_seconds:
                limit, spent = limits.call_seconds, 0
            busy_in = self._run(statement, output, limit, spent, statement is todo[-1], turn)
            if isinstance(busy_in, list):
                on_cut(statement, busy_in)
        self._collect(("show",), output, limits.cell_seconds)
        self.connection.tidy()
        if len(output.text) > limits.output_characters:
            output.text = output.text[: limits.output_characters] + "\n[The output was cut here.]\n"
        return output

    def _run(
        self,
        statement: Statement,
        output: Output,
        limit: float,
        spent: float = 0,
        last: bool = False,
        turn: float = 0,
    ) -> Any:
        """Return None, unless its turn ran out."""
        filename = f"<cell {len(self._texts)}>"
        self._texts[filename] = statement.text
        self.inputs.append(statement.text)
        if self._calm:
            self._collect(("calm",), Output(), self._limits.call_seconds)
        started, errors = self.connection.seconds, len(output.errors)
        reply = self._collect(("run", statement.text, filename, last, turn), output, limit, spent)
        if not reply or self.connection.seconds - started > COSTLY_SECONDS:
            self.costly.add(statement)
        if reply:
            self.rebound[statement] = reply.rebound
            self.cell_signs |= reply.signs
        self.errors.pop(statement, None)
        if output.errors[errors:]:
            self.errors[statement] = output.errors[-1]
        if not (reply and turn):
            return None
        # A repeat must give the same state, however long it then takes.
        is_cut = isinstance(reply.value, list)
        self.connection.amend(None if is_cut else ("run", statement.text, filename, last))
        return reply.value

    def _collect(
        self, message: tuple[Any, ...], output: Output, limit: float, spent: float = 0
    ) -> Reply | None:
        try:
            reply = self.connection.request(message, limit, spent, remember=True)
        except Stopped as stop:
            output.errors.append(error := mirror("RuntimeError", str(stop)))
            error.stop = stop
            return None
        output.text = (output.text + reply.printed)[: self._limits.output_characters + 1]
        output.pictures = (output.pictures + reply.pictures)[:MAX_PICTURES]
        output.errors += [self._error(reply)] if reply.error else []
        return reply

    def wipe_traces(self) -> None:
        """A call may have left its hidden case in a file, so start again without the calls."""
        if self._has_been_called:
            self.connection.stop()
            self._has_been_called = False

    @contextmanager
    def counting_work(self) -> Iterator[None]:
        """Give each call a budget of lines, so that an endless loop is found out at once."""
        self._counts_work = True
        try:
            yield
        finally:
            self._counts_work = False

    def ask(self, *message: Any) -> Any:
        return self.connection.request(message, self._limits.call_seconds).value

    def tell(self, *message: Any) -> None:
        self._collect(message, Output(), self._limits.call_seconds)

    def read(self, names: Iterable[str]) -> dict[str, Any]:
        """Return a copy of each variable that exists, and a proxy for each function."""
        found: dict[str, Any] = {}
        for name in sorted(names):
            match self.ask("read", name):
                case (str("missing"), _):
                    pass
                case (str("function"), _):
                    found[name] = Proxy(self, name)
                case (str("data"), value):
                    found[name] = value
                    self.uncrossed.update(_opaque_kinds(value))
                case _:
                    found[name] = Opaque("a value that is too large")
        return found

    def call(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        given, limits = [*arguments, *keywords.values()], self._limits
        if self.connection.seconds > self.deadline:
            raise OutOfTime(f"The test was stopped after {limits.cell_seconds:g} seconds of calls.")
        # Enough for plain loops over every pair of rows. Counting slows the code down.
        lines = min(30_000 + 40 * size_of(given) ** 2, 20_000_000) if self._counts_work else 0
        self._has_been_called = True
        try:
            message = ("call", name, cloudpickle.dumps((arguments, keywords)), lines)
            reply = self.connection.request(message, limits.call_seconds * (4 if lines else 1))
        except (MachineFault, Unmarkable, OSError, MemoryError) as fault:
            self.fault = (
                MachineFault(f"A call failed: {fault}") if is_the_machines(fault) else fault
            )
            raise Abandoned from None
        print(reply.printed, end="")
        self.call_signs |= reply.signs
        match reply.value:
            case (value, list(after)) if not reply.error:
                for argument, state in zip(given, after):
                    copy_state(state, argument)
                self.uncrossed.update(_opaque_kinds(value))
                self.gave_table |= tables.holds_table(value)
                return value if self.keeps_labels else tables.without_labels(value)
        raise self._error(reply)

    def run_model(self, source: str) -> None:
        """Run a cell apart from the student's names. It goes as bytecode, so cannot be quoted."""
        python = "\n".join(statement.text for statement in statements(source))
        try:
            code = compile(python, "<model>", "exec", AWAITING, optimize=2)
        except SyntaxError as error:
            raise Unmarkable(f"A model answer does not compile: {error}") from None
        self.has_model = True
        self.tell("calm")
        self._collect(("run_model", marshal.dumps(code)), Output(), self._limits.cell_seconds)

    def _error(self, reply: Reply) -> StudentError:
        kind, message, filename, number = reply.error or ("RuntimeError", "no result", "", 0)
        error = mirror(kind, message[:1000])
        # The line comes from our copy of the cell, so the kernel cannot slip hidden inputs into it.
        lines = self._texts.get(filename, "").split("\n")
        error.student_line = lines[number - 1].strip()[:200] if 0 < number <= len(lines) else ""
        return error


class Proxy:
    def __init__(self, session: Session, name: str) -> None:
        self._session, self.__name__ = session, name
        self.last_error: StudentError | None = None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self._session.call(self.__name__, arguments, keywords)
        except StudentError as error:
            self.last_error = error
            raise

    def __reduce__(self) -> NoReturn:
        raise Unmarkable("A test passed a student's function, or a lambda that uses one, back in.")


def _opaque_kinds(value: Any) -> Iterator[str]:
    if isinstance(value, Opaque):
        yield value.kind
    elif tables.is_table(value):
        yield from _opaque_kinds(tables.objects_in(value))
    elif isinstance(value, list | tuple | dict | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _opaque_kinds(item)


def size_of(value: Any) -> int:
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.size
    if isinstance(value, list | tuple | np.ndarray):
        return sum(map(size_of, value.flat if isinstance(value, np.ndarray) else value))
    return min(abs(value), 200) if isinstance(value, int) else int(getattr(value, "size", 1))
