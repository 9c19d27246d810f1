"""Print, by exercise, how the bank's answers and the mutants were judged."""

from concurrent.futures import ProcessPoolExecutor

from tests.proof import answers, mutants
from tests.proof.judge import AUTOMATIC


def row(key):
    bank, caught = answers.bank(*key), [caught for _, caught in mutants.outcomes(*key)]
    wrong = sum(bool(answer.loses) for answer in bank)
    misses = answers.misjudged(*key) + mutants.misses(*key)
    return [len(bank) - wrong, wrong, len(caught), caught.count(False), len(misses)], misses


def show(label, cells):
    print(label.ljust(60), *(str(cell).rjust(10) for cell in cells), flush=True)


if __name__ == "__main__":
    show("", ["right", "wrong", "mutants", "equivalent", "misjudged"])
    table = []
    with ProcessPoolExecutor() as pool:
        for key, (counts, misses) in zip(AUTOMATIC, pool.map(row, AUTOMATIC)):
            show(" ".join(key), counts)
            print("".join(f"    {miss}\n" for miss in misses), end="")
            table.append(counts)
    totals = [sum(column) for column in zip(*table)]
    show("all", totals)
    raise SystemExit(bool(totals[-1]))
