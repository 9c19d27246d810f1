"""Weigh what two works share by how unlikely honest work is to share as much.

A trace weighs more the fewer have it. In each exercise, the weight that a pair shares is set
against what the other pairs share there, which gives a chance. The evidence is minus its logarithm,
and adds up over the exercises. benchmarks/similar.py shows what the constants do.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from courseware.model.pieces import words_of
from courseware.similarity.identical import BLANK, identical
from courseware.similarity.passages import Evidence, Handout
from courseware.similarity.works import Work

BLOCK = 200  # works weighed at once, which bounds the memory
WEIGHTS = {Evidence.CODE: 1, Evidence.PHRASE: 1.25, Evidence.WORD: 0.5, Evidence.MISTAKE: 3}
# A tiny class shows little of what is usual, so it is eked out with works that share nothing,
# and with pairs whose matches are the less likely the longer they are.
IMAGINED_WORKS, IMAGINED_PAIRS = 6, 30
STRENGTH_PER_UNIT = 8  # of evidence
MOST_FROM_ONE = 7.5  # exercise of several, so that one alone is never enough
USUAL = 1.5  # less evidence than this in an exercise counts against its being copied
SHARES_COPIED = (0.25, 0.9)  # of the exercises: a few, or nearly all
BAR, FEWEST = 2.0, 25  # the bar rises with the number of works, since each is one more chance
SUSPECT_SHARE, SUSPECT_STRENGTH = 0.5, 40  # a pair that shares as much is not typical
PHRASES_ENOUGH = 14  # rare ones, in one written answer
STRONGEST = 2000  # far past where the evidence stops growing


class Sameness(NamedTuple):
    """A pair is the same throughout, in a combination of answers that chance hardly explains."""

    is_verbatim: bool  # otherwise only the structure of the code is
    answers: int
    holders: int


@dataclass
class Pair:
    student: Work
    other: Work
    score: float = 0  # listed from 1
    exercises: list[int] = field(default_factory=list)
    cell_ids: dict[str, int] = field(default_factory=dict)  # with how many works have each
    sameness: Sameness | None = None


class Traces(NamedTuple):
    """All that is weighed of one work."""

    rows: np.ndarray  # for each trace: its hash, its kind, and the first exercise that has it
    texts: list[int]  # by exercise, a hash of the whole answer
    structures: list[int]  # and of the structure of its code


def traces_of(work: Work, given: Handout) -> Traces:
    found = {
        hash((exercise, how)): (Evidence.MISTAKE, exercise)
        for exercise, how in work.mistakes.items()
    }
    texts, shapes = defaultdict(set), defaultdict(set)
    for passage in work.passages:
        if is_begun := given.is_begun(passage):
            texts[passage.exercise].add(words_of(passage.text))
        for (kind, hashed), _ in given.traces(passage):
            found.setdefault(hashed, (kind, passage.exercise))
            if is_begun and kind is Evidence.CODE:
                shapes[passage.exercise].add(hashed)
    rows = [(hashed, kind, exercise) for hashed, (kind, exercise) in found.items()]
    places = range(len(given.coursework.exercises))
    return Traces(
        np.array(rows, [("hash", "i8"), ("kind", "i1"), ("exercise", "i2")]),
        [hash(frozenset(texts[n])) if n in texts else BLANK for n in places],
        [hash(frozenset(shapes[n])) if n in shapes else BLANK for n in places],
    )


class PairWeigher:
    """Weighs pairs of works: the class's, then any others, and last our solutions."""

    def __init__(self, works: list[Work], traces: list[Traces], is_written: list[bool]) -> None:
        self.works, self._students = works, sum(work.is_in_class for work in works)
        self.few = max(4, round(len(works) ** 0.5 / 2))
        self._traces, self._is_written = traces, is_written
        self._is_sole = is_written.count(False) == 1
        self._bar = np.log(max(len(works), FEWEST)) + BAR
        rows = np.repeat(np.arange(len(works), dtype="i4"), [len(some.rows) for some in traces])
        every = np.concatenate([some.rows for some in traces])
        self._hashes, counts = np.unique(every["hash"], return_counts=True)
        columns = np.searchsorted(self._hashes, every["hash"]).astype("i4")
        rarity = np.log((len(works) + IMAGINED_WORKS) / np.maximum(counts, 2)).astype("f4")
        kinds, by_kind = every["kind"], np.array([WEIGHTS[kind] for kind in Evidence], "f4")
        weights = np.rint(8 * rarity[columns] * by_kind[kinds]) / 8  # so that sums are exact
        ones = np.ones_like(weights)

        def matrix(values: np.ndarray, where: np.ndarray) -> sparse.csr_array:
            entries = values[where], (rows[where], columns[where])
            return sparse.csr_array(entries, shape=(len(works), len(counts)))

        self._holders = matrix(ones, ones > 0).T.tocsr()
        # Our solutions' wording counts even if many have it; if nearly all do, it was given out.
        is_ours = (rows == len(works) - 1) & (counts <= max(0.8 * len(works), FEWEST / 2))[columns]
        is_rare = (counts <= self.few)[columns] | is_ours
        self._code, self._words, self._phrases = [], [], {}
        for n, written in enumerate(is_written):
            here = every["exercise"] == n
            self._code.append(matrix(weights, here & (kinds == Evidence.CODE)))
            self._words.append(matrix(weights, here & (kinds != Evidence.CODE)))
            if written:
                self._phrases[n] = matrix(ones, here & (kinds == Evidence.PHRASE) & is_rare)

    def holders(self, hashed: int) -> np.ndarray:
        """The places of the works that have this trace."""
        start, end = self._holders.indptr[np.searchsorted(self._hashes, hashed) :][:2]
        return self._holders.indices[start:end]

    def pairs(self) -> list[Pair]:
        """The pairs to list. Each is weighed both ways round, so padding a copy hides nothing."""
        found: dict[tuple[int, int], Pair] = {}

        def note(places: Iterable[int], score: float, exercises: list[int]) -> Pair:
            first, second = sorted(places)
            pair = found.setdefault((first, second), Pair(self.works[first], self.works[second]))
            pair.score = max(pair.score, score)
            pair.exercises = sorted({*pair.exercises, *exercises})
            return pair

        for row, column, score, exercises in self._alike():
            note((row, column), score, exercises)
        structures = np.array([some.structures for some in self._traces])
        texts = np.array([some.texts for some in self._traces])
        for answers in (structures, texts):
            for group in identical(answers):
                sameness = Sameness(answers is texts, len(group.exercises), len(group.works))
                for two in combinations(group.works, 2):
                    note(two, group.score, group.exercises).sameness = sameness
        for cell_id, holders in self._rare_cell_ids().items():
            for two in combinations(holders, 2):
                if not (pair := note(two, 0, [])).cell_ids:
                    pair.score += 1
                pair.cell_ids[cell_id] = len(holders)
        listed = [found[first, second] for first, second in sorted(found) if first < self._students]
        return sorted(listed, key=lambda pair: -round(pair.score, 2))

    def _rare_cell_ids(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for place, work in enumerate(self.works):
            for cell_id in sorted(work.cell_ids):
                holders[cell_id].append(place)
        return {name: places for name, places in holders.items() if len(places) <= self.few}

    def _alike(self) -> Iterator[tuple[int, int, float, list[int]]]:
        chances = self._chances()
        for start in range(0, len(self.works), BLOCK):
            rows = np.arange(start, min(start + BLOCK, len(self.works)))
            evidence = self._evidence(rows, chances)
            odds = np.exp(evidence - USUAL)
            for n, (code, words) in enumerate(zip(self._code, self._words)):
                odds[n, (code[rows] + words[rows]).sum(axis=1) == 0] = 1  # a blank says nothing
            total = np.max([np.log(1 - p + p * odds).sum(axis=0) for p in SHARES_COPIED], axis=0)
            scores = np.maximum(total, 0) / self._bar
            for n, phrases in self._phrases.items():
                shared, whole = self._shared(phrases, rows)
                enough = shared**2 / whole / PHRASES_ENOUGH
                scores += np.where(enough >= 1, 1 + np.log(np.maximum(enough, 1)), 0)
                evidence[n][enough >= 1] = MOST_FROM_ONE
            for row, column in np.argwhere(scores >= 1).tolist():
                exercises = np.flatnonzero(evidence[:, row, column] > USUAL).tolist()
                yield start + row, column, float(scores[row, column]), exercises

    def _evidence(self, rows: np.ndarray, chances: list[np.ndarray]) -> np.ndarray:
        strengths, is_typical = self._strengths(rows)
        evidence = np.empty(strengths.shape, "f4")
        for n, strength in enumerate(strengths):
            # An answer that several unconnected students have is hardly more unusual than that.
            is_best = strength >= 0.9 * strength.max(axis=1, keepdims=True)
            is_rival = is_best & is_typical[n]
            rivals = is_rival.sum(axis=1, keepdims=True) - np.where(is_rival, 1, 0)
            chance = chances[n][is_typical[n].astype("i1"), strength]
            evidence[n] = -np.log(np.maximum(chance, rivals / 2 / len(self.works)))
        return evidence

    def _chances(self) -> list[np.ndarray]:
        """By exercise, by whether a pair is typical and by strength, the chance that another
        honest pair has as much."""
        most = 2 * self._bar if self._is_sole else min(MOST_FROM_ONE, self._bar + 0.5)
        by_length = np.exp(-np.minimum(np.arange(STRONGEST + 1) / STRENGTH_PER_UNIT, most))
        sample, chances = np.arange(0, self._students, self._students // BLOCK + 1), []
        for strength, is_typical in zip(*self._strengths(sample)):
            counts = np.bincount(strength[is_typical], minlength=STRONGEST + 1)
            as_much = counts[::-1].cumsum()[::-1]
            others = np.array([as_much, np.maximum(as_much - 2, 0)])  # less the pair, both ways
            seen = (others + IMAGINED_PAIRS * by_length) / (counts.sum() + IMAGINED_PAIRS)
            chances.append(np.maximum(seen, by_length))
        return chances

    def _strengths(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By exercise, how much of these works each work has; and whether that pair shows what
        is typical there. One that is alike elsewhere does not, or a ring would excuse itself."""
        strengths, wholes = [], []
        for code, words, is_written in zip(self._code, self._words, self._is_written):
            shared, whole = self._shared(code, rows)
            # All of a short answer counts for more than as much of a long one.
            of_code = shared * (shared / whole) ** 3
            of_words, _ = self._shared(words, rows)
            if not is_written:  # a handout's docstring is shared by those whose code differs
                of_words = np.minimum(of_words, of_code)
            strengths.append(of_code + of_words)
            wholes.append(whole)
        strength, whole = np.array(strengths), np.array(wholes)
        here = 0 if self._is_sole else 1  # with one exercise, there is nowhere else
        elsewhere = strength.sum(axis=0) - here * strength
        possible = whole.sum(axis=0) - here * whole
        is_typical = elsewhere < np.maximum(SUSPECT_SHARE * possible, SUSPECT_STRENGTH)
        is_typical[:, np.arange(len(rows)), rows] = False
        return np.minimum(strength, STRONGEST).astype("i2"), is_typical

    def _shared(self, weights: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of these works' traces that each other work has, and their whole weight."""
        own = weights[rows]
        shared = (own @ self._holders).toarray()
        shared[np.arange(len(rows)), rows] = 0
        return shared, np.maximum(own.sum(axis=1), 1).reshape(-1, 1)
