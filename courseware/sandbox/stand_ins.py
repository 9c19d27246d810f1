"""Let a model function be called in the way that the student's own would have been."""

import inspect
from collections.abc import Callable
from typing import Any

SPREAD = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def called_as(own: Any, model: Any, on_dropping: Callable[[], None]) -> Any:
    """The model's function, taking the parameters that the student has renamed or added."""
    try:
        theirs, ours = inspect.signature(own), inspect.signature(model)
    except (TypeError, ValueError):
        return model
    is_spread = any(parameter.kind in SPREAD for parameter in ours.parameters.values())
    if theirs == ours or is_spread or not inspect.isfunction(model):
        return model
    named = {p.name: p for p in theirs.parameters.values() if p.kind not in SPREAD}
    ours_for = _matched(named, list(ours.parameters))

    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        if not _takes(theirs, arguments, keywords) or (
            len(named) <= len(ours.parameters) and _takes(ours, arguments, keywords)
        ):
            return model(*arguments, **keywords)
        given = theirs.bind(*arguments, **keywords).arguments
        values, lacking = {}, [name for name in ours.parameters if name not in ours_for.values()]
        for name, parameter in theirs.parameters.items():
            value = given.get(name, parameter.default)
            if name in ours_for and value is not parameter.empty:
                if name in given or ours.parameters[ours_for[name]].default is parameter.empty:
                    values[ours_for[name]] = value
            elif name in given and name not in named:
                more = value if isinstance(value, dict) else dict(zip(lacking, value))
                values |= {key: more[key] for key in more if key in lacking}
            elif value is not parameter.default:
                on_dropping()
        return model(**values)

    return stand_in


def _takes(signature: inspect.Signature, arguments: Any, keywords: Any) -> bool:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _matched(theirs: dict[str, inspect.Parameter], ours: list[str]) -> dict[str, str]:
    """Pair their parameters with ours: by name, then in order, with the optional ones last."""
    renamed = [name for name in theirs if name not in ours]
    renamed.sort(key=lambda name: theirs[name].default is not inspect.Parameter.empty)
    matched = dict(zip(renamed, (name for name in ours if name not in theirs)))
    return matched | {name: name for name in theirs if name in ours}
