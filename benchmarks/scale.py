"""See whether time and memory per submission stay flat as the cohort grows."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.timing import run, table
from courseware.text import spreadsheet
from tests import tiny

COMMANDS = {
    "collect": ["collect", "tiny", "download.zip"],
    "mark": ["mark", "tiny"],
    "mark, unchanged": ["mark", "tiny"],
    "export": ["export", "tiny", "--worksheet", "grades.csv"],
    "report": ["report", "tiny"],
}


def measure(size: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        tiny.lay_out(root := Path(scratch))
        run(["courseware", "build", "tiny"], root)
        notebook, entries = tiny.Tiny(root).notebook(why=None), {}
        answer = notebook["cells"][tiny.index_of(notebook, "double")]
        rows = [["Identifier", "Status", "Grade", "Maximum grade", "Last modified (grade)"]]
        for number in range(size):
            answer["source"] = f"def double(x):\n    return 2 * x  # {number}"
            entries[f"Name_{number}_assignsubmission_file/tiny.ipynb"] = json.dumps(notebook)
            rows.append([f"Participant {number}", "Submitted for grading", "", "100", "-"])
        tiny.zipped(root / "download.zip", entries)
        (root / "grades.csv").write_bytes(spreadsheet.encode(rows))
        measured = [run(["courseware", *words], root) for words in COMMANDS.values()]
    return [f"{s:.1f} s | {1000 * s / size:.0f} ms | {mb:.0f} MB" for s, mb in measured]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 3000])
    sizes = parser.parse_args(argv).sizes
    row = table("Command", *(h for size in sizes for h in (f"{size:,}: total", "each", "peak")))
    for cells in zip(COMMANDS, *map(measure, sizes)):
        row(*cells)


if __name__ == "__main__":
    main()
