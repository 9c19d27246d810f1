"""Stop at a setting of ours that is misspelt, since it would otherwise do nothing, in silence."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib.metadata import packages_distributions
from importlib.util import find_spec

from traitlets.config import Config, Configurable

from courseware.course.configuration import CONFIG_FILE
from courseware.errors import CourseError


def require_known(config: Config) -> None:
    """Stop at a setting that is nearly one of ours. Other tools' sections are left alone."""
    ours = {
        section.__name__: section.class_trait_names(config=True)
        for section in Configurable.__subclasses__()
        if section.__module__.startswith("courseware.")
    }
    homes = {name: section for section, names in ours.items() for name in names}
    for section, values in config.items():
        # traitlets makes a stand-in of `c.lateness`, which takes any attribute.
        for name in values if isinstance(values, Config) else getattr(values, "__dict__", {}):
            if section in ours and name not in ours[section]:
                near = _nearest(name, homes, 0.6)
                known = f"It has: {', '.join(sorted(ours[section]))}."
                raise _unknown(section, name, f"c.{homes[near]}.{near}" if near else "", known)
            if section not in ours and (meant := _nearest(section, ours, 0.75)):
                if near := _nearest(name, ours[meant], 0.8):
                    raise _unknown(section, name, f"c.{meant}.{near}")


def _unknown(section: str, name: str, meant: str, otherwise: str = "") -> CourseError:
    way_on = f"Did you mean {meant}?" if meant else otherwise
    return CourseError(f"{CONFIG_FILE} sets c.{section}.{name}, which does nothing. {way_on}")


def require_import_names(barred: Iterable[str]) -> None:
    """Stop at a barred name that is a slip for an installed package. Absent ones may stay."""
    for name in barred:
        is_a_name = all(part.isidentifier() for part in name.split("."))
        if is_a_name and find_spec(name.partition(".")[0]):
            continue
        modules = _modules_by_any_name()
        if (near := _nearest(name, modules, 0.8)) or not is_a_name:
            way_on = f"Did you mean {modules[near]!r}?" if near else "Give one name in each string."
            raise CourseError(
                f"c.Examiner.barred_packages names {name!r}, which is not what `import` calls any "
                f"package. {way_on}"
            )


@cache
def _modules_by_any_name() -> dict[str, str]:
    """Each installed module, by its own name and by the name under which it is installed."""
    public = {m: d for m, d in packages_distributions().items() if re.fullmatch(r"[A-Za-z]\w*", m)}
    return {name: m for m, names in public.items() for name in names} | {m: m for m in public}


def _nearest(word: str, known: Iterable[str], likeness: float) -> str:
    folded = {name.casefold(): name for name in known}
    found = get_close_matches(word.casefold(), folded, 1, likeness)
    return folded[found[0]] if found else ""
