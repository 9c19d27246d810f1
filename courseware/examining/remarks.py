"""Tell a student why an exercise was run with model answers in place."""

from courseware.examining.findings import Attempt
from courseware.model.coursework import Exercise

SLOW = 1.5  # times the model's; less is within the noise of so short a measurement


def earlier_faults(failed: list[Exercise]) -> list[str]:
    if not failed:
        return []
    names = " and ".join(f"`{exercise.id}`" for exercise in failed)
    return [f"This draws on {names}, where you lost marks. You do not lose them again here."]


def slowness(right: list[Attempt], model_seconds: dict[str, float], is_sure: bool) -> list[str]:
    """`is_sure` says that nothing but time can have been the reason."""
    ratios = {
        attempt.exercise.id: attempt.seconds / model
        for attempt in right
        if attempt.seconds > (model := max(model_seconds[attempt.exercise.id], 1e-4)) + 0.005
    }
    slow = sorted((name for name in ratios if ratios[name] >= SLOW), key=lambda n: -ratios[n])[:3]
    if not (slow or is_sure):
        return []
    notes = ["This was taking long with your own functions, so the model's stood in for them."]
    for name in slow:
        notes.append(
            f"Your `{name}` is right, and took about {float(f'{ratios[name]:.2g}'):g} times as "
            "long as the model's on the tests' inputs."
        )
    return [" ".join([*notes, "Speed is not marked."])]
