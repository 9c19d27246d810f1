"""A plot is judged by what is drawn, and not by how."""

import contextlib
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns

import checks
from checks.from_model import plots, value_of
from checks.writing_values import as_code

RIGHT, WRONG, UNSURE = None, checks.Kind.WRONG_VALUE, checks.Kind.UNSURE
TABLE = pd.DataFrame(
    {
        "x": [3.0, 1, 2, 5, 4, 7],
        "y": [30.5, 8, 22, 41, 47, 60],
        "town": ["Ely", "Ayr", "Ely", "Rye", "Ayr", "Rye"],
        "year": [2020, 2021, 2020, 2022, 2021, 2022],
        "day": pd.date_range("2024-01-01", periods=6),
    }
)
NAMES = {"t": TABLE, "means": TABLE.groupby("town")["y"].mean(), "np": np, "sns": sns}
SCATTER, BAR, HISTOGRAM = "ax.scatter(t.x, t.y)", "ax.bar(means.index, means)", "ax.hist(t.y, 3)"
LINE, DATES = "ax.plot(t.x.sort_values(), t.y[t.x.argsort()])", "ax.plot(t.day, t.y)"


def drawn(code):
    plt.switch_backend("agg")
    figure, ax = plt.subplots()
    plt.close(figure)
    ax.set_ylabel("height")
    exec(code, NAMES | {"ax": ax})
    return ax


def judged(model, value):
    drawing = value_of(as_code(plots.drawing_on(drawn(model))))

    def test(check):
        checks.Examples(check).has_plots("ax", value, [plots.outline(drawing)])
        check.hide()
        checks.Examples(check).draws("ax", value, [drawing])

    try:
        with contextlib.redirect_stdout(io.StringIO()):
            checks.criterion("ax")(test)
    except checks.CheckFailed as failure:
        return failure
    return None


@pytest.mark.parametrize(
    ("model", "answer", "verdict"),
    [
        (SCATTER, "t.plot.scatter('x', 'y', c='red', ax=ax)", RIGHT),
        (SCATTER, "sns.scatterplot(t, x='x', y='y', hue='town', ax=ax)", RIGHT),
        (SCATTER, "ax.plot(t.x, t.y, 'o')", RIGHT),
        (SCATTER, "ax.scatter(t.y, t.x)", WRONG),
        (SCATTER, "ax.scatter(t.x[1:], t.y[1:])", WRONG),
        (SCATTER, "ax.plot(t.x, t.y)", WRONG),
        (SCATTER, f"{SCATTER}; ax.set_yscale('log')", WRONG),
        (SCATTER, f"{SCATTER}; ax.set_ylabel('')", WRONG),
        (SCATTER, f"{SCATTER}; ax.set_xticks([0, 5])", RIGHT),
        (SCATTER, "sns.regplot(t, x='x', y='y', ci=None, ax=ax)", UNSURE),
        (SCATTER, "pass", WRONG),
        (LINE, "sns.lineplot(t, x='x', y='y', ax=ax)", RIGHT),
        (LINE, "t.sort_values('x').plot('x', 'y', marker='o', ylabel='y', ax=ax)", RIGHT),
        (LINE, "ax.plot(t.y[t.x.argsort()].values)", WRONG),
        (DATES, "t.set_index('day').y.plot(ylabel='y', ax=ax)", RIGHT),
        (DATES, "sns.lineplot(t, x='day', y='y', ax=ax)", RIGHT),
        (DATES, "t.set_index('day').x.plot(ylabel='y', ax=ax)", WRONG),
        (BAR, "means.sort_values(ascending=False).plot.bar(ylabel='y', ax=ax)", RIGHT),
        (BAR, "sns.barplot(t, x='town', y='y', hue='town', n_boot=5, ax=ax)", RIGHT),
        (BAR, "ax.bar(means.index.str.upper(), means, width=0.3)", RIGHT),
        (BAR, "ax.bar(means.index[::-1], means)", WRONG),
        (BAR, "t.groupby('town').y.sum().plot.bar(ylabel='y', ax=ax)", WRONG),
        (BAR, "ax.barh(means.index, means)", UNSURE),
        ("ax.bar([2020, 2021, 2022], [2, 2, 2])", "sns.countplot(t, x='year', ax=ax)", RIGHT),
        (HISTOGRAM, "sns.histplot(t, x='y', bins=3, ax=ax)", RIGHT),
        (HISTOGRAM, "t.y.plot.hist(bins=3, rwidth=0.8, ax=ax)", RIGHT),
        (HISTOGRAM, "ax.hist(t.y, 5)", UNSURE),
        (HISTOGRAM, "ax.hist(t.x, 3)", WRONG),
        (HISTOGRAM, "ax.hist(t.y, 3, histtype='step')", UNSURE),
        (
            "ax.imshow(t[['x', 'y']])",
            "sns.heatmap(t[['x', 'y']], ax=ax); ax.set_ylabel('a')",
            RIGHT,
        ),
        ("ax.imshow(t[['x', 'y']])", "ax.imshow(t[['x', 'y']] + 1)", WRONG),
    ],
)
def test_a_plot_is_right_wrong_or_for_a_person(model, answer, verdict):
    failure = judged(model, drawn(answer))
    assert (failure and failure.kind) == verdict


def test_the_axes_are_found_from_what_plotting_returns():
    ax = drawn(LINE)
    assert not any(judged(LINE, value) for value in (ax.figure, list(ax.lines), np.array([ax])))
    assert "not a plot" in str(judged(LINE, None))


def test_the_models_data_is_for_staff_alone():
    failure = judged(SCATTER, drawn("ax.scatter(t.x, t.x)"))
    assert "30.5" in failure.detail and "30.5" not in str(failure)
