"""A small ordinary nbgrader course, whose configuration does not mention courseware."""

import json

from courseware import files
from demo import samples
from tests.tiny import cell, graded, solution

CONFIG = "c.CourseDirectory.course_id = 'python101'\n"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
RIGHT = {
    "cell-a1": "def mean(xs):\n    return sum(xs) / len(xs)",
    "cell-a2": "def spread(xs):\n    return max(xs) - mean(xs)",
    "why": "Because it is the *centre*.",
    "cell-b1": "count = 3",
}


def hidden(text):
    return f"### BEGIN HIDDEN TESTS\n{text}\n### END HIDDEN TESTS"


def notebooks():
    """Worth 13. Both notebooks have a cell called cell-t1."""
    scheme = "=== BEGIN MARK SCHEME ===\nSecret scheme\n=== END MARK SCHEME ==="
    first = [
        cell("setup", "data = [1, 2, 6]", locked=True),
        graded("cell-t0", 1, "assert len(data) == 3\n" + hidden("assert data[0] != 31337")),
        cell("ask1", "## The mean (2 points)", "markdown"),
        cell(
            "cell-a1",
            "def mean(xs):\n" + solution("    return sum(xs) / len(xs)", "    "),
            solution=True,
        ),
        graded(
            "cell-t1",
            2,
            "assert mean(data) == 3\n" + hidden("assert mean([31337]) == 31337, 'secret'"),
        ),
        cell("ask2", "## The spread (2 points)", "markdown"),
        cell("cell-a2", RIGHT["cell-a2"], solution=True),
        graded("cell-t2", 2, "(spread(data) == 3) + (spread([0]) == 0)"),
        cell("ask3", "## Why? (3 points)", "markdown"),
        cell("why", "It balances them.", "markdown", solution=True, grade=True, points=3),
    ]
    second = [
        cell("ask4", "## Counting (1 point)", "markdown"),
        cell("cell-b1", RIGHT["cell-b1"], solution=True),
        graded("cell-t1", 1, "assert count == 3"),
        cell(
            "essay",
            f"## Explore (4 points)\n{scheme}",
            "markdown",
            task=True,
            locked=True,
            points=4,
        ),
    ]
    return {"part 1": first, "part2": second}


def write_notebook(path, cells, kernel=KERNEL):
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}}
    files.write(path, samples.encode(notebook | {"nbformat": 4, "nbformat_minor": 5}))


def lay_out(root, name="week1"):
    """Then call `build(Course(root))`."""
    for notebook, cells in notebooks().items():
        write_notebook(root / "source" / name / f"{notebook}.ipynb", cells)
    if not (root / "nbgrader_config.py").exists():
        files.write(root / "nbgrader_config.py", CONFIG.encode())


def spare_solutions(root, name="week1"):
    """`build` runs no solutions where the lecturer has some, which saves a kernel a notebook."""
    files.write(root / "solutions" / name / "mine.txt", b"The lecturer's own.")


def answered(root, answers=RIGHT, name="week1"):
    """The released notebooks by file name, with these answers by nbgrader's id."""
    found = {p.name: json.loads(p.read_bytes()) for p in (root / "release" / name).glob("*.ipynb")}
    for notebook in found.values():
        for one in notebook["cells"]:
            id_ = one["metadata"].get("nbgrader", {}).get("grade_id")
            one["source"] = answers.get(id_, one["source"])
    return dict(sorted(found.items()))


def submit(root, student, contents=None, name="week1"):
    for path, data in (contents or answered(root, name=name)).items():
        data = samples.encode(data) if isinstance(data, dict) else data
        files.write(root / "submitted" / student / name / path, data)
