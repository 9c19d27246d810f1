"""What the right answers do on the bench, and how near another version comes to that."""

import ast
import re
from collections import Counter
from functools import cached_property

from courseware.edits import words
from courseware.edits.borrowing import Traced, naming_parts
from courseware.edits.code import Code, syntax_error
from courseware.edits.outline import Outline
from courseware.examining.mending.bench import Bench, Probe, Seen

MAX_RIGHTS = 10
# What it is worth to have a result's values, shape, outline, type and printing right.
WORTH = (6, 0.6, 1.5, 0.05, 0.05)


class Guide:
    def __init__(self, bench: Bench, rights: list[str]) -> None:
        """The model answer comes first. The bench must be open, here and for each method."""
        self.bench = bench
        self.rights = Outline([s for s in rights[:MAX_RIGHTS] if not syntax_error(s)]).sources
        self._expected: dict[Probe, Seen] = {}
        self._values: dict[Probe, Counter[int]] = {}
        self._traced: dict[Probe, list[Traced]] = {}

    def learn(self) -> None:
        bench = self.bench
        for model in self.rights[:1]:
            bench.gather_probes(model)
            self._expected = dict(zip(bench.probes, bench.run([model], bench.probes)[0]))
        for probes in (bench.typical, bench.further):
            probes[:] = [probe for probe in probes if self.expected(probe).views]

    def expected(self, probe: Probe) -> Seen:
        return self._expected[probe]

    def is_right(self, seen: Seen, probe: Probe) -> bool:
        return seen.agrees_with(self.expected(probe))

    @property
    def first_probes(self) -> list[Probe]:
        """One for each function that is tested."""
        return list({probe.name: probe for probe in reversed(self.bench.typical)}.values())

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(re.findall(r"\w+", re.sub(r"#.*", "", "\n".join(self.rights))))

    @cached_property
    def spellings(self) -> list[list[str]]:
        return [self.words_of(source) for source in self.rights]

    @cached_property
    def oddities(self) -> set[str]:
        """The functions that only one of the bank's answers calls, which a teacher would not."""
        counts = Counter(word for found in self.spellings for word in set(found))
        rare = {word for word, count in counts.items() if count == 1 and word.isidentifier()}
        return {word for word in rare if word.islower() and word not in self.spellings[0]}

    def words_of(self, source: str) -> list[str]:
        return words.words(*self.functions_of(Code(source)))

    def functions_of(self, code: Code) -> list[ast.stmt]:
        """The statements that the tests' calls draw on."""
        found = {s for name in self.bench.exercise.names for s in code.drawn_on(name)}
        return [statement for statement in code.tree.body if statement in found]

    def trace(self, codes: list[Code], probe: Probe) -> list[Traced]:
        seen = self.bench.run([naming_parts(code) for code in codes], [probe], inside=1)
        return [Traced(code, one.values, one.reached) for code, (one,) in zip(codes, seen)]

    def traced(self, probe: Probe) -> list[Traced]:
        if probe not in self._traced:
            codes = [Code(source, ["np"], probe.name) for source in self.rights]
            codes = [code for code in codes if probe.name in code.functions]
            self._traced[probe] = self.trace(codes, probe)
        return self._traced[probe]

    def values(self, probe: Probe) -> Counter[int]:
        """How many of the right answers come by each value on their way."""
        if probe not in self._values:
            held = (set(right.values.values()) for right in self.traced(probe))
            self._values[probe] = Counter(value for some in held for value in some)
        return self._values[probe]

    def named_values(self, probe: Probe) -> set[tuple[str, int]]:
        return {pair for right in self.traced(probe) for pair in right.named_values}

    def sound_values(self, probe: Probe) -> set[int]:
        """Those that most right answers come by, and not by chance."""
        half = len(self.traced(probe)) / 2
        return {value for value, count in self.values(probe).items() if value > 0 and count > half}

    def wrong_on(self, seen: list[Seen]) -> Probe:
        """The first typical probe with wrong values or, failing that, a wrong form."""
        pairs = list(zip(self.bench.typical, seen))
        for views in range(1, len(WORTH) + 1):
            for probe, one in pairs:
                if one.views[:views] != self.expected(probe).views[:views]:
                    return probe
        return self.bench.typical[0]

    def nearness_of_result(self, seen: Seen, probe: Probe) -> float:
        if seen.error:
            return min(seen.line, 40) / 100
        right = self.expected(probe)
        found = 0.7 + sum(
            w for w, own, other in zip(WORTH, seen.views, right.views) if own == other
        )
        gaps = [abs(own - other) for own, other in zip(seen.sample, right.sample)]
        closeness = sum(2 * (gap == 0) + 1 / (1 + gap / 1000) for gap in gaps)
        return found + closeness / max(len(seen.sample), len(right.sample), 1) * (len(gaps) > 1)

    def nearness_of_steps(self, seen: Seen, probe: Probe) -> float:
        """How many of its variables hold values that right answers come by."""
        right, own = self.values(probe), set(seen.values.values())
        has_result = self.expected(probe).views[0] in own and not self.is_right(seen, probe)
        return 1.5 * has_result + sum(1 if value > 0 else 0.2 for value in own if right[value])
