"""A student's own files come out of their zip as they went in."""

import gzip
import io
import json
import unicodedata
import zipfile
from dataclasses import replace

import pytest

from courseware.course import Course
from courseware.errors import Unmarkable
from courseware.submissions.gathering import gather
from demo.samples import encode
from tests.course import ordinary
from tests.tiny import zipped

DATA = {
    "mine.csv.gz": gzip.compress(b"1,2"),
    "model.pt": zipped(io.BytesIO(), {"data.pkl": "weights"}).getvalue(),
    "data/broken.keras": b"PK\x03\x04 and no more",
    "images.zip": zipped(io.BytesIO(), {"a.png": "picture"}).getvalue(),
    "cells.json": json.dumps({"cells": [{"cell_type": "T", "source": "blood"}] * 3000}).encode(),
    "types.json": b'{"cell_type": ["neuron"]}',
    "rows.jsonl": b'{"cell_type": "code", "source": ""}\n' * 2,
}


class Unflagged(zipfile.ZipInfo):
    encoding = "utf-8"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding), self.flag_bits


class OnWindows(Unflagged):
    encoding = "cp437"


def in_zip(entries):
    return zipped(io.BytesIO(), entries).getvalue()


@pytest.fixture(scope="module")
def coursework(tmp_path_factory):
    ordinary.lay_out(root := tmp_path_factory.mktemp("ordinary"))
    return Course(root).coursework("week1")


def notebooks(code="# mine"):
    own = {"cell_type": "code", "metadata": {}, "source": code}
    return {
        f"{n}.ipynb": encode({"cells": [*cells, own]}) for n, cells in ordinary.notebooks().items()
    }


@pytest.mark.parametrize("depth", range(4))
@pytest.mark.parametrize("handed_in", [1, 2])
def test_data_beside_the_notebooks_is_left_as_it_is(coursework, depth, handed_in):
    data = {name: v for name, v in DATA.items() if (depth, handed_in, name) != (3, 1, "images.zip")}
    sent = own = dict(list(notebooks().items())[:handed_in]) | data
    for _ in range(depth):
        sent = {"work.zip": in_zip({f"work/{name}": data for name, data in sent.items()})}
    assert gather(sent, coursework, []).files == own


def test_an_inner_archive_is_opened_for_a_missing_notebook(coursework):
    first, second = notebooks().items()
    inner = {"more.zip": in_zip(dict([second]) | DATA)}
    sent = {"all.zip": in_zip(dict([first]) | inner)}
    assert gather(sent, coursework, []).files == notebooks() | DATA | inner


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        (Unflagged("données.csv"), "données.csv"),
        (Unflagged(unicodedata.normalize("NFD", "données.csv")), "données.csv"),
        (OnWindows("données.csv"), "données.csv"),
        (Unflagged("я" * 120 + ".csv"), "я" * 120 + ".csv"),
    ],
    ids=["zip", "macOS", "Windows", "long"],
)
def test_names_are_read_as_they_were_written(coursework, entry, name):
    sent = {"work.zip": in_zip(notebooks() | {entry: "1,2"})}
    assert gather(sent, coursework, []).files[name] == b"1,2"


def test_a_name_too_long_for_linux_matters_only_if_it_is_used(coursework):
    name = "я" * 200 + ".csv"
    found = gather({"a.zip": in_zip(notebooks() | {name: "1"})}, coursework, []).files
    assert len(found) == 3 and max(len(path.encode()) for path in found) <= 255
    with pytest.raises(Unmarkable, match="name is too long"):
        gather({"a.zip": in_zip(notebooks(f"open('{name}')") | {name: "1"})}, coursework, [])


def test_a_renamed_notebook_that_is_cut_short_is_still_called_damaged(coursework):
    with pytest.raises(Unmarkable, match="work.txt is cut short"):
        gather({"work.txt": notebooks()["part2.ipynb"][:-20]}, coursework, [])


def test_a_notebook_that_the_release_has_for_reading_is_passed_over(coursework):
    given = replace(coursework, files={"lectures/intro.ipynb": b"{}"})
    sent = {"week1/b.ipynb": notebooks()["part2.ipynb"], "week1/lectures/intro.ipynb": b"{"}
    assert gather(sent, given, []).paths == ["week1/b.ipynb"]
