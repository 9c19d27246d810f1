import shutil

import pytest

from courseware.build import build
from courseware.collect import collect
from tests.lms.platform_files import person, write_rows
from tests.pages.cohort import ITEMS, PIXEL
from tests.tiny import Tiny, insert, source_cells, write_source, zipped


@pytest.fixture(scope="package")
def marked(built, tmp_path_factory):
    tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("class") / "course"))
    cells = {cell["id"]: cell for cell in source_cells()}
    cells["scheme_why"]["source"] = cells["scheme_why"]["source"].replace("Secret scheme", ITEMS)
    cells["ask-why"]["source"] += "\n\n![](attachment:f.png)"
    cells["ask-why"]["attachments"] = {"f.png": {"image/png": PIXEL}}
    write_source(tiny.root, list(cells.values()))
    tiny.configure("c.Examiner.slip_share = 0.5")
    build(tiny.course, ["tiny"])
    positive = "def double(x):\n    return np.where(x < 0, 7, 2 * x)"
    positive += "  # zoe_abbot, 02600101, with Sam Slip"
    signed = tiny.notebook(
        double=positive, why="As $a<b$, it costs `$5`.\n\nZOE <za@example.invalid>"
    )
    notebooks = {
        "Zoë Abbot_1": insert(signed, "intro", "By ZA, of flat 9", "markdown"),
        "Sam Slip_2": tiny.notebook(double="def double(x):\n    return 2 + x"),
        "Sam Blank_3": tiny.notebook(double_sum=None, grand_total=None, why=None),
        "Lee Later_4": insert(
            tiny.notebook(double="def double(x):\n    return 0"),
            "double",
            "def double(x):\n    return x + x",
        ),
    }
    entries = {f"{who}_assignsubmission_file/tiny.ipynb": n for who, n in notebooks.items()}
    people = [
        person(*who.split("_")[::-1]) | {"ID number": f"0260010{who[-1]}"} for who in notebooks
    ]
    worksheet = write_rows(tiny.root / "grades.csv", people)
    collect(tiny.course, "tiny", zipped(tiny.root / "download.zip", entries), worksheet)
    tiny.mark()
    return tiny.root


@pytest.fixture
def tiny(marked, tmp_path):
    return Tiny(shutil.copytree(marked, tmp_path / "course"))
