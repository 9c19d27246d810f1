"""Read what a plot shows, and compare two, whether Matplotlib, pandas or seaborn drew them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FixedLocator

from checks.structures import difference
from checks.writing_values import labelled, show

LINES, POINTS, BARS, IMAGE, OTHER = "lines", "points", "bars", "an image", "other shapes"
SIDEWAYS = "horizontal bars"

Marks = list[list[tuple[Any, float]]]  # series of places, or categories' names, with their values
# marks: by kind (an image's are its rows). scales, labelled: for x and y.
# is_named: whether the marks stand at dates or categories, and not at plain numbers.
Drawing = dict[str, Any]


class Fault(NamedTuple):
    diagnosis: str
    details: tuple[str, ...] = ()
    is_sure: bool = True


def axes_in(value: Any) -> list[Any]:
    """Find the axes, from whatever a plotting function returns."""
    if isinstance(value, Axes):
        return [value]
    if isinstance(value, Figure):
        return [axes for axes in value.get_axes() if axes.get_label() != "<colorbar>"]
    if isinstance(value, (list, tuple)) or getattr(value, "dtype", None) == np.dtype(object):
        found = [axes_in(item) for item in list(value)[:50]]
        if all(isinstance(item, (Axes, np.ndarray)) for item in list(value)[:50]):
            return [axes for some in found for axes in some]
        return next(filter(None, found), [])
    figure = getattr(value, "figure", None)  # as a line has, or a seaborn grid
    return axes_in(figure) if isinstance(figure, Figure) else []


def drawing_on(axes: Any) -> Drawing:
    containers = [one for one in axes.containers if isinstance(one, BarContainer)]
    is_sideways = any(one.orientation == "horizontal" for one in containers)
    axis = axes.yaxis if is_sideways else axes.xaxis
    is_named, name_of = _naming(axis)
    marks: dict[str, list[Any]] = {}

    def add(kind: str, pairs: Any) -> None:
        finite = [(x, y) for x, y in np.asarray(pairs, float).tolist() if np.isfinite(x + y)]
        if finite:
            series = marks.setdefault(kind, [])
            series += [finite] if kind == LINES else [finite + (series.pop() if series else [])]

    for container in containers:
        boxes = [np.asarray(bar.get_bbox().bounds) for bar in container]
        bars = [(y + h / 2, w) if is_sideways else (x + w / 2, h) for x, y, w, h in boxes]
        add(
            SIDEWAYS if is_sideways else BARS,
            [(middle, length) for middle, length in bars if length],
        )
    for line in axes.get_lines():
        pairs = np.asarray(line.get_xydata())
        if len(pairs) == 5 and (pairs[0] == pairs[-1]).all():  # as in a box plot
            marks[OTHER] = []
        elif not (containers and len(pairs) == 2):  # seaborn gives bars error bars unasked
            add(POINTS if line.get_linestyle() == "None" else LINES, pairs)
    for one in [*axes.collections, *axes.images]:
        if isinstance(one, PathCollection):
            add(POINTS, one.get_offsets())
        elif isinstance(one, QuadMesh) or hasattr(one, "get_extent"):
            marks.setdefault(IMAGE, []).append(np.asarray(one.get_array()).tolist())
        elif not (isinstance(one, PolyCollection) and LINES in marks):  # and lines a band
            marks[OTHER] = []
    if not all(isinstance(patch, Rectangle) for patch in axes.patches):
        marks[OTHER] = []
    for kind in marks.keys() - {IMAGE}:
        marks[kind] = [[(name_of(x), y) for x, y in sorted(one, key=_key)] for one in marks[kind]]
    return {
        "marks": marks,
        "is_named": is_named or hasattr(axes, "freq"),
        "scales": [axes.get_xscale(), axes.get_yscale()],
        "labelled": [bool(axes.get_xlabel().strip()), bool(axes.get_ylabel().strip())],
    }


def _naming(axis: Any) -> tuple[bool, Callable[[float], Any]]:
    """Whether an axis has dates or categories, and what stands at a place along it."""
    is_fixed = isinstance(axis.get_major_locator(), FixedLocator)
    if is_fixed or hasattr(axis.get_units(), "update"):  # only categories have such units
        places = np.asarray(axis.get_ticklocs())
        names = [_number(label.get_text()) for label in axis.get_ticklabels()]
        if len(names) == len(places) and difference(names, places):
            gap = np.abs(np.diff(places)).min(initial=1) / 2

            def name_of(x: float) -> Any:
                nearest = np.abs(places - x).argmin()
                return names[nearest] if abs(places[nearest] - x) < gap else x

            return True, name_of
    return bool(axis.have_units()), float


def _number(text: str) -> Any:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return text


def _key(value: Any) -> Any:
    """An order that rounding errors do not change."""
    if isinstance(value, (list, tuple)):
        return [_key(item) for item in value]
    return (value, 0.0) if isinstance(value, str) else ("", float(f"{value:.7g}"))


def outline(drawing: Drawing) -> Drawing:
    """What a student is told at home."""
    return {"kinds": sorted(drawing["marks"]), "labelled": drawing["labelled"]}


def fault_in_outline(value: Any, outlines: list[Drawing]) -> str:
    if not (axes := axes_in(value)):
        return "The value is not a plot. Keep the axes, as in `fig, ax = plt.subplots()`."
    if len(axes) != len(outlines):
        return "There are too " + ("few plots." if len(axes) < len(outlines) else "many plots.")
    for got, want in zip(map(outline, map(drawing_on, axes)), outlines):
        if not got["kinds"]:
            return "Nothing is drawn on these axes."
        shown, asked = ({k.replace(SIDEWAYS, BARS) for k in one["kinds"]} for one in (got, want))
        if asked - shown and OTHER not in shown:
            have, need = (" and ".join(one["kinds"]) for one in (got, want))
            return f"The plot has {have}, where it should have {need}."
        is_turned = (SIDEWAYS in got["kinds"]) != (SIDEWAYS in want["kinds"])
        for name, has, needs in zip("xy", got["labelled"], want["labelled"]):
            if needs and not has and not is_turned:
                return f"The {name} axis has no label."
    return ""


def faults_in(got: Drawing, want: Drawing) -> Iterator[Fault]:
    if got["marks"].keys() != want["marks"].keys():
        yield Fault("The plot is drawn in a way that the check cannot judge.", is_sure=False)
        return
    for name, have, need in zip("xy", got["scales"], want["scales"]):
        if have != need:
            yield Fault(f"The {name} axis has the wrong scale.", (labelled("Expected", need),))
    for kind in want["marks"]:
        have, need = got["marks"][kind], want["marks"][kind]
        details = labelled("Got", show(have)), labelled("Expected", show(need))
        if kind == IMAGE:
            is_right = not difference(have, need)
            is_near = not difference(np.sort(have[0], None), np.sort(need[0], None))
        else:
            is_right, is_near = _compare(kind, have, need, got["is_named"], want["is_named"])
        if not is_right:
            words = "may or may not show" if is_near else "does not show"
            yield Fault(f"The plot {words} the right data.", details, is_sure=not is_near)


def _compare(kind: str, got: Marks, want: Marks, *are_named: bool) -> tuple[bool, bool]:
    """Whether they are the same and, if not, whether they may be the same data set out anew."""

    def agree(view: Callable[[Marks], Any]) -> bool:
        return not difference(view(got), view(want))

    def places(marks: Marks) -> list[Any]:
        return sorted((place for series in marks for place, _ in series), key=_key)

    def values(marks: Marks) -> list[float]:
        return sorted(value for series in marks for _, value in series)

    if agree(lambda marks: sorted((sorted(series, key=_key) for series in marks), key=_key)):
        return True, True
    if agree(places):
        return False, len(got) != len(want) and agree(values)
    if any(are_named):  # dates are counted, and categories worded, in many ways
        in_order = agree(lambda marks: sorted([y for _, y in series] for series in marks))
        return all(are_named) and in_order, agree(values)
    if kind not in (BARS, SIDEWAYS):
        return False, False
    # Two histograms of the same data have the same mean, to within their bins.
    bars = [np.array(marks[0]).T for marks in (got, want)]
    means = [centres @ heights / (heights.sum() or 1) for centres, heights in bars]
    widths = [np.diff(np.unique(centres)).min(initial=np.inf) for centres, _ in bars]
    return False, bool(abs(means[0] - means[1]) <= sum(widths) / 2)
