"""What `c.Examiner` sets in nbgrader_config.py."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from traitlets import Bool, Float, Integer, List, TraitError, Unicode, Union, validate
from traitlets.config import Configurable
from traitlets.utils.bunch import Bunch


@dataclass(frozen=True)
class Limits:
    call_seconds: float
    cell_seconds: float
    submission_seconds: float
    memory_mb: int
    scratch_mb: int
    output_characters: int
    barred_packages: list[str]
    slip_share: Sequence[float] = ()  # for one, two and three edits; empty for no mends
    turn_seconds: float = 12
    readable_folders: Sequence[str] = ()


class Examiner(Configurable):
    call_seconds = Float(10, min=0.1, help="Time for one call by a test.").tag(config=True)
    cell_seconds = Float(600, min=0.1, help="Time for one cell.").tag(config=True)
    submission_seconds = Float(7200, min=1, help="Past this, a person marks it.").tag(config=True)
    memory_mb = Integer(6144, min=64, help="Memory for a student's code.").tag(config=True)
    scratch_mb = Integer(100, min=1, help="Room for the files it writes.").tag(config=True)
    output_characters = Integer(10_000, min=100, help="Text kept from a cell.").tag(config=True)
    barred_packages = List(Unicode(), help="These import, but cannot be used.").tag(config=True)
    readable_folders = List(Unicode(), help="Students' code may read these.").tag(config=True)
    slip_share = Union(
        [Float(0, min=0, max=1), List(Float(min=0, max=1), minlen=1, maxlen=3)],
        help="Of the marks that a mend gains: a list, for one, two and three edits.",
    ).tag(config=True)
    turn_seconds = Float(12, min=0, help="Before stand-ins are tried. 0: never.").tag(config=True)
    allow_unconfined = Bool(False, help="Mark even where confinement is missing.").tag(config=True)

    @validate("slip_share")
    def _falling(self, proposal: Bunch) -> object:
        if isinstance(proposal.value, list) and proposal.value != sorted(proposal.value)[::-1]:
            raise TraitError("slip_share must not give more for more edits")
        return proposal.value

    @property
    def shares(self) -> list[float]:
        """`slip_share` as a list, of which one number is the shortest."""
        shares = self.slip_share if isinstance(self.slip_share, list) else [self.slip_share]
        return [share for share in shares if share]

    @property
    def limits(self) -> Limits:
        values = {name: getattr(self, name) for name in Limits.__annotations__}
        return replace(Limits(**values), slip_share=self.shares)
