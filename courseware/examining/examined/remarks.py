"""Tell a student why an exercise was run with model answers in place."""

import math
from collections.abc import Sequence

from courseware.examining.findings import Cut, Findings
from courseware.model.coursework import Exercise


def on(exercise: Exercise, needs: Sequence[Exercise], findings: Findings) -> list[str]:
    name, kept = exercise.id, findings.kept
    if not (name in findings.redrawn or name in kept and kept[name].replaced):
        return []
    notes = earlier_faults([need for need in needs if not kept[need.id].passed])
    if name in findings.cuts and (findings.cuts[name] or not notes):
        notes += slowness(findings.cuts[name], findings.model_seconds[name])
    return notes


def earlier_faults(failed: list[Exercise]) -> list[str]:
    if not failed:
        return []
    *others, last = (f"`{exercise.id}`" for exercise in failed)
    names = f"{', '.join(others)} and {last}" if others else last
    return [f"This draws on {names}, where you lost marks. You do not lose them again here."]


def slowness(cut: Cut | None, model_seconds: float) -> list[str]:
    """Without a cut of its own, the exercise only waited for a slow step above."""
    if not cut:
        return ["This needs a slow step above, so the model's functions stood in for yours."]
    note = f"With your own functions this was still running after {cut.seconds:g} seconds"
    if cut.functions:
        *callers, slow = (f"`{name}`" for name in cut.functions)
        note += f", mostly in {slow}" + "".join(f" (called by {name})" for name in callers[-1:])
    note += f". With the model's in their place it took {model_seconds:.1f}"
    if (ratio := cut.seconds / max(model_seconds, 0.05)) >= 1.5:
        note += f", so yours take more than {math.floor(10 * ratio) / 10:g} times as long"
    return [f"{note}. Speed is not marked."]
