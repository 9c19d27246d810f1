"""Set out listed pairs for a person: in groups, side by side, with each reason in words."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import groupby
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from scipy.cluster.hierarchy import DisjointSet

from courseware.console import plural
from courseware.model.pieces import words_of
from courseware.pages.hiding_names import NameHider, signatures
from courseware.similarity.passages import Evidence, Handout, Passage, Span, Trace
from courseware.similarity.weighing import Pair, PairWeigher
from courseware.similarity.works import SOLUTIONS, Work

LARGEST_SHOWN_WHOLE = 6  # group; a larger one shows only the pairs that join it up
MOST_QUOTED = 100  # characters
MARKS = ("{}", "<mark>{}</mark>", '<mark class="rare">{}</mark>')


@dataclass
class Group:
    members: list[Work]
    shown: dict[int, Pair]  # by number, which is its place in the list
    pairs: int


@dataclass(frozen=True)
class Match:
    title: str
    reasons: list[str]
    sides: list[list[Markup]]


class Quote(NamedTuple):
    holders: int  # how many works have it
    text: str


def groups(pairs: list[Pair]) -> list[Group]:
    joined = DisjointSet(work for pair in pairs for work in (pair.student, pair.other))
    joining = [joined.merge(pair.student, pair.other) for pair in pairs]
    found: dict[Work, Group] = {}
    for number, (pair, joins) in enumerate(zip(pairs, joining), start=1):
        if (root := joined[pair.student]) not in found:
            found[root] = Group(sorted(joined.subset(root), key=lambda work: work.label), {}, 0)
        group = found[root]
        group.pairs += 1
        if joins or len(group.members) <= LARGEST_SHOWN_WHOLE or pair.other.label == SOLUTIONS:
            group.shown[number] = pair
    return list(found.values())


class Viewer:
    def __init__(self, given: Handout, weigher: PairWeigher, hide_names: bool) -> None:
        self.given, self.weigher, self.hide_names = given, weigher, hide_names
        self._traces = lru_cache(maxsize=256)(lambda passage: list(given.traces(passage)))
        self._everyone = [name for work in weigher.works for name in work.names]
        self._hider = lru_cache(maxsize=1)(self._new_hider)
        order = np.random.default_rng().permutation(len(weigher.works))  # or a code would tell
        self._codes = dict(zip(weigher.works, order + 1))

    def label(self, work: Work) -> str:
        if work is self.weigher.works[-1]:
            return "Our solutions"
        if self.hide_names:
            return f"{'Student' if work.is_in_class else 'Notebook'} {self._codes[work]}"
        return f"{work.name} ({work.label})" if work.name else work.label

    def only(self, count: int) -> str:
        total = len(self.weigher.works)
        if count == 2:
            return f"Only these 2 of {total}"
        return f"Only {count} of {total}" if count <= total / 4 else f"{count} of {total}"

    def matches(self, pair: Pair) -> list[Match]:
        return [self._match(pair, exercise) for exercise in pair.exercises]

    def _match(self, pair: Pair, exercise: int) -> Match:
        works = pair.student, pair.other
        sides = [[p for p in work.passages if p.exercise == exercise] for work in works]
        for n, work in enumerate(works):  # the answer may lie under another exercise
            if not sides[n]:
                wanted = self._all(sides[1 - n])
                sides[n] = [max(work.passages, key=lambda p: len(self._all([p]) & wanted))]
        both = self._all(sides[0]) & self._all(sides[1])
        counts = {trace: len(self.weigher.holders(trace.hash)) for trace in both}
        usual = max(len(self.weigher.works) / 2, self.weigher.few)
        is_ours = pair.other is self.weigher.works[-1]
        shared = {t: n for t, n in counts.items() if n <= usual or is_ours}
        reasons = self._reasons(pair, sides[0], shared)
        mistake = pair.student.mistakes.get(exercise)
        if mistake and mistake == pair.other.mistakes.get(exercise):
            count = len(self.weigher.holders(hash((exercise, mistake))))
            how = self._hidden(pair, mistake)
            reasons.append(f"{self.only(count)} failed its tests in this way: “{how}”")
        marked = [[self._marked(pair, passage, shared) for passage in side] for side in sides]
        return Match(self.given.coursework.exercises[exercise].title, reasons, marked)

    def _all(self, passages: list[Passage]) -> set[Trace]:
        return {trace for passage in passages for trace, _ in self._traces(passage)}

    def _have_all(self, traces: Iterable[Trace]) -> int:
        holders = (self.weigher.holders(hashed) for _, hashed in traces)
        return len(reduce(np.intersect1d, holders))

    def _reasons(self, pair: Pair, side: list[Passage], shared: dict[Trace, int]) -> list[str]:
        reasons, lines, words, quotes = [], [], {}, []
        for passage in side:
            text, found = self._hidden(pair, passage.text), self._traces(passage)
            for (start, end), traces in self._matching(passage, shared).items():
                if traces[0].kind is Evidence.CODE:
                    lines.append(Quote(self._have_all(traces), text[start:end]))
            phrases = {span: t for t, span in found if t in shared and t.kind is Evidence.PHRASE}
            runs = _joined(phrases)
            for start, end in sorted(runs, key=lambda run: len(range(*run)), reverse=True)[:1]:
                inside = [trace for (opens, _), trace in phrases.items() if start <= opens < end]
                quotes.append(Quote(self._have_all(inside), text[start:end]))
            in_runs = {place for run in runs for place in range(*run)}
            for trace, (start, end) in found:
                if trace.kind is Evidence.WORD and shared.get(trace) == 2 and start not in in_runs:
                    words[trace] = text[start:end]
        if lines:
            count, line = min(lines, key=lambda line: (line.holders, -len(line.text)))
            reasons.append(
                f"The code matches in {plural(len(lines), 'line')}. {self.only(count)} wrote "
                f"{_quoted(line)}, or the same in other names, in such a place."
            )
        if quotes:
            count, quote = max(quotes, key=lambda quote: len(quote.text))
            reasons.append(f"{self.only(count)} wrote {_quoted(quote)}.")
        if words:
            reasons.append(f"{self.only(2)} used {', '.join(map(_quoted, [*words.values()][:6]))}.")
        return reasons

    def _matching(self, passage: Passage, shared: dict[Trace, int]) -> dict[Span, list[Trace]]:
        """The lines and phrases of which most is shared, and the words that nobody else used."""
        by_span = defaultdict(list)
        for trace, span in self._traces(passage):
            if trace.kind is not Evidence.WORD or shared.get(trace) == 2:
                by_span[span].append(trace)
        found = {span: [t for t in traces if t in shared] for span, traces in by_span.items()}
        return {span: some for span, some in found.items() if 2 * len(some) >= len(by_span[span])}

    def _marked(self, pair: Pair, passage: Passage, shared: dict[Trace, int]) -> Markup:
        text, depths = self._hidden(pair, passage.text), np.zeros(len(passage.text), int)
        for (start, end), traces in self._matching(passage, shared).items():
            is_rare = min(shared[trace] for trace in traces) <= self.weigher.few
            depths[start:end] = np.maximum(depths[start:end], 2 if is_rare else 1)
        parts, start = [], 0
        for depth, run in groupby(depths.tolist()):
            part = text[start : (start := start + len(list(run)))]
            parts.append(Markup(MARKS[depth]).format(part))
        return Markup("").join(parts)

    def _hidden(self, pair: Pair, text: str) -> str:
        """The text, without names if so asked. A hidden one keeps its length, so spans hold."""
        if not self.hide_names:
            return text
        letters = list(text)
        for start, end in self._hider(pair.student, pair.other).spans(text):
            letters[start:end] = "█" * (end - start)
        return "".join(letters)

    def _new_hider(self, *works: Work) -> NameHider:
        coursework, own = self.given.coursework, [name for work in works for name in work.names]
        own += signatures((p.text for work in works for p in work.passages), coursework)
        return NameHider(coursework, own, self._everyone)


def _quoted(text: str) -> str:
    text = words_of(text)
    return f"“{text}”" if len(text) <= MOST_QUOTED else f"“{text[:MOST_QUOTED]}…”"


def _joined(spans: Iterable[Span]) -> list[Span]:
    runs: list[Span] = []
    for start, end in sorted(spans):
        earlier_start, earlier_end = runs[-1] if runs else (0, 0)
        if start < earlier_end:
            runs[-1] = earlier_start, end
        else:
            runs.append((start, end))
    return runs
