"""Call thousands of versions of a function in a copy of the kernel, and say briefly what each did.

Only digests come out. What the code prints, and the words of its errors, go nowhere.
"""

import contextlib
import io
import json
import math
import pickle
import resource
import sys
import zlib
from types import FrameType
from typing import Any

import numpy as np

from courseware.sandbox import budgets

FILE = "<cell edited>"
SPARE_MB = 24  # the inputs are tiny, so whatever needs more has run away
RUNAWAY_SECONDS = 0.3  # for work that no line counts, such as a tower of powers
STEPS = 1e4 / math.pi  # irrational, so that no round number lies where rounding could go either way
MAX_NUMBERS, SAMPLE = 200, 16
SPOIL = "__spoil__"
Call = tuple[str, bytes, int, bool]  # a name, its arguments, its lines, and whether to see inside


def warm_up(names: dict[str, Any]) -> None:
    """Have NumPy take its buffers now, and make unset memory the same on every machine."""
    np.ones((200, 200)) @ np.ones((200, 200))
    vars(np)["empty"] = lambda shape, dtype=float, **_: np.full(shape, 7, dtype)
    vars(np)["empty_like"] = lambda like, dtype=None, **_: np.full_like(like, 7, dtype)


def narrow(names: dict[str, Any], size_now: int) -> None:
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    with contextlib.suppress(ValueError):  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_AS, (size_now + SPARE_MB * 2**20, hard))


def screen(names: dict[str, Any], sources: list[str], calls: list[Call], lines: float) -> str:
    """Return JSON: for each source, until so many lines have run, what each call did."""
    rows = []
    with budgets.stopwatch() as restart:
        for source in sources:
            rows.append(_tried(names, source, calls, restart))
            if (lines := lines - sum(used for used, *_ in rows[-1])) <= 0:
                break
    return json.dumps(rows)


def _tried(names: dict[str, Any], source: str, calls: list[Call], restart: Any) -> list[Any]:
    scope = {**names, SPOIL: _spoilt}
    try:
        restart(RUNAWAY_SECONDS)
        exec(compile(source, FILE, "exec"), scope)
        restart(0)
    except BaseException as error:
        restart(0)
        return [[0, type(error).__name__, 0, [], {}, [], [], False] for _ in calls]
    return [_called(scope, *call, restart) for call in calls]


def _called(
    scope: dict[str, Any], name: str, pickled: bytes, lines: int, inside: bool, restart: Any
) -> list[Any]:
    arguments, keywords = pickle.loads(pickled)
    left, line, held, reached = lines, 0, dict[str, Any](), set[int]()
    given = {id(argument) for argument in arguments if not isinstance(argument, int)}

    def count(frame: FrameType, event: str, _: object) -> Any:
        nonlocal left, line
        if (left := left - 1) < 0:
            raise budgets.Spent
        if frame.f_code.co_filename == FILE:
            reached.add(frame.f_lineno)
            if event == "return" and frame.f_code.co_name == name:
                line = frame.f_lineno
                held.update(frame.f_locals if inside else {})
        return count

    def enter(frame: FrameType, *_: object) -> Any:
        return count if frame.f_code.co_filename.startswith(("<cell", "<model")) else None

    def note_overflow(*_: object) -> None:
        overflowed.add(sys._getframe(1).f_code.co_filename)

    sys.stdout = sys.stderr = printed = io.StringIO()
    error, views, sample, overflowed = "", [], [], set[str]()
    try:
        restart(RUNAWAY_SECONDS)
        sys.settrace(enter)
        try:
            with np.errstate(over="call", call=note_overflow):
                result = scope[name](*arguments, **keywords)
        except Exception as raised:
            if isinstance(raised, MemoryError | RecursionError):
                raise
            error = type(raised).__name__
        finally:
            sys.settrace(None)
        if not error:
            views = [*_views(result), _crc(printed.getvalue())]
            is_sequence = isinstance(result, tuple | list) and _numbers(result) is None
            parts = result[:8] if is_sequence else [result]
            sample = _rounded([x for part in parts for x in (_numbers(part) or [])[:SAMPLE]])
            held |= {f"result {n}": part for n, part in enumerate(parts) if inside and is_sequence}
        held |= {f"last of {key}": _last(value) for key, value in held.items() if key[0] == "_"}
        values = {key: digest(value) for key, value in held.items() if id(value) not in given}
        restart(0)
    except BaseException:
        restart(0)
        left = -1
    if left < 0:
        return [lines, "Spent", 0, [], {}, [], [], False]
    seen_inside = values, sorted(reached) if inside else []
    return [lines - left, error, line, views, *seen_inside, sample, FILE in overflowed]


def digest(value: Any, depth: int = 0) -> int:
    """Of its numbers, to about four figures. One that could match by chance is negative."""
    if value is None or isinstance(value, str):
        return -1 - _crc(repr(value)[:200])
    if (numbers := _numbers(value)) is not None:
        return _digest_of(numbers)
    if isinstance(value, list | tuple | np.ndarray) and depth < 4:
        return 1 + _crc(str([digest(item, depth + 1) for item in value[:50]]))
    if isinstance(value, dict | set | frozenset) and depth < 4:
        items = value.items() if isinstance(value, dict) else value
        return 1 + _crc(str(sorted(digest(item, depth + 1) for item in items)))
    return -1 - _crc(type(value).__name__)


def _digest_of(numbers: list[float]) -> int:
    found = zlib.crc32(str(_rounded(numbers)).encode())
    is_plain = len(numbers) <= 2 and not any(x % 1 for x in numbers)
    return (1 + found) * (-1 if is_plain else 1)


def _rounded(numbers: list[float]) -> list[int]:
    return [round(math.asinh(x) * STEPS) if abs(x) < 1e300 else 10**7 for x in numbers]


def _last(value: Any) -> Any:
    """What a loop over the rows would be left holding."""
    return value[-1] if isinstance(value, np.ndarray) and value.ndim and len(value) else None


def _views(result: Any) -> list[int]:
    """Its values; its shape; its values but for their order, sign and scale; its type."""
    numbers, kind = _numbers(result), _crc(type(result).__name__)
    if numbers is None:
        parts = result[:50] if isinstance(result, tuple | list) else []
        counts = [len(_numbers(part) or ()) for part in parts]
        return [whole := digest(result), _crc(str(counts)), whole, kind]
    shape = () if isinstance(result, int | float) else np.shape(result)
    sizes = sorted(abs(x) for x in numbers)
    scale = sizes[-1] if len(sizes) > 2 and sizes[-1] else 1
    return [_digest_of(numbers), hash(shape), _digest_of([x / scale for x in sizes]), kind]


def _numbers(value: Any) -> list[float] | None:
    """Plain Python is quicker than NumPy for so few."""
    if isinstance(value, int | float):
        return [value]
    if isinstance(value, list | tuple | range) or hasattr(value, "__array__"):
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            if (array := np.asarray(value)).dtype.kind in "biuf":
                return array.ravel()[:MAX_NUMBERS].tolist()
    return None


def _spoilt(value: Any) -> Any:
    """Another value of the same sort, to find out whether this one matters."""
    if isinstance(value, bool | np.bool_) or getattr(value, "dtype", None) == np.dtype(bool):
        return np.logical_not(value)
    if isinstance(value, int | float | np.number | np.ndarray):
        return 4 - 2 * value
    return value[1:] if isinstance(value, list | tuple | str) and value else None


def _crc(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
