"""The last cell, in a real kernel: what it ticks must pass when the saved file is marked."""

import copy
import os
import random
import time

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from courseware import files
from demo import samples
from tests.notebooks.test_last_step import SCALED, edit, folder, signs  # noqa: F401
from tests.tiny import FULL, automatic, cell, index_of, insert, printed

pytestmark = pytest.mark.slow

HISTORIES = 10
ACTIONS = {"edit": 8, "run": 6, "delete": 2, "move": 2, "copy": 2, "save": 3, "restart": 1}
LAST_CELL = "import checks as _checks\n\n_checks.last_step()"
# Each is right or fails a visible check, so a tick must mean full marks.
EDITS = {
    "double": [
        SCALED,
        "def double(x):\n    return twice(x)",
        "def double(x):\n    return x",
        "def",
    ],
    "double_sum": ["def double_sum(x):\n    return sum(double(x))", "def double_sum(x)\n    pass"],
    "grand_total": ["grand_total = 2468\nhalf = grand_total / scale", "grand_total = 2468"],
    "scale": ["scale = 2", "scale = 1", "1 / 0\nscale = 1"],
    "twice": ["def twice(x):\n    return x + x", "def twice(x):\n    return x", "def twice(:"],
    "test_double": ["pass"],
    "load": ["numbers = [1234]", "numbers = helpers.load()\nscale = 2"],
}


class Student:
    """A notebook that is open in an editor, with its kernel."""

    def __init__(self, path, notebook):
        self.path, self.notebook = path, notebook
        specs = KernelSpecManager(kernel_dirs=[])
        socket = str(path.parents[1] / "k")
        self._manager = KernelManager(kernel_spec_manager=specs, transport="ipc", ip=socket)
        self._manager.start_kernel(
            cwd=path.parent, env=os.environ | {"JPY_SESSION_NAME": str(path)}
        )
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(120)

    def run(self, source):
        shown = []

        def keep(message):
            content = message["content"]
            shown.append(content.get("text") or "\n".join(content.get("traceback", [])))

        self._client.execute_interactive(source, output_hook=keep, timeout=300)
        return "".join(shown)

    def run_all(self):
        return "".join(self.run(c["source"]) for c in self.cells() if c["id"] != "picture")

    def cells(self):
        return [cell for cell in self.notebook["cells"] if cell["cell_type"] == "code"]

    def save(self, path=None):
        files.write(path or self.path, samples.encode(self.notebook))
        os.utime(path or self.path, ns=(time.time_ns(),) * 2)  # finer than the file system's clock

    def restart(self):
        self._manager.restart_kernel(now=True)
        self._client.wait_for_ready(120)

    def close(self):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def act(self, chance):
        action = chance.choices([*ACTIONS], [*ACTIONS.values()])[0]
        chosen = chance.choice([c for c in self.cells() if c["id"] in EDITS] or self.cells())
        if action == "edit":
            chosen["source"] = chance.choice(EDITS.get(chosen["id"], ["pass"]))
        elif action == "run":
            self.run(chosen["source"]) if chance.random() < 0.6 else self.run_all()
        elif action in ("delete", "move", "copy"):
            cells = self.notebook["cells"]
            if action != "copy":
                cells.remove(chosen)
            if action != "delete":
                cells.insert(chance.randrange(len(cells)), copy.deepcopy(chosen))
        else:
            getattr(self, action)()


@pytest.fixture
def student(tiny, folder):  # noqa: F811
    notebook = tiny.notebook(double=SCALED)
    here = index_of(notebook, "ask-double")
    notebook["cells"][here:here] = [cell(name, EDITS[name][0]) for name in ("scale", "twice")]
    student = Student(folder / "tiny.ipynb", notebook)
    yield student
    student.close()


def test_whatever_the_last_step_ticks_passes_in_marking(tiny, student):
    start, ticks, fooled = copy.deepcopy(student.notebook), {}, 0
    for seed in range(HISTORIES):
        chance, student.notebook = random.Random(seed), copy.deepcopy(start)
        student.run_all()
        student.save()
        for _ in range(8):
            student.act(chance)
        if seed % 3:
            student.save()
        is_green = "✓" in student.run(start["cells"][index_of(start, "test_double")]["source"])
        shown = signs(student.run(LAST_CELL))
        assert len(shown) == 5
        ticks[f"s{seed}"] = {name for name, sign in zip(FULL, shown) if sign == "✓"}
        fooled += is_green and shown[0] != "✓"
        tiny.submit(student.path.read_bytes(), f"s{seed}")
    tiny.mark()
    for name, result in tiny.results().items():
        full = {
            exercise for exercise, marks in automatic(result).items() if marks == FULL[exercise]
        }
        assert ticks[name] <= full, name
    assert fooled and all(any(name in ticked for ticked in ticks.values()) for name in FULL)


def test_the_last_cell_says_which_file_it_read_and_what_is_newer(student):
    student.run_all()
    student.save()
    wrong = "def double(x):\n    return x"
    student.run(wrong)
    shown = student.run(LAST_CELL)
    assert signs(shown) == "✓✓✓○•" and "Checking tiny.ipynb, as saved at" in shown
    assert "not in the saved file:\n    def double(x):" in shown and "running (1 of 5)" in shown
    assert shown.endswith("Save, and run this cell again.\n")

    edit(student.notebook, "double", wrong)
    student.save(student.path.with_name("copy.ipynb"))  # as by Save As, with the same kernel
    shown = student.run(LAST_CELL)
    assert signs(shown)[0] == "✗" and "hand in is copy.ipynb" in shown and "Warning" not in shown

    student.save()
    student.save(student.path.with_name("copy.ipynb"))
    shown = student.run(LAST_CELL)
    assert "hand in is tiny.ipynb" in shown and "saved more recently: copy.ipynb" in shown

    colab = f"""import sys, types
request = lambda *a, **k: {{"ipynb": {edit(student.notebook, "double", SCALED)!r}}}
sys.modules["google.colab"] = types.SimpleNamespace(_message=types.SimpleNamespace())
sys.modules["google.colab"]._message.blocking_request = request"""
    shown = student.run(f"{colab}\n{LAST_CELL}")
    assert signs(shown)[0] == "✓" and "as it stands in Colab" in shown

    assert student.run(f"import os\nos.environ['NBGRADER_EXECUTION'] = 'x'\n{LAST_CELL}") == ""


def test_the_last_cell_and_a_hint_do_nothing_in_marking(tiny):
    cells = f"checks.hint('double')\n{LAST_CELL}"
    [shown] = printed(tiny.mark(insert(tiny.notebook(), "test_double", cells)))
    assert shown == "Hints are given only in your own notebook, while it is open."


def test_the_last_cell_follows_the_code_to_a_renamed_file(tiny, student):
    blank = student.path.read_bytes()
    student.run_all()
    student.save()
    student.path.rename(student.path.with_name("mine.ipynb"))
    for name in ("tiny (1).ipynb", "tiny.ipynb"):
        files.write(student.path.with_name(name), blank)
        shown = student.run(LAST_CELL)
        assert "hand in is mine.ipynb" in shown and "Warning" not in shown

    # A kernel that has run none of the student's code cannot tell.
    student.run("import checks\nchecks.saved._run.clear()")
    shown = student.run(LAST_CELL)
    assert "tiny.ipynb may not be the notebook that you have open" in shown
    assert 'last_step("mine.ipynb")' in shown and "The file to hand in" not in shown
