"""See whether time and memory per submission stay flat as the cohort grows."""

import tempfile
from pathlib import Path

from benchmarks.timing import run
from courseware.lms import spreadsheet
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
        run(["courseware", "build"], root)
        course, entries = tiny.Tiny(root), {}
        rows = [["Identifier", "Status", "Grade", "Maximum grade", "Last modified (grade)"]]
        for number in range(size):
            notebook = course.notebook(
                double=f"def double(x):\n    return 2 * x  # {number}", why=None
            )
            entries[f"Name_{number}_assignsubmission_file/tiny.ipynb"] = notebook
            rows.append([f"Participant {number}", "Submitted for grading", "", "100", "-"])
        tiny.zipped(root / "download.zip", entries)
        (root / "grades.csv").write_bytes(spreadsheet.encode(rows))
        measured = [run(["courseware", *words], root) for words in COMMANDS.values()]
    return [f"{s:.1f} s | {1000 * s / size:.0f} ms | {mb:.0f} MB" for s, mb in measured]


def main() -> None:
    print("| Command | 30: total | each | peak | 300: total | each | peak |\n|" + "---|" * 7)
    for row in zip(COMMANDS, measure(30), measure(300)):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
