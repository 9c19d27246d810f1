"""What the right answers do on the bench, and how near another version comes to that."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from checks.edits.code import Code
from courseware.mends import words
from courseware.mends.bench import LINE_WORK, MOST_LINES, RUN_WORK, Bench, Probe, Seen
from courseware.mends.program import Asked
from courseware.mends.tracing import Traced, with_notes
from courseware.sandbox.trial_runs import RECORD, TOO_SLOW
from courseware.sandbox.trial_runs.digests import Digests

MAX_TYPICAL, MAX_SPECIAL, MAX_FRESH = 20, 30, 40  # probes
SMALL = 400  # numbers in a probe. Larger ones are used only for want of others
MAX_LARGE, MAX_SIZE = 2, 2_000_000
MOST_WORK = 60_000  # by the model answer on one probe. Beyond it, too few edits could be tried
# What it is worth to have each aspect of a result right.
WORTH = {"values": 6, "shape": 0.6, "outline": 1.5, "type": 0.05, "printed": 0.05}
LANDMARK = 1.5  # and to come by one of the values that a right answer does

Test = Callable[[str], bool]  # whether a program passes one of the exercise's real tests


class Guide:
    """Knows what the right answers do. The bench must be open for every method."""

    def __init__(self, bench: Bench, asked: Asked, rights: list[str]) -> None:
        """Take the right answers, of which the model answer is the first."""
        self.bench, self.asked, self.rights = bench, asked, rights
        self.typical: list[Probe] = []  # of the test that a mend must pass
        self.special: list[Probe] = []  # of the other tests
        self.fresh: list[Probe] = []  # of no test
        self.expected: dict[Probe, Seen] = {}
        self._traced: dict[Probe, list[Traced]] = {}
        self._values: dict[Probe, Counter[int]] = {}
        self._landmarks: dict[Probe, set[int]] = {}

    @property
    def probes(self) -> list[Probe]:
        return self.typical + self.special + self.fresh

    def learn(self, main: Test, others: Sequence[Test]) -> None:
        """Find out what the tests ask, and what the model answer gives."""
        bench, asked, read = self.bench, self.asked, list[Probe]()
        if asked.variables:
            read = bench.probes("add_variables", sorted(asked.variables), sorted(asked.inputs))
            if not self._usable(read, MAX_SIZE):
                return
        found = read + self._recorded(main)
        sizes = sorted(probe.size for probe in found)
        largest = max(SMALL, *sizes[:MAX_LARGE]) if sizes and sizes[0] > SMALL else SMALL
        self.typical = self._usable(found, min(largest, MAX_SIZE))[:MAX_TYPICAL]
        self.typical += [probe for probe in read if probe not in self.typical]
        if self.typical:
            special = [probe for test in others for probe in self._recorded(test)]
            self.special = self._usable(special[:MAX_SPECIAL], largest)
            numbers = [probe.number for probe in self.typical]
            self.fresh = self._usable(bench.probes("add_fresh", numbers, MAX_FRESH), MAX_SIZE)

    def _recorded(self, test: Test) -> list[Probe]:
        if not self.asked.functions:
            return []
        self.bench.ask("start_recording")
        test(f"{self.rights[0]}\n{RECORD}({sorted(self.asked.functions)})")
        return self.bench.probes("add_recorded")

    def _usable(self, probes: list[Probe], largest: int) -> list[Probe]:
        """The probes on which the model answer gives a result, without too much work."""
        probes = [probe for probe in probes if probe.size <= largest]
        for probe in probes:
            probe.lines = min(MOST_LINES, round(MOST_WORK / probe.line_work))
        # A library does more on its first call than on later ones.
        row = self.bench.run([self.rights[0]] * 2, probes)[1] if probes else []
        for probe, seen in zip(probes, row):
            self.expected[probe] = seen
            self.bench.was_cut |= seen.error == TOO_SLOW
            probe.work = round(RUN_WORK + seen.lines * probe.line_work + seen.calls)
            probe.work += probe.size // 50
            loops = min(1000 + 12 * probe.size**2, MOST_LINES)  # over pairs of rows
            probe.lines = max(loops, min(20 * seen.lines, MOST_WORK // LINE_WORK))
        return [p for p in probes if self.expected[p].result and p.work <= MOST_WORK]

    def make_do_with_few_probes(self, home: Probe) -> None:
        self.typical = list(dict.fromkeys([home, self.typical[-1]]))
        self.special, self.fresh = [], self.fresh[:1]

    def is_right(self, seen: Seen, probe: Probe) -> bool:
        return seen.agrees_with(self.expected[probe])

    def result(self, probe: Probe) -> Digests:
        result = self.expected[probe].result
        assert result
        return result

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(re.findall(r"\w+", re.sub(r"#.*", "", "\n".join(self.rights))))

    @property
    def prints(self) -> bool:
        """Whether a right answer prints, so that printing may be part of the exercise."""
        return "print" in self.vocabulary

    @cached_property
    def spellings(self) -> list[list[str]]:
        return list(map(words.of, self.rights))

    def distance(self, found: list[str]) -> int:
        """The distance from some words to those of the nearest right answer."""
        return min(words.distance(found, right) for right in self.spellings)

    def code(self, source: str, known: Sequence[str] = ("np",)) -> Code:
        return Code(source, known, self.asked.inputs)

    def trace(self, codes: Sequence[Code], probe: Probe) -> list[Traced]:
        rows = self.bench.run([with_notes(code) for code in codes], [probe], inside=1)
        return [Traced(code, seen.values) for code, (seen,) in zip(codes, rows)]

    def traced(self, probe: Probe) -> list[Traced]:
        if probe not in self._traced:
            self._traced[probe] = self.trace(list(map(self.code, self.rights)), probe)
        return self._traced[probe]

    def values(self, probe: Probe) -> Counter[int]:
        """How many of the right answers come by each value on their way."""
        if probe not in self._values:
            held = (value for right in self.traced(probe) for value in right.held)
            self._values[probe] = Counter([*held, self.result(probe).values])
        return self._values[probe]

    def sound_values(self, probe: Probe) -> set[int]:
        """The values that most right answers come by, and not by chance."""
        half = len(self.rights) / 2
        return {value for value, count in self.values(probe).items() if value > 0 and count > half}

    def wrong_on(self, row: list[Seen]) -> Probe:
        """The first typical probe with wrong values or, failing that, a wrong form."""
        pairs = list(zip(self.typical, row))
        wrong = [probe for probe, seen in pairs if not self.is_right(seen, probe)]
        wrong += [probe for probe, seen in pairs if seen.result != self.result(probe)]
        return [*wrong, *self.typical][0]

    def nearness_of_result(self, seen: Seen, probe: Probe) -> float:
        if not seen.result:
            return min(seen.progress, 40) / 100
        right, sample = self.result(probe), self.expected[probe].sample
        found = 0.7 + sum(
            w for a, w in WORTH.items() if getattr(seen.result, a) == getattr(right, a)
        )
        gaps = [abs(own - other) for own, other in zip(seen.sample, sample)]
        if len(gaps) > 1:
            closeness = sum((3 if gap == 0 else 1 / (1 + gap / 1000)) for gap in gaps)
            found += closeness / max(len(seen.sample), len(sample))
        return found

    def nearness_of_steps(self, held: set[int], probe: Probe) -> float:
        """How many it comes by of the first and last values of the right answers' steps."""
        if probe not in self._landmarks:
            self._landmarks[probe] = set().union(*(one.landmarks for one in self.traced(probe)))
        return sum(LANDMARK if value > 0 else 0.2 for value in held & self._landmarks[probe])
