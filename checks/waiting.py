"""Tell a student how long a slow cell will take, and how far a slow loop has got."""

from __future__ import annotations

import contextlib
import io
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from checks.calls import known_state
from checks.cells_run import is_at_home
from checks.saved import current_shell
from checks.time_limit import OutOfTime, within

T = TypeVar("T")

# In seconds.
ENOUGH_TO_TIME = 0.5
LONGEST_TRIAL = 10
WORTH_SHORTENING = 30
WORTH_SHOWING = 1


def estimate(
    what: str,
    run: Callable[[int], object],
    size: int,
    *,
    smallest: int = 1,
    quadratic: bool = False,
    advice: str = "",
) -> None:
    """Time `run` on small sizes, and say how long it will take on the full `size`.

    Its time grows in proportion to the size or, if `quadratic`, up to its square. The `advice` is
    given if the wait is long.
    """
    if not is_at_home(current_shell()):
        return
    try:
        seconds = _extrapolated(run, size, smallest, quadratic)
    except OutOfTime:
        print(f"{what} will take very long: even a small trial did not finish. {advice}".strip())
    except Exception as error:
        print(
            f"{what} cannot be timed until the exercises above pass their checks "
            f"({type(error).__name__}). Run this cell again then."
        )
    else:
        print(f"{what} will take {_roughly(seconds)}, with your functions on this computer.")
        if seconds > WORTH_SHORTENING and advice:
            print(advice)


def _extrapolated(run: Callable[[int], object], size: int, tried: int, quadratic: bool) -> float:
    """Double the size until a run is long enough to time, and scale up from the last two."""
    before, seconds = _timed(run, tried), _timed(run, tried := 2 * tried)
    while seconds < ENOUGH_TO_TIME and 4 * tried <= size:
        before, seconds = seconds, _timed(run, tried := 2 * tried)
    # On half the size, the part that grows as the square took a quarter as long, and the rest half.
    squared = min(max(2 * seconds - 4 * before, 0), seconds) if quadratic else 0
    return (seconds - squared) * size / tried + squared * (size / tried) ** 2


def _timed(run: Callable[[int], object], size: int) -> float:
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), known_state():
        within(LONGEST_TRIAL, lambda: run(size))
    return time.perf_counter() - started


def _roughly(seconds: float) -> str:
    if seconds < 10:
        return "a few seconds at most"
    if seconds < 90:
        return f"about {round(seconds, -1):.0f} seconds"
    if seconds < 90 * 60:
        return f"about {seconds / 60:.0f} minutes"
    return f"about {seconds / 3600:.1f} hours"


def progress(items: Sequence[T], what: str) -> Iterator[T]:
    """Yield the items. In a student's Jupyter, a loop that proves slow shows how far it has got."""
    started, shown = time.perf_counter(), ""
    for done, item in enumerate(items, start=1):
        yield item
        seconds = time.perf_counter() - started
        if seconds > WORTH_SHOWING and is_at_home(current_shell()):
            line = f"{what}: {done} of {len(items)} done, in {seconds:.0f} s"
            if done < len(items):
                line += f"; the rest will take {_roughly(seconds * (len(items) / done - 1))}"
            print(f"\r{line.ljust(len(shown))}", end="", flush=True)
            shown = line
    if shown:
        print()
