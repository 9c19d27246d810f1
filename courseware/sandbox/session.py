"""One run through a student's notebook: its cells go into the kernel, and tests are run on it."""

import marshal
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from courseware.model.statements import AWAITING, Statement, statements
from courseware.sandbox import codec
from courseware.sandbox.channel import Reply
from courseware.sandbox.connection import FILES_SECONDS, GRACE, Connection
from courseware.sandbox.displays import MAX_PICTURES
from courseware.sandbox.outside_tests import Request
from courseware.sandbox.running_tests import Ending, Snippet
from courseware.sandbox.student_errors import Described, Sign, StudentError, raised_again
from courseware.sandbox.watchdog import OutOfTime, Stopped

COSTLY_SECONDS = 0.3


@dataclass
class Output:
    text: str = ""
    pictures: list[str] = field(default_factory=list)
    errors: list[StudentError] = field(default_factory=list)
    rich: list[tuple[str, str]] = field(default_factory=list)  # a MIME type, and its text


class Relayed(NamedTuple):
    """What came of passing a test's requests on to the kernel."""

    facts: Any  # what it reported, if it came to its end
    stop: Stopped | None
    was_in_a_call: bool  # whether the stop came in a call of the student's code


class Session:
    def __init__(self, connection: Connection, calm: bool = False, whole: bool = False) -> None:
        """Start afresh.

        With `calm`, no cell's settings for warnings and floating-point errors outlast it.

        With `whole`, cells run as in nbgrader: each ends at its first error, and has one limit.
        """
        connection.reset()
        self.connection, self._limits = connection, connection.limits
        self._calm, self.is_whole = calm, whole
        self.call_seconds = self._limits.cell_seconds if whole else self._limits.call_seconds
        self.inputs: list[str] = []  # like IPython's `In`
        self.errors: dict[Statement, StudentError] = {}  # as each last ran
        self.costly: set[Statement] = set()
        self.rebound: dict[Statement, frozenset[str]] = {}
        self.cell_signs: frozenset[Sign] = frozenset()
        self.call_signs: set[Sign] = set()
        self.call_errors: list[StudentError] = []  # of the last test's calls
        self.has_model = False
        self._has_been_called = False
        self._counts_work = False
        self._texts: dict[str, str] = {}

    def define(self, sources: Iterable[str], but: Collection[str] = ()) -> None:
        """Run the definitions first, since students often use one above the cell that holds it."""
        for source in sources:
            for statement in statements(source):
                if statement.is_definition and statement.binds.isdisjoint(but):
                    self._run(statement, Output(), self._limits.call_seconds)

    def run(
        self,
        source: str,
        skipping: Collection[Statement] = (),
        turn_of: Callable[[Statement], float | None] = lambda statement: 0,
        on_cut: Callable[[Statement, Any], None] = lambda statement, functions: None,
    ) -> Output:
        """Run a cell. Unless it is run whole, an error ends only the statement that it is in.

        A statement's turn is its seconds before it is cut short: 0 for all, None for none.
        """
        output, started, limits = Output(), self.connection.seconds, self._limits
        todo = [s for s in statements(source) if not s.is_stub and s not in skipping]
        if self.is_whole:
            if any(s in skipping for s in statements(source)):
                source = "\n".join(statement.text for statement in todo)
            self._run_whole(source, output)
            if self.connection.seconds - started > COSTLY_SECONDS:
                self.costly.update(todo)
            todo = []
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
        filename = self._name(statement.text)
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

    def _run_whole(self, source: str, output: Output) -> None:
        """Run a cell at once.

        At its limit it is cut short, so later cells find what it had done.
        """
        seconds, found = self._limits.cell_seconds, statements(source)
        message = ("run", source, self._name(source.lstrip()), True, seconds, True)
        reply = self._collect(message, output, seconds, -GRACE)
        if not reply:  # the kernel was lost, and the next one repeats every cell but this
            for statement in (s for s in found if s.is_definition or s.only_declares):
                self._run(statement, Output(), seconds)
        elif isinstance(reply.value, list):
            output.errors.append(_stopped(OutOfTime.after(seconds)))
        self.cell_signs |= reply.signs if reply else set()
        for statement in found:
            self.errors.pop(statement, None)
            has_run = reply and statement.binds and statement.binds <= reply.rebound
            if output.errors and not has_run:
                self.errors[statement] = output.errors[0]

    def _name(self, text: str) -> str:
        self._texts[filename := f"<cell {len(self._texts)}>"] = text
        self.inputs.append(text)
        return filename

    def _collect(
        self, message: tuple[Any, ...], output: Output, limit: float, spent: float = 0
    ) -> Reply | None:
        try:
            reply = self.connection.request(message, limit, spent, remember=True)
        except Stopped as stop:
            output.errors.append(_stopped(stop))
            return None
        output.text = (output.text + reply.printed)[: self._limits.output_characters + 1]
        output.pictures = (output.pictures + reply.pictures)[:MAX_PICTURES]
        output.rich = (output.rich + reply.rich)[:MAX_PICTURES]
        if reply.error:
            output.errors.append(self._error(reply.error))
        return reply

    def wipe_traces(self) -> None:
        """Start again without the tests' calls, which may have left a hidden case in a file."""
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
        return self.connection.request(message, self.call_seconds).value

    def tell(self, *message: Any) -> None:
        self._collect(message, Output(), self._limits.call_seconds)

    def read(self, names: Collection[str]) -> dict[str, Any]:
        """Return a copy of each variable that exists. What is not plain data is `Opaque`."""
        payload = self.connection.request(("read", list(names)), self.call_seconds).payload
        found = {}
        for name, line in zip(names, payload.split(b"\n")):
            with suppress(codec.CodecError):
                references: list[Any] = []
                value = codec.decode(line, references.append)
                found[name] = codec.Opaque() if references else value
        return found

    def made(self) -> dict[str, bytes]:
        """The files that the cells so far have written."""
        with suppress(Stopped, AttributeError):
            found = self.connection.request(("files", "made"), FILES_SECONDS).value.items()
            return {path: data for path, data in found if (type(path), type(data)) == (str, bytes)}
        return {}

    def test_inside(
        self, code: Snippet, repeats: list[Snippet], seconds: float, remember: bool = False
    ) -> Ending:
        self._has_been_called |= not remember
        self.call_errors = []
        try:
            message = ("test", code, repeats, seconds)
            reply = self.connection.request(message, seconds, -GRACE, remember)
        except Stopped as stop:
            return Ending(stopped=str(stop), is_out_of_time=isinstance(stop, OutOfTime))
        ending = Ending.parsed(reply.value)
        if not any(ending.student_line in text for text in self._texts.values()):
            ending.student_line = ""  # it could be a line of the test
        self.call_signs |= reply.signs
        if ending.is_out_of_time:
            ending.stopped = str(OutOfTime.after(seconds))
        elif ending.is_students:
            self.call_errors.append(raised_again(Described(ending.error, ending.message)))
            self.call_errors[0].student_line = ending.student_line
        return ending

    def test_outside(self, request: Request) -> Ending:
        facts, stop, was_in_a_call = self.converse(request)
        ending = Ending.parsed(facts)
        if not stop:
            return ending
        timing = {"is_out_of_time": isinstance(stop, OutOfTime), "stopped_in_a_call": was_in_a_call}
        return replace(ending, stopped=str(stop), **timing)  # type: ignore[arg-type]

    def converse(self, request: Request) -> Relayed:
        """Pass a test's requests on to the kernel until it ends. No `except` can hide a stop."""
        connection, outside, limit = (
            self.connection,
            self.connection.outside,
            self._limits.cell_seconds,
        )
        started, self.call_errors = connection.seconds + outside.seconds, []
        message: Any = request
        stop, was_in_a_call = None, False
        try:
            while True:
                spent = connection.seconds + outside.seconds - started
                asked = outside.exchange(message, spent)
                match asked.value:
                    case "ended", facts:
                        return Relayed(facts, stop, was_in_a_call)
                if spent > limit:
                    raise OutOfTime(f"The test was stopped after {limit:g} seconds of calls.")
                try:
                    message = self._pass_on(asked)
                except Stopped as error:
                    if stop:
                        raise
                    message, stop, was_in_a_call = (None, ""), error, True
        except Stopped as error:
            outside.stop()
            return Relayed(None, stop or error, was_in_a_call)
        except BaseException:
            outside.stop()
            raise

    def _pass_on(self, asked: Reply) -> tuple[Reply, str]:
        seconds, self._has_been_called = self.call_seconds, True
        if asked.value[0] == "use":
            _, number, operation, size = asked.value
            # Enough for plain loops over every pair of rows. Counting slows the code down.
            lines = min(30_000 + 40 * size**2, 20_000_000) if self._counts_work else 0
            message: Any = ("use", number, operation, asked.payload, lines)
            seconds *= 4 if lines else 1
        else:
            _, names = asked.value
            message = ("read", names)
        reply = self.connection.request(message, seconds)
        self.call_signs |= reply.signs
        if not reply.error:
            return reply, ""
        error = self._error(reply.error)
        if reply.error.file or message[2:3] == ("__call__",):  # not a probe, as by `hasattr`
            self.call_errors = [*self.call_errors[-20:], error]
        return reply, error.student_line

    def run_model(self, source: str) -> None:
        """Run a cell apart from the student's names. It goes as bytecode, so cannot be quoted."""
        found = (statement.text for statement in statements(source) if statement.parses)
        code = [compile(text, "<model>", "exec", AWAITING, optimize=2) for text in found]
        self.has_model = True
        self.tell("calm")
        self._collect(("run_model", marshal.dumps(code)), Output(), self._limits.cell_seconds)

    def _error(self, described: Described) -> StudentError:
        error, number = raised_again(described), described.line
        # The line comes from our copy of the cell, so the kernel cannot slip hidden inputs into it.
        lines = self._texts.get(described.file, "").split("\n")
        error.student_line = lines[number - 1].strip()[:200] if 0 < number <= len(lines) else ""
        return error


def _stopped(stop: Stopped) -> StudentError:
    error = raised_again(Described("RuntimeError", str(stop)))
    error.stop = stop
    return error
