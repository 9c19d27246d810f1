"""A mark scheme as numbered items, each of which keeps its identity when it is edited."""

import re
from dataclasses import asdict, dataclass, replace
from difflib import SequenceMatcher
from itertools import count, product

from courseware.marks.gradebook import Gradebook
from courseware.marks.review_settings import review_settings
from courseware.model.coursework import Coursework, Exercise
from courseware.model.stored import RUBRIC

# A bullet with its wrapped lines. A nested bullet or a new paragraph is guidance.
ITEM = re.compile(
    r"(?m)^[-*+] +\*\*(\d+(?:\.\d+)?)(?: marks?)?(?::\*\*|\*\*:) *(.+(?:\n +(?![-*+] )\S.*)*)"
)
ASIDE = re.compile(r"(\$[^$]+\$|`[^`]+`)|\s+\((?:[^()]|\([^()]*\))*\)")
LIKENESS = 0.6  # from here up, two texts are one item, wherever it has moved to


@dataclass(frozen=True)
class Item:
    id: int
    text: str
    points: float

    @property
    def for_students(self) -> str:
        """The text without what is in brackets, unless that is mathematics or code."""
        return ASIDE.sub(lambda match: match[1] or "", self.text)


Rubrics = dict[str, list[Item]]  # by exercise


def shows_items(gradebook: Gradebook) -> bool:
    return review_settings(gradebook.course).show_items


def guidance(exercise: Exercise) -> str:
    """All of the scheme but its items."""
    return ITEM.sub("", _scheme(exercise)).strip()


def stored(gradebook: Gradebook, coursework: Coursework) -> Rubrics:
    found = gradebook.get(RUBRIC.of(coursework.name)) or {}
    return {exercise: [Item(**item) for item in items] for exercise, items in found.items()}


def update(gradebook: Gradebook, coursework: Coursework) -> Rubrics:
    """Store the items as the source has them today."""
    old = stored(gradebook, coursework)
    new = {e.id: _items(e, old.get(e.id, [])) for e in coursework.exercises if e.by_person}
    plain = {exercise: list(map(asdict, items)) for exercise, items in new.items()}
    gradebook.put(RUBRIC.of(coursework.name), plain)
    return new


def score(exercise: Exercise, items: list[Item], ticks: list[int], adjustment: float) -> float:
    earned = min(sum(item.points for item in items if item.id in ticks), exercise.points)
    return round(min(max(earned + adjustment, 0), exercise.points), 6)


def mismatch(exercise: Exercise, items: list[Item]) -> str:
    """A warning, if the items do not add up to the question's marks."""
    total, points = round(sum(item.points for item in items), 6), exercise.points
    if not items or total == points:
        return ""
    effect = (
        f"Nobody gets more than {points:g}" if total > points else "Full marks need an adjustment"
    )
    return f"The items add up to {total:g}, but the question is out of {points:g}. {effect}."


def _scheme(exercise: Exercise) -> str:
    if not (cell := exercise.scheme):
        return ""
    public = set(filter(str.strip, cell.released.split("\n")))
    hidden = "\n".join(line for line in cell.source.split("\n") if line not in public).strip()
    if not hidden and cell is not exercise.answer:  # a scheme that students can read too
        return cell.source
    return re.sub(r"(?m)^.*(BEGIN|END) MARK SCHEME.*$", "", hidden)


def _items(exercise: Exercise, old: list[Item]) -> list[Item]:
    """Read a scheme's items. Each takes the id of the old one most like it, or in its place."""
    unused = count(max((item.id for item in old), default=0) + 1)
    new = [
        Item(next(unused), " ".join(text.split()), float(points))
        for points, text in ITEM.findall(_scheme(exercise))
    ]
    likeness = {
        (a, b): SequenceMatcher(None, a.text.split(), b.text.split()).ratio()
        for a, b in product(new, old)
    }
    pairs = sorted((p for p in likeness if likeness[p] >= LIKENESS), key=lambda p: -likeness[p])
    ids: dict[Item, int] = {}
    for item, earlier in [*pairs, *(zip(new, old) if len(new) == len(old) else ())]:
        if item not in ids and earlier.id not in ids.values():
            ids[item] = earlier.id
    return [replace(item, id=ids.get(item, item.id)) for item in new]
