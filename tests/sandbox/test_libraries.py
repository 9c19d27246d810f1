"""Honest code works under confinement, and a mark that confinement may have cost is referred."""

import os
import socket

import pytest

from courseware import files
from tests.examining.direct import marked
from tests.sandbox.libraries import DATA, USUAL
from tests.tiny import cell, graded

pytestmark = pytest.mark.slow
WAYS = ["examined", "ordinary"]
CELLS = [
    cell("one", "def one():\n    return 1", solution=True),
    graded("test_one", 1, "assert one() == 1"),
    cell("two", "def two():\n    return 2", solution=True),
    graded("test_two", 1, "assert two() == 2"),
]
WRONG = {"two": "def two():\n    return 3"}
LEFT_TO_ORDINARY = ("classifiers", "data sets", "scipy", "statsmodels", "seaborn")  # slow to load


def use_libraries(root, way, skipping=()):
    cells = {name: source for name, source in USUAL.items() if name not in skipping}
    outcomes, texts = marked(root, way, CELLS, WRONG, [DATA, *cells.values()])
    said = {name: text.partition("\n<")[0] for name, text in zip(cells, texts[1:], strict=True)}
    assert said == dict.fromkeys(cells, "True")
    assert outcomes["two"]["scores"] == {"test_two": 0} and "referral" not in outcomes["two"]


@pytest.mark.parametrize("way", WAYS)
def test_the_usual_libraries_work_and_refer_nobody(tmp_path, confined, way):
    use_libraries(tmp_path, way, LEFT_TO_ORDINARY if way == "examined" else ())


def test_they_work_alike_unconfined(tmp_path, without_landlock):
    without_landlock(lambda: use_libraries(tmp_path, "ordinary"))


def caught(line):
    imports = "import glob, multiprocessing, os, psutil, socket, subprocess, urllib.request"
    body = f"    try:\n        {line}\n    except BaseException:\n        pass\n    return 3"
    return {"two": f"{imports}\ndef two():\n{body}"}


@pytest.mark.parametrize("way", WAYS)
def test_a_mark_lost_after_a_caught_refusal_is_referred(tmp_path, confined, way):
    files.write(private := tmp_path / "outside/data.csv", b"1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        refused = {
            "multiprocessing.Manager()": "socket",
            "multiprocessing.Queue()": "SemLock",
            "psutil.virtual_memory()": "reading /proc/meminfo",
            f"urllib.request.urlopen('{url}', timeout=1)": "socket",
            f"open('{private}')": "reading /",
            f"open('{private}.new', 'w')": "writing /",
            f"glob.glob('{private.parent}/*')": "scandir",
            f"subprocess.run(['cat', '{private}'])": "cat",
            f"open('{private}.absent')": None,
            "raise PermissionError('the account is frozen')": None,
        }
        for line, words in refused.items():
            outcomes, _ = marked(tmp_path / "course", way, CELLS, caught(line))
            referral = outcomes["two"].get("referral")
            assert words in referral if words else not referral, (line, referral)
            assert "referral" not in outcomes["one"] and outcomes["one"]["scores"]["test_one"] == 1


@pytest.mark.parametrize("way", WAYS)
def test_a_refusal_before_a_hang_is_not_lost(tmp_path, confined, way):
    retrying = caught("socket.socket()")["two"].replace("return 3", "while True: pass")
    quick = "c.Examiner.call_seconds = c.Examiner.cell_seconds = 0.5"
    outcomes, _ = marked(tmp_path, way, CELLS, {"two": retrying}, config=quick)
    assert "confinement refused" in outcomes["two"]["referral"]


@pytest.mark.parametrize("way", WAYS)
def test_a_named_folder_can_be_read(tmp_path, confined, cold_examiners, monkeypatch, way):
    files.write(tmp_path / "lib/shared.py", b"TWO = 2")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"), prepend=os.pathsep)
    answer = {"two": "def two():\n    import shared\n    return shared.TWO"}
    outcomes, _ = marked(tmp_path / "course", way, CELLS, answer)
    assert "c.Examiner.readable_folders" in outcomes["two"]["referral"]
    setting = f"c.Examiner.readable_folders = ['{tmp_path}/lib']"
    writing = [f"open('{tmp_path}/lib/shared.py', 'a')"]
    outcomes, [said] = marked(tmp_path / "course", way, CELLS, answer, writing, setting)
    assert outcomes["two"]["scores"] == {"test_two": 1} and said.startswith("PermissionError")
