"""What needs a person, besides the answers that nobody has marked yet."""

from collections.abc import Iterable

from courseware.console import say
from courseware.marks.results import Result


def announce(results: Iterable[Result]) -> None:
    """Name the open items, as `mark` and `export` do."""
    flagged = [(r, ", ".join(sorted(r.awaiting & r.by_hand))) for r in results]
    say(
        "A person's marks were kept, but need another look:",
        [f"{result.label}: {cells}" for result, cells in flagged if cells],
    )
