"""Hand out the answers to one question, so that no two people mark the same one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from courseware.marks import rubric
from courseware.model.coursework import Exercise, Json
from courseware.model.stored import OPEN, AnswerHold
from courseware.reviewing.desk import Desk, Refusal

HOLD_SECONDS = 20 * 60  # after which an idle person's answers can go to another
MOST_COMMENTS = 50

Marks = dict[str, tuple[float | None, bool]]


class Queue(ABC):
    """The answers to one question. Each one's key is the random id of its notebook."""

    stage = "first"
    template = "answer.html"

    def __init__(
        self, desk: Desk, exercises: list[Exercise], who: str, id_: str, title: str
    ) -> None:
        self.desk, self.gradebook, self.exercises, self.who = desk, desk.gradebook, exercises, who
        self.id, self.title = id_, title
        self.items = rubric.stored(desk.gradebook, desk.coursework).get(id_, [])

    @abstractmethod
    def _read_marks(self) -> Marks: ...

    @abstractmethod
    def shown(self, key: str) -> Json: ...

    @abstractmethod
    def _save(self, key: str, version: str | None, **change: Any) -> Json: ...

    @abstractmethod
    def comments(self) -> list[str]:
        """The comments written so far, the commonest first."""

    @cached_property
    def marks(self) -> Marks:
        """Each answer's mark and whether one is still needed, in the order of the keys."""
        return self._read_marks()

    @cached_property
    def waiting(self) -> list[str]:
        return [key for key, (_, waits) in self.marks.items() if waits]

    def next(self, after: str = "") -> Json | None:
        """The next answer that nobody has marked or has open. With none named, one's own."""
        self.gradebook.lock(self.desk.coursework)
        holders = {hold["key"]: hold["who"] for hold in self._holds() if self._is_here(hold)}
        free = [k for k in self.waiting if k != after and holders.get(k, self.who) == self.who]
        return self._first_of(sorted(free, key=lambda k: (k < after, k not in holders)))

    def neighbour(self, key: str, is_back: bool) -> Json | None:
        """Its neighbour in the list of every answer, marked or not."""
        if is_back:
            return self._first_of(
                [*(k for k in reversed(self.marks) if not key or k < key), key], True
            )
        return self._first_of(k for k in self.marks if key and k > key)

    def open(self, key: str, is_back: bool = False) -> Json:
        if key not in self.marks:
            raise Refusal("There is no such answer.")
        shown, number = self.shown(key), list(self.marks).index(key) + 1
        holder = self._hold(key, coming_back_to=self.waiting if is_back else ())
        return shown | {"key": key, "number": number, "holder": holder}

    def save(self, key: str, version: str | None, **change: Any) -> Json:
        """Save a `change`, which is as for `entering.enter`."""
        saved = self._save(key, version, **change)
        self._hold(key, is_begun=not saved["finished"])
        return saved

    def _student(self, key: str) -> str:
        if not (student := self.gradebook.student_of(key)):
            raise Refusal("There is no such answer.")
        return student

    def _first_of(self, keys: Iterable[str], is_back: bool = False) -> Json | None:
        for key in keys:
            try:
                return self.open(key, is_back)
            except Refusal:
                continue
        self._hold(None)
        return None

    def _holds(self) -> list[AnswerHold]:
        stored = self.gradebook.get(OPEN.of(self.desk.name)) or {"holds": []}
        return [hold for hold in stored["holds"] if hold["until"] > time.time()]

    def _is_here(self, hold: AnswerHold) -> bool:
        return hold["queue"] == f"{self.stage}/{self.id}"

    def _hold(
        self, key: str | None, is_begun: bool | None = None, coming_back_to: Iterable[str] = ()
    ) -> str | None:
        """Hold this answer, let go of those not kept, and commit. Name anyone else who has it."""
        self.gradebook.lock(self.desk.coursework)
        holds, until = self._holds(), time.time() + HOLD_SECONDS
        held = next((hold for hold in holds if self._is_here(hold) and hold["key"] == key), None)
        if key and not held:
            queue = f"{self.stage}/{self.id}"
            held = AnswerHold(who=self.who, queue=queue, key=key, until=0, is_kept=False)
            holds.append(held)
        for hold in (hold for hold in holds if hold["who"] == self.who):
            if hold is held and is_begun is not None:
                hold["is_kept"] = is_begun
            elif self._is_here(hold) and hold["key"] in coming_back_to:
                hold["is_kept"] = True
            hold["until"] = until if hold is held or hold["is_kept"] else 0
        self.gradebook.put(OPEN.of(self.desk.name), {"holds": holds})
        self.gradebook.commit()
        return held["who"] if held and held["who"] != self.who else None
