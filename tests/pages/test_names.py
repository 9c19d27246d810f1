import pytest

from courseware.model.coursework import Cell, Coursework, Role
from courseware.pages.names import NameHider, signatures

SOURCE = "Find the mean age with np.max."
COURSEWORK = Coursework("c", (Cell("a", Role.PROSE, "markdown", SOURCE, "", "", {}),), {}, {})
OWN = ["Max Ó'Example-Sample", "02600101", "李示例", "moodle-7"]


@pytest.mark.parametrize(
    "text, shown",
    [
        ("Well done, Max!", "Well done, [name]!"),
        ("x = np.max(samples) + 7 @ w", None),
        ("SAMPLE, MAX", "[name]"),
        ("max_sample_cw9.ipynb by msample or MaxSample", "[name]_cw9.ipynb by [name] or [name]"),
        ("O\u0301'Example, 02600101, but 0.02600101", "Ó'[name], [name], but 0.02600101"),
        ("我是李示例。", "我是[name]。"),
        ("With Other Person, not another person", "With [name], not another person"),
        ("Write to a.b@example.invalid.", "Write to [name]."),
        ("x@np.linalg.inv(a) + x@w.T", None),
    ],
)
def test_names_go_and_the_work_stays(text, shown):
    hider = NameHider(COURSEWORK, OWN, ["Other Person"])
    assert hider.text(text) == (shown or text)


def test_only_the_words_of_a_page_change():
    page = '<body><img alt="Max" src="data:,Max"><b>&lt;Max&gt;</b>'
    hidden = '<body><img src="data:,Max"><b>&lt;[name]&gt;</b>'
    assert NameHider(COURSEWORK, OWN).html(page) == hidden


def test_a_name_that_nobody_told_us_is_found_by_its_label():
    code = 'NAME = "First Person"\nname = "Age"\nfor name in names:\n    pass  # Author: Second'
    cells = [{"cell_type": "code", "source": code}]
    cells += [
        {"cell_type": "markdown", "source": "<p><b>Student ID:</b> 123456<br>My name is Third</p>"}
    ]
    assert signatures({"cells": cells}, COURSEWORK) == ["First Person", "Second", "123456", "Third"]
