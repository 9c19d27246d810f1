"""Tests that `courseware build` writes from the model answer, and what they need when they run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from checks import diagnoses
from checks.failure import Kind, Own
from checks.writing_values import describe, is_table, labelled

if TYPE_CHECKING:
    from checks.check import Check
    from checks.expectations import Result

MODULES = {"np": "numpy", "pd": "pandas"} | {n: n for n in ("datetime", "decimal", "fractions")}
NUMBER, TRUTH, SEQUENCE = "one number", "True or False", "a list or array"
FORM_IS_RIGHT = "its type and shape are right. Its value is checked at marking."
PLOT_IS_RIGHT = "it is the right kind of plot. Its data and scales are checked at marking."
RANDOM = (
    "gets another result each time, so the model answer is random. Pass it a seed, or state one "
    "in the question. If only the order differs, add any_order=True."
)

Form = tuple[str, tuple[int, ...]]  # a kind of value in words, and its shape


def like_model(
    subject: Any,
    /,
    *arguments: Any,
    within: float = 0,
    any_order: bool = False,
    fixed: str | Sequence[str] = (),
    when: str = "",
    **keywords: Any,
) -> None:
    """Ask for a test that a function's call, or a variable named in quotes, is like the model's.

    The build writes that test in this line's place, so this runs only in the author's notebook.
    """
    if isinstance(subject, str):
        print(f"`courseware build` makes a test of {subject} from this line.")
    else:
        result = describe(subject(*arguments, **keywords))
        print("`courseware build` makes a test from this example.")
        print(labelled("Gives", result))


@cache
def value_of(code: str) -> Any:
    """Make a value from the code that the build wrote for it."""
    names = {name: import_module(MODULES[name]) for name in MODULES if f"{name}." in code}
    return eval(code, {**names, "checks": import_module("checks")})


def form_of(value: Any) -> Form:
    if is_table(value):
        return "a DataFrame" if value.ndim == 2 else "a Series", value.shape
    if isinstance(value, (bool, np.bool_)):
        return TRUTH, ()
    if isinstance(value, (str, bytes)):
        return "text" if isinstance(value, str) else "bytes", ()
    if isinstance(value, (Mapping, set, frozenset)):
        return "a dict" if isinstance(value, Mapping) else "a set", (len(value),)
    if (numbers := diagnoses.as_numbers(value)) is not None:
        return SEQUENCE if numbers.ndim else NUMBER, numbers.shape
    if isinstance(value, (Sequence, np.ndarray)) or hasattr(value, "tolist"):
        return SEQUENCE, (len(value),)
    return "None" if value is None else "another kind of value", ()


def _in_words(form: Form) -> str:
    kind, shape = form
    size = f" of length {shape[0]}" if len(shape) == 1 else f" of shape {shape}"
    return kind + size if shape else kind


class Examples:
    """The calls and variables of one written-out test."""

    value = staticmethod(value_of)

    def __init__(self, check: Check) -> None:
        self._check = check
        self.calls: list[tuple[Any, dict[int | str, Any], str, str]] = []

    def call(
        self, function: Any, /, *arguments: Any, name: str, when: str = "", **keywords: Any
    ) -> Result:
        self.calls.append((function, dict(enumerate(arguments)) | keywords, name, when))
        return self.again(len(self.calls), "{}")

    def again(self, number: int, changes: str) -> Result:
        """Repeat a call, counted from 1, with some of its arguments changed."""
        function, example, name, when = self.calls[number - 1]
        given = example | value_of(changes)
        arguments = [value for key, value in given.items() if isinstance(key, int)]
        keywords = {key: value for key, value in given.items() if isinstance(key, str)}
        return self._check.call(function, *arguments, name=name, when=when, **keywords)

    def shown_as(self, code: str, argument: Any) -> Any:
        """Have a failing call show this code, in place of a function or a long value."""
        self._check.show_as(code, argument)
        return argument

    def has_form(self, name: str, value: Any, form: Form) -> None:
        """Require the type and shape, no more strictly than `equals` will."""
        kind, shape = form
        plain = value.to_numpy() if is_table(value) and kind in (NUMBER, SEQUENCE) else value
        found_kind, found_shape = form_of(plain)
        numbers = diagnoses.as_numbers(plain)
        is_single = kind in (NUMBER, TRUTH) and numbers is not None and numbers.size == 1
        if (found_kind, found_shape) != (kind, shape) and not is_single:
            diagnosis = "The value has the wrong " + ("shape." if found_kind == kind else "type.")
            got = Own(labelled("Got", _in_words(form_of(value))))
            expected = Own(labelled("Expected", _in_words(form)))
            self._check.fail(diagnosis, got, expected, subject=name)
        self._check.passed_words = FORM_IS_RIGHT

    def has_plots(self, name: str, value: Any, outlines: list[dict[str, Any]]) -> None:
        from checks.from_model import plots  # Matplotlib is slow to import

        if fault := plots.fault_in_outline(value, outlines):
            self._check.fail(fault, subject=name)
        self._check.passed_words = PLOT_IS_RIGHT

    def draws(self, name: str, value: Any, drawings: list[dict[str, Any]]) -> None:
        from checks.from_model import plots

        pairs = zip(map(plots.drawing_on, plots.axes_in(value)), drawings)
        faults = [fault for pair in pairs for fault in plots.faults_in(*pair)]
        for fault in sorted(faults, key=lambda fault: not fault.is_sure)[:1]:
            kind = Kind.WRONG_VALUE if fault.is_sure else Kind.UNSURE
            self._check.fail(fault.diagnosis, *fault.details, subject=name, kind=kind)
