"""Seeded manglings of a right notebook must keep its answers, and so its marks."""

import ast
import copy
import json
import random
from textwrap import dedent

import pytest

from courseware.build import build, make_release
from courseware.course import Course
from courseware.model.pieces import words_of
from courseware.model.statements import parses
from courseware.submissions.locating import find_notebook
from courseware.submissions.rebuilding import rebuild
from demo import samples
from tests.tiny import FULL, ROOT, automatic, cell, index_of, insert, source_cells, write_source

COURSE = Course(ROOT)


def copy_one(cells, dice):
    cells.insert(dice.randrange(len(cells)), copy.deepcopy(dice.choice(cells)))


def split_one(cells, dice):
    code = [n for n, c in enumerate(cells) if c["cell_type"] == "code" and parses(c["source"])]
    index = dice.choice(code)
    lines = cells[index]["source"].split("\n")
    cut = dice.randrange(len(lines))
    second = copy.deepcopy(cells[index]) | {"source": "\n".join(lines[cut:]), "id": "new"}
    cells[index]["source"] = "\n".join(lines[:cut])
    cells.insert(index + 1, second | dice.choice([{}, {"metadata": {}}]))


def merge_two(cells, dice):
    """As in JupyterLab, the merged cell has the type and metadata of the one that was selected."""
    index = dice.randrange(len(cells) - 1)
    pair = cells[index : index + 2]
    source = "\n\n".join(cell["source"] for cell in pair)
    written = [c for c in pair if c["cell_type"] == "markdown" and "Your answer" in c["source"]]
    if written and any(cell["cell_type"] == "code" for cell in pair):
        return  # words and code in one cell cannot be told apart, by us or by Jupyter
    cells[index : index + 2] = [dice.choice(pair) | {"source": source}]


def move_one(cells, dice):
    cells.insert(dice.randrange(len(cells)), cells.pop(dice.randrange(len(cells))))


def strip(cells, dice):
    without_ids = dice.random() < 0.5
    for stripped in cells:
        stripped["metadata"] = {}
        stripped["id"] = None if without_ids else stripped["id"]


def mangled(notebook, seed, times):
    dice, cells = random.Random(seed), notebook["cells"]
    # Splits come last: the halves of a function mean nothing once they are moved apart.
    for mangle in (copy_one, move_one, merge_two, split_one):
        for _ in range(dice.randrange(times)):
            mangle(cells, dice)
    if dice.random() < 0.5:
        strip(cells, dice)
    return notebook


@pytest.mark.parametrize("name", COURSE.names)
@pytest.mark.slow
def test_manglings_of_the_real_notebooks_keep_every_answer(name):
    coursework = COURSE.coursework(name)
    models = samples.model_answers(coursework)
    for seed in range(40):
        data = samples.encode(mangled(samples.all_correct(coursework), seed, times=15))
        found, _ = find_notebook({"a.ipynb": data}, coursework, [])
        pieces, _ = rebuild(coursework, found.pieces)
        assert [piece.cell for piece in pieces if piece.cell] == list(coursework.cells)
        places = {piece.cell.name: piece for piece in pieces if piece.cell}
        code = [
            p for p in pieces if p.cell_type == "code" and (not p.cell or p.cell.name in models)
        ]
        kept = {ast.dump(node) for piece in code for node in ast.parse(dedent(piece.source)).body}
        for exercise in coursework.exercises:
            model, answer = models[exercise.id], places[exercise.id].source
            if exercise.answer.cell_type == "markdown":
                assert words_of(model) in words_of(answer), (seed, exercise.id)
                continue
            assert kept >= set(map(ast.dump, ast.parse(model).body)), (seed, exercise.id)
            assert not exercise.tests or exercise.id in answer, (seed, exercise.id)


@pytest.mark.slow
def test_manglings_keep_the_marks(tiny):
    for seed in range(16):
        tiny.submit(mangled(tiny.notebook(), seed, times=5), f"seed{seed}")
    tiny.mark()
    results = tiny.results()
    assert {name: automatic(r) for name, r in results.items()} == dict.fromkeys(results, FULL)
    assert all("why" in result.awaiting for result in results.values())


def test_a_written_answer_in_a_new_cell_is_found(tiny):
    result = tiny.mark(insert(tiny.notebook(why=None), "scheme_why", "Since it is.", "markdown"))
    assert not result.record["exercises"]["why"]["blank"] and result.awaiting == {"why"}


def test_a_blank_is_not_scored_while_stray_words_may_answer_it(tiny):
    result = tiny.mark(insert(tiny.notebook(why=None), "intro", "Exercise 5: since.", "markdown"))
    assert result.awaiting == {"why"}


@pytest.mark.slow
def test_the_courses_corrections_are_not_taken_for_the_students_edits(tiny):
    first = source_cells()
    first.insert(1, cell("aside", "Soon to go.", "markdown", locked=True))
    write_source(tiny.root, first)
    untouched = make_release(tiny.course, tiny.coursework)["tiny.ipynb"]
    worked, answers = json.loads(untouched), tiny.notebook(why=None)["cells"]
    for written, answer in zip(worked["cells"], answers):
        if written["metadata"].get("nbgrader", {}).get("solution"):
            written["source"] = answer["source"]
    write_source(tiny.root, source_cells())
    tiny.edit_source("Find $2x$.", "Work out $2x$.")
    tiny.edit_source("double(-1) == -2", "double(-2) == -4")
    build(tiny.course, ["tiny"])

    tiny.submit(untouched, name="original.ipynb")
    result = tiny.mark(worked)
    assert automatic(result) == FULL
    assert result.record["notes"] == [] and not result.awaiting

    worked["cells"][index_of(worked, "ask-double")]["source"] = "Exercise 5: since."
    result = tiny.mark(worked)
    assert "Exercise 1" in result.record["notes"][0] and result.awaiting == {"why"}
