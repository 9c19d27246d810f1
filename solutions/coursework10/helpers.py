"""Load the data sets and draw the pictures of both courseworks. Nothing here needs editing."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

DATA = Path(__file__).parent / "data"

# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ["#0072B2", "#E69F00"]
MARKERS = ["o", "^"]

TITANIC_FEATURES = [
    "age",
    "fare",
    "parents and children",
    "ticket class",
    "sex (female)",
    "siblings and spouses",
    "port: Southampton",
    "port: Queenstown",
    "port: Cherbourg",
]
WINE_RATINGS = [3, 4, 5, 6, 7, 8]


# Loading


def load_height_weight(
    path: str | Path = DATA / "height_weight.csv",
) -> tuple[np.ndarray, np.ndarray]:
    """Return inches and pounds (s, 2) and labels (s,), shortest person first. A is 0, B is 1."""
    table = _Table(path, ["type", "height", "weight"])
    inputs = np.column_stack([table.numbers("height"), table.numbers("weight")])
    order = np.argsort(inputs[:, 0], kind="stable")
    return inputs[order], table.codes("type", ["a", "b"])[order]


def load_titanic(path: str | Path = DATA / "titanic.csv") -> tuple[np.ndarray, np.ndarray]:
    """Return inputs (s, 9), in the order of TITANIC_FEATURES, and labels (s, 1); 1 survived."""
    names = ["age", "fare", "parch", "pclass", "sex", "sibsp", "embarked", "survived"]
    table = _Table(path, names)
    ports = table.codes("embarked", ["s", "q", "c"])
    columns = [table.numbers(name) for name in names[:4]]
    columns += [table.codes("sex", ["male", "female"]), table.numbers("sibsp")]
    columns += [ports == 0, ports == 1, ports == 2]
    return np.column_stack(columns), table.whole_numbers("survived").reshape(-1, 1)


def load_wine(path: str | Path = DATA / "dataset.csv") -> tuple[np.ndarray, np.ndarray]:
    """Return measurements (s, d) and labels (s,): the last column, less its minimum."""
    table = _Table(path, [])
    *features, quality = table.cells.columns
    ratings = table.whole_numbers(quality, "a whole number (the last column must be the rating)")
    return np.column_stack([table.numbers(name) for name in features]), ratings - ratings.min()


class _Table:
    """A CSV file as text cells, by line number and lower-case heading."""

    def __init__(self, path: str | Path, headings: list[str]) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise FileNotFoundError(
                f"{self.path.name} should be in the folder {self.path.parent.absolute()}. "
                "Unzip the whole coursework, and keep its data folder beside helpers.py."
            )
        try:
            text = self.path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise ValueError(f"{self.path.name} is not UTF-8. Save it as 'CSV UTF-8'.") from None
        for separator in [mark for mark in ";\t,|" if mark in text]:
            cells = _cells(text, separator)
            line = _line_of_headings(cells, headings)
            if line:
                break
        else:
            wanted = ", ".join(headings) or "a name for each column"
            raise ValueError(f"{self.path.name} needs a row of headings ({wanted}) and data.")
        names, body = cells.loc[line], cells.loc[line + 1 :]
        # Only the first column may lack a heading: it is where pandas writes row numbers.
        stray = (body.loc[:, (names == "") & (names.index > 0)] != "").any(axis=1)
        if stray.any():
            raise ValueError(f"{self.path.name}, line {stray.idxmax()}: a value has no heading.")
        self.cells = body.set_axis(names, axis=1).loc[:, (names != "").to_numpy()]
        if self.cells.columns.has_duplicates:
            raise ValueError(f"{self.path.name} has two columns with the same heading.")
        points = (self.cells[name].str.fullmatch(r"-?\d*\.\d+").any() for name in self.cells)
        self.decimal_comma = separator != "," and not any(points)

    def numbers(self, heading: str) -> np.ndarray:
        text = self.cells[heading]
        if self.decimal_comma:
            text = text.str.replace(",", ".")
        numbers = pd.to_numeric(text, errors="coerce").to_numpy(float)
        self._require(np.isfinite(numbers), heading, "a plain number such as 1234.5")
        return numbers

    def whole_numbers(self, heading: str, wanted: str = "a whole number") -> np.ndarray:
        numbers = self.numbers(heading)
        self._require(numbers % 1 == 0, heading, wanted)
        return numbers.astype(int)

    def codes(self, heading: str, values: list[str]) -> np.ndarray:
        codes = pd.Index(values).get_indexer(self.cells[heading])
        self._require(codes >= 0, heading, " or ".join(values))
        return codes

    def _require(self, valid: np.ndarray, heading: str, wanted: str) -> None:
        if not valid.all():
            line = self.cells.index[~valid][0]
            found = self.cells.at[line, heading]
            raise ValueError(
                f"{self.path.name}, line {line}: {heading} is {found!r}, not {wanted}."
            )


@lru_cache(maxsize=4)  # the checks load the same file many times
def _cells(text: str, separator: str) -> pd.DataFrame:
    """Return the rows that are not empty, by line number."""
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    cells = pd.DataFrame([dict(enumerate(row)) for row in rows]).fillna("").astype(str)
    cells = cells.apply(lambda column: column.str.strip().str.lower())
    cells.index += 1
    return cells[(cells != "").any(axis=1)]


def _line_of_headings(cells: pd.DataFrame, headings: list[str]) -> int | None:
    """Find the row with these headings or, given none, the last row of words above numbers."""
    top = cells.head(30)
    for line, next_line in zip(top.index, top.index[1:]):
        words, below = (top.loc[n][top.loc[n] != ""] for n in (line, next_line))
        if headings:
            found = set(headings) <= set(words)
        else:
            number = r"[-+]?[\d.,]+(?:e[-+]?\d+)?"
            is_data = below.str.fullmatch(number).sum() > len(below) / 2
            found = len(words) > 1 and is_data and not words.str.fullmatch(number).any()
        if found:
            return int(line)
    return None


# Pictures


def _axes(title: str, x_label: str, y_label: str) -> plt.Axes:
    axes = plt.subplots(figsize=(6.4, 4), layout="constrained")[1]
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def plot_height_weight(inputs: np.ndarray, labels: np.ndarray) -> None:
    """Scatter inches and pounds (s, 2), coloured by their labels (s,)."""
    axes = _axes("Two types of people", "Height (inches)", "Weight (pounds)")
    for label, name in enumerate(["Type A (label 0)", "Type B (label 1)"]):
        x, y = inputs[labels == label].T
        axes.scatter(x, y, 8, COLOURS[label], marker=MARKERS[label], alpha=0.45, lw=0, label=name)
    axes.legend(markerscale=2.5)
    plt.show()


def plot_validation_errors(grid: Sequence[int], errors: Sequence[float]) -> None:
    """Plot the cross-validation error against the number of neighbours."""
    axes = _axes("Cross-validation", "Number of neighbours, k", "Validation error (fraction wrong)")
    axes.plot(list(grid), np.ravel(errors), "o-", color=COLOURS[0])
    axes.set_xticks(list(grid))
    plt.show()


def plot_titanic_pairs(inputs: np.ndarray, labels: np.ndarray) -> None:
    """Draw a pair plot of three features, for Titanic inputs (s, 9) and labels (s, 1)."""
    import seaborn as sns  # slow to import, and only this picture needs it

    names = ["Age (years)", "Fare (pounds)", "Ticket class"]
    table = pd.DataFrame(inputs[:, [0, 1, 3]], columns=names)
    table["Outcome"] = np.where(labels.ravel() == 1, "survived", "died")
    sns.pairplot(
        table,
        hue="Outcome",
        hue_order=["died", "survived"],
        palette=COLOURS,
        markers=MARKERS,
        diag_kind="hist",
        height=2.1,
        plot_kws={"s": 14, "alpha": 0.6, "linewidth": 0},
        diag_kws={"bins": 15, "element": "step"},
    )
    plt.show()


def plot_function(function: Callable[[np.ndarray], np.ndarray], name: str) -> None:
    """Plot a function of the score z between -8 and 8."""
    scores = np.linspace(-8, 8, 161)
    values = function(scores)
    axes = _axes("From a score to a probability", "Score, z", name)
    axes.plot(scores, values, color=COLOURS[0])
    axes.grid(alpha=0.3)
    plt.show()


def plot_titanic_weights(weights: np.ndarray) -> None:
    """Draw a bar for each of the Titanic weights (10, 1)."""
    axes = _axes("What the model learnt", "Weight (score per standard deviation)", "Feature")
    values = np.ravel(weights)
    colours = [COLOURS[int(value > 0)] for value in values]
    axes.bar_label(axes.barh(["(bias)", *TITANIC_FEATURES], values, color=colours), fmt=" %.2f ")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.margins(x=0.15)
    axes.invert_yaxis()
    plt.show()


def plot_costs(costs_by_model: Mapping[str, Sequence[float]], y_label: str) -> None:
    """Plot each model's cost against the step of gradient descent."""
    axes = _axes("Training", "Step of gradient descent (logarithmic scale)", y_label)
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    for (name, costs), colour, style in zip(costs_by_model.items(), COLOURS, ["-", "--"]):
        axes.plot(np.ravel(costs), style, color=colour, label=name)
    axes.set_xlim(left=0)
    axes.legend()
    plt.show()


