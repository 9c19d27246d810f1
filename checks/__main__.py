"""Run a saved notebook from the top in a fresh process, and say how each exercise stands.

It exits with 0 if every visible check passes, 1 if any fails, and 2 if it cannot tell.
"""

import argparse
import io
import sys
from pathlib import Path

from checks import final_report
from checks.saved import CannotCheck


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m checks", description=__doc__)
    parser.add_argument("notebook", type=Path, help="the .ipynb file that you will hand in")
    path = parser.parse_args().notebook
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would otherwise have no ✓ for a file
    try:
        return 0 if final_report.report(path) else 1
    except CannotCheck as problem:
        print(f"Nothing was checked. {problem}", file=sys.stderr)
    except KeyboardInterrupt:
        print("\nStopped before the end.", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
