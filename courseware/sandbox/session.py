"""One run through a student's notebook: its cells go into the kernel, and proxies come out."""

import builtins
import marshal
from collections.abc import Collection, Iterable
from typing import Any, NoReturn

import cloudpickle
import numpy as np

from courseware.errors import MarkerFault
from courseware.examining.findings import Output, StudentError
from courseware.model.statements import Statement, statements
from courseware.sandbox.codec import Opaque
from courseware.sandbox.connection import Connection, Reply
from courseware.sandbox.kernel import MAX_PICTURES
from courseware.sandbox.watchdog import Stopped


class Session:
    def __init__(self, connection: Connection) -> None:
        connection.reset()
        self.connection, self._limits = connection, connection.limits
        self.inputs: list[str] = []  # like IPython's `In`
        self.stuck: set[Statement] = set()
        self._texts: dict[str, str] = {}

    def define(self, sources: Iterable[str]) -> None:
        """Run the definitions first, since students often use one above the cell that holds it."""
        for source in sources:
            for statement in statements(source):
                if statement.is_definition:
                    self._run(statement, Output(), self._limits.call_seconds)

    def run(self, source: str, skipping: Collection[Statement] = ()) -> Output:
        """Run a cell. An error or a crash ends only the statement that it is in."""
        output, started, limits = Output(), self.connection.seconds, self._limits
        todo = [s for s in statements(source) if not s.is_stub and s not in skipping]
        for statement in todo:
            spent = self.connection.seconds - started
            if spent < limits.cell_seconds - limits.call_seconds:
                self._run(statement, output, limits.cell_seconds, spent, statement is todo[-1])
            else:
                self._run(statement, output, limits.call_seconds)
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
    ) -> None:
        filename = f"<cell {len(self._texts)}>"
        self._texts[filename] = statement.text
        self.inputs.append(statement.text)
        if not self._collect(("run", statement.text, filename, last), output, limit, spent):
            self.stuck.add(statement)

    def _collect(
        self, message: tuple[Any, ...], output: Output, limit: float, spent: float = 0
    ) -> bool:
        try:
            reply = self.connection.request(message, limit, spent, remember=True)
        except Stopped as stop:
            output.errors.append(_mirror("RuntimeError", str(stop)))
            return False
        output.text = (output.text + reply.printed)[: self._limits.output_characters + 1]
        output.pictures = (output.pictures + reply.pictures)[:MAX_PICTURES]
        output.errors += [self._error(reply)] if reply.error else []
        return True

    def read(self, names: Iterable[str]) -> dict[str, Any]:
        """Return a copy of each variable that exists, and a proxy for each function."""
        found: dict[str, Any] = {}
        for name in sorted(names):
            match self.connection.request(("read", name), self._limits.call_seconds).value:
                case (str("missing"), _):
                    pass
                case (str("function"), _):
                    found[name] = Proxy(self, name)
                case (str("data"), value):
                    found[name] = value
                case _:
                    found[name] = Opaque("a value that is too large")
        return found

    def call(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        message = ("call", name, cloudpickle.dumps((arguments, keywords)))
        reply = self.connection.request(message, self._limits.call_seconds)
        print(reply.printed, end="")
        match reply.value:
            case (value, list(after)) if not reply.error:
                for argument, state in zip([*arguments, *keywords.values()], after):
                    _copy_state(state, argument)
                return value
        raise self._error(reply)

    def disable(self, name: str) -> None:
        """Make a function that hung fail at once, so that each later exercise does not wait too."""
        self._collect(("disable", name), Output(), self._limits.call_seconds)

    def run_model(self, source: str) -> None:
        """Run a cell apart from the student's names. It goes as bytecode, so cannot be quoted."""
        python = "\n".join(statement.text for statement in statements(source))
        try:
            code = compile(python, "<model>", "exec", optimize=2)
        except SyntaxError as error:
            raise MarkerFault(f"A model answer does not compile: {error}") from None
        self._collect(("run_model", marshal.dumps(code)), Output(), self._limits.cell_seconds)

    def use_model(self, names: Iterable[str], pin: bool) -> None:
        """Bind names to the model's values. Pinned ones outlast the student's redefinitions."""
        self._collect(("use_model", sorted(names), pin), Output(), self._limits.call_seconds)

    def _error(self, reply: Reply) -> StudentError:
        kind, message, filename, number = reply.error or ("RuntimeError", "no result", "", 0)
        error = _mirror(kind, message[:1000])
        # The line comes from our copy of the cell, so the kernel cannot slip hidden inputs into it.
        lines = self._texts.get(filename, "").split("\n")
        error.student_line = lines[number - 1].strip()[:200] if 0 < number <= len(lines) else ""
        return error


class Proxy:
    def __init__(self, session: Session, name: str) -> None:
        self._session, self.__name__ = session, name

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._session.call(self.__name__, arguments, keywords)

    def __reduce__(self) -> NoReturn:
        raise MarkerFault("A test passed a student's function, or a lambda that uses one, back in.")


def _mirror(kind: str, message: str) -> StudentError:
    builtin = getattr(builtins, kind, None)
    if not (isinstance(builtin, type) and issubclass(builtin, BaseException)):
        kind, builtin = "RuntimeError", RuntimeError
    # Types that steer loops or need special arguments are mirrored in name only.
    special = (
        StopIteration,
        StopAsyncIteration,
        UnicodeError,
        ExceptionGroup,
        SyntaxError,
        KeyError,
    )
    ordinary = issubclass(builtin, Exception) and not issubclass(builtin, special)
    error: StudentError = type(kind, (StudentError, builtin)[: 1 + ordinary], {})(message)
    return error


def _copy_state(state: Any, argument: Any) -> None:
    """Change an argument as the call changed its copy, so that the test can see it."""
    if isinstance(argument, np.ndarray) and isinstance(state, np.ndarray):
        if argument.dtype == object and argument.shape == state.shape:
            argument[...] = state
        elif argument.dtype == state.dtype and argument.tobytes() != state.tobytes():
            argument[...] = np.resize(state, argument.shape)
        if argument.shape != state.shape and argument.size == state.size:
            argument.resize(state.shape, refcheck=False)
    elif isinstance(argument, list) and isinstance(state, list):
        argument[:] = state
    elif isinstance(argument, dict) and isinstance(state, dict):
        argument.clear()
        argument.update(state)
    elif isinstance(argument, tuple) and isinstance(state, tuple):
        for item_state, item in zip(state, argument):
            _copy_state(item_state, item)