def plot_wine_ratings(labels: np.ndarray) -> None:
    """Draw the number of wines in each class, for labels (s,)."""
    axes = _axes("Most wines are middling", "Quality rating (and label)", "Number of wines")
    names = [f"{rating} ({label})" for label, rating in enumerate(WINE_RATINGS)]
    axes.bar_label(axes.bar(names, np.bincount(labels), color=COLOURS[0]))
    plt.show()


def plot_confusion(true_labels: np.ndarray, labels_by_model: Mapping[str, np.ndarray]) -> None:
    """Count the wines by true and predicted quality, for each model's predictions (s,)."""
    size = (4.2 * len(labels_by_model), 4.2)
    figure = plt.figure(figsize=size, layout="constrained")
    ticks = range(len(WINE_RATINGS))
    for number, (name, labels) in enumerate(labels_by_model.items(), start=1):
        counts = np.zeros((len(ticks), len(ticks)), int)
        np.add.at(counts, (true_labels, np.ravel(labels).astype(int)), 1)
        axes = figure.add_subplot(1, len(labels_by_model), number)
        axes.imshow(counts, cmap="Blues")
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if count > counts.max() / 2 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
        axes.set(title=f"{name} (wines)", xlabel="Predicted quality", ylabel="True quality")
        axes.set(xticks=ticks, xticklabels=WINE_RATINGS, yticks=ticks, yticklabels=WINE_RATINGS)
    plt.show()


def plot_gradient_check(
    cost: Callable[[np.ndarray], float], gradient: np.ndarray, weights: np.ndarray
) -> None:
    """Plot a flat gradient (n,) against the slopes of the cost, measured at weights (n,)."""
    nudges = 1e-5 * np.eye(len(weights))
    slopes = np.ravel([(cost(weights + h) - cost(weights - h)) / 2e-5 for h in nudges])
    axes = _axes(
        f"Largest difference: {np.abs(slopes - gradient).max():.0e}",
        "Slope by finite differences",
        "Slope by back-propagation",
    )
    axes.axline((0, 0), slope=1, color=COLOURS[1], label="Perfect agreement", zorder=0)
    axes.scatter(slopes, gradient, color=COLOURS[0], label="One weight")
    axes.legend()
    plt.show()
