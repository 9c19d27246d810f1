import re

import helpers
import numpy as np
import pytest

from tests.tiny import ROOT

LOADERS = {
    "height_weight.csv": helpers.load_height_weight,
    "titanic.csv": helpers.load_titanic,
    "dataset.csv": helpers.load_wine,
}
RESAVED = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "mark and Windows lines": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals and spaces": lambda text: text.upper().replace(",", " , "),
    "title and empty rows": lambda text: "My data,,\n\n" + text.replace("\n", ",,\n,,\n"),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "row numbers": lambda text: "".join(
        f"{n or ''},{x}\n" for n, x in enumerate(text.splitlines())
    ),
}


def sample(name):
    return "".join((ROOT / "data" / name).read_text().splitlines(keepends=True)[:20])


def load(name, text, folder):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return LOADERS[name](folder / name)


@pytest.mark.parametrize("name", LOADERS)
@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_file_loads_the_same(name, form, tmp_path):
    clean = load(name, sample(name), tmp_path)
    np.testing.assert_equal(load(name, RESAVED[form](sample(name)), tmp_path), clean)


def test_the_real_files():
    people, types = helpers.load_height_weight(ROOT / "data/height_weight.csv")
    assert people.shape == (10_000, 2) and types.sum() == 5000
    assert (np.diff(people[:, 0]) >= 0).all() and types[0] == 1
    inputs, survived = helpers.load_titanic(ROOT / "data/titanic.csv")
    assert inputs[1].tolist() == [38, 71.2833, 0, 1, 1, 1, 0, 0, 1]
    assert survived.shape == (891, 1) and survived.sum() == 342
    wines, labels = helpers.load_wine(ROOT / "data/dataset.csv")
    assert np.bincount(labels).tolist() == [10, 53, 681, 638, 199, 18]
    assert len(wines) - len(np.unique(np.c_[wines, labels], axis=0)) == 240


def test_columns_are_found_by_name_and_wine_may_have_any_number(tmp_path):
    inputs, labels = load("height_weight.csv", "Weight,Type,Height\n9,B,2\n8,A,1\n7,A,2", tmp_path)
    assert (inputs.tolist(), labels.tolist()) == ([[1, 8], [2, 9], [2, 7]], [0, 1, 0])
    assert load("dataset.csv", "a,quality\n1.5,7\n2,5\n", tmp_path)[1].tolist() == [2, 0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("height_weight.csv", "Type,Height\nA,1", "needs a row of headings"),
        ("height_weight.csv", "Type,Height,Weight\nA,1,2\nC,1,2", "line 3: type is 'c'"),
        ("height_weight.csv", 'Type,Height,Weight\nA,1,"1,234"', "line 2: weight is '1,234'"),
        ("height_weight.csv", "Type;Height;Weight\nA;1.5;1,234", "line 2: weight is '1,234'"),
        ("height_weight.csv", "Type,Height,Weight\nA,65,5,170,2", "line 2: a value has no heading"),
        ("height_weight.csv", "Type,Height,Weight\nA,,2", "line 2: height is ''"),
        ("height_weight.csv", "Type,Height,Weight".encode("utf-16"), "CSV UTF-8"),
        ("dataset.csv", "1,2,3\n4,5,6\n", "needs a row of headings"),
        ("dataset.csv", "a,b\n1,2.5\n", "the last column must be the rating"),
        ("dataset.csv", "", "needs a row of headings"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, text, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        load(name, text, tmp_path)


def test_a_missing_file_says_where_it_should_be(tmp_path):
    with pytest.raises(FileNotFoundError, match=f"titanic.csv should be in the folder {tmp_path}"):
        helpers.load_titanic(tmp_path / "titanic.csv")
