"""Name a class and its bases in the kernel, and find the classes of those names outside it."""

import sys
import types
from typing import Any

# Python's own classes that their module does not hold.
_UNLISTED = {f"builtins:{k.__name__}": k for k in vars(types).values() if isinstance(k, type)}


def ancestry(kind: type) -> list[str]:
    """A class and its bases, each as MODULE:NAME, nearest first."""
    return [f"{one.__module__}:{one.__qualname__}" for one in kind.__mro__[:30]]


def local_class(name: str) -> Any:
    """The class of this name, if this process has it already, or None. Nothing is imported."""
    module, _, qualified = name.partition(":")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(qualified, _UNLISTED.get(name))
    return found if issubclass(type(found), type) else None


def look_alike(name: str, base: type, members: dict[str, Any]) -> type:
    """A new class that goes by this name."""
    module, _, qualified = name.partition(":")
    naming = {"__module__": module, "__qualname__": qualified}
    return type(qualified.rpartition(".")[2], (base,), members | naming)
