"""Names go, and the answer stays. The names and answers here are model-written."""

from itertools import product

import pytest

from courseware.model.coursework import Cell, Coursework, Role
from courseware.pages.hiding_names import NameHider, signatures

SOURCE = "Find the mean age with np.max."
COURSEWORK = Coursework("c", (Cell("a", Role.PROSE, "markdown", SOURCE, "", "", {}),), {}, {})
OWN = ["Max Ó'Example-Sample", "02600101", "李示例", "moodle-1000"]

FIRST = "Will Mark Grace Adam Norma Colin Xi An He Zoë Priya Oluwaseun José Ellen Min Amir".split()
LAST = (
    "Long Price Best Taylor Chang Allen Martin Li Mu Müller Okonkwo Nguyen Park Low Stein".split()
)
NAMES = list(product(FIRST, LAST))
SIGNINGS = [
    "{first} {last}",
    "# {last}, {first}: exercise 2",
    "Well done, {first}!",
    "I think {first}'s method is right.",
    "{first}{last}CW.ipynb",
    "plt.savefig('{first}{last}Plot2')",
    "C:\\Users\\{lower}\\Desktop\\data.csv",
    "pd.read_csv('/mnt/uni/{lower}/cw/data.csv')",
    "drive/MyDrive/{lower}_ml/notes",
    "{upper} 2026",
    "Write to {lower}@example.invalid",
]
ANSWERS = [
    "By Pythagoras the squares add up.",
    "By Bayes' theorem, the posterior is low.",
    "It will take a long time, and the price will mark the best model.",
    "Will the loss fall? Long runs are best. Low rates are slow, but best in the long run.",
    "An outlier will change the norm, since normal data are colinear: an excellent challenge.",
    "He said that a Taylor series and the Adam optimiser give the min with grace.",
    "Mark the point where a martingale starts, as Einstein did, and park it. An li tag will do.",
    "mu = np.mean(X)\nXi = X[i] - mu\nbest, low = min(xi), Xi.min()\nprice = best(long)",
    "name = 'Ridge Regression'\n# Number: 1000 samples\nfor k in range(1000): spark(parks)",
    '"""\nname: Label of the plot\nid: Index of the row\n"""',
]


@pytest.mark.parametrize("signing", SIGNINGS)
def test_a_name_goes_however_it_is_written(signing):
    for first, last in NAMES:
        whole = first + last
        text = signing.format(first=first, last=last, lower=whole.lower(), upper=whole.upper())
        shown = NameHider(COURSEWORK, [f"{first} {last}"]).text(text)
        for name in (first, last):
            assert shown.lower().count(name.lower()) <= signing.lower().count(name.lower()) + (
                name.lower() in "[name]"
            ), text
        assert "[name]" in shown, text


@pytest.mark.parametrize("answer", ANSWERS)
def test_an_answer_stays_whoever_wrote_it_and_whoever_is_in_the_class(answer):
    everyone, signed = [" ".join(name) for name in NAMES], signatures([answer], COURSEWORK)
    for name in everyone:
        assert NameHider(COURSEWORK, [name, *signed], everyone).text(answer) == answer, name


@pytest.mark.parametrize(
    "text, shown",
    [
        ("x = np.max(samples) + 7 @ w + 1000", None),
        ("SAMPLE, MAX", "[name]"),
        ("max_sample_cw9.ipynb by msample23 or MaxSample", "[name] by [name] or [name]"),
        ("O\u0301'Example, 2600101, but 0.02600101", "Ó'[name], [name], but 0.02600101"),
        ("我是李示例。", "我是[name]。"),
        ("With Ada Okoro, in adaokorocw, not Ada alone", "With [name], in [name]cw, not Ada alone"),
        ("See Nick_name(2).pdf, not c.ipynb", "See [name], not c.ipynb"),
        ("x@np.linalg.inv(a) + x@w.T + x@theta.reshape(-1) + x@self.coef", None),
    ],
)
def test_names_go_and_the_work_stays(text, shown):
    hider = NameHider(COURSEWORK, OWN, ["Ada Okoro"])
    assert hider.text(text) == (shown or text)


def test_only_the_words_of_a_page_change():
    page = '<body><img alt="Max" src="data:,Max"><p>&lt;Max&gt; <b>max</b>sample</p>'
    hidden = '<body><img src="data:,Max"><p>&lt;[name]&gt; <b>[name]</b></p>'
    assert NameHider(COURSEWORK, OWN).html(page) == hidden


def test_a_name_that_nobody_told_us_is_found_by_its_label():
    code = 'NAME = "First Person"\nname = "Age"\nfor name in names:\n    pass  # Author: Second'
    prose = "**Student ID:** 123456\nMy name is Third and this is mine.\nBy Fourth van Person"
    found = ["First Person", "Second", "123456", "Third", "Fourth van Person"]
    assert signatures([code, prose], COURSEWORK) == found
