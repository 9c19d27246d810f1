"""A note of who is being erased, which goes last, so that a `forget` that is stopped can go on.

Without it, the record that joins two years or two courseworks might be the first to go.
"""

from collections.abc import Mapping
from dataclasses import replace

from courseware.course import Course
from courseware.keeping.erasure import scrub
from courseware.keeping.student_data import StudentData
from courseware.marks.gradebook import Gradebook
from courseware.model.stored import FORGETTING

NOTED = ("place", "coursework", "student", "identity", "is_shared")


def begin(live: Gradebook, theirs: list[StudentData]) -> None:
    noted = {data.handle: {part: getattr(data, part) for part in NOTED} for data in theirs}
    live.put(FORGETTING, (live.get(FORGETTING) or {}) | noted)
    live.commit()


def restore(
    live: Gradebook, courses: Mapping[str, Course], everyone: list[StudentData]
) -> list[StudentData]:
    """`everyone`, with whoever is half erased as they were known before. `courses` are by place."""
    found = {data.handle: data for data in everyone}
    for handle, noted in (live.get(FORGETTING) or {}).items():
        if handle in found:
            found[handle] = replace(found[handle], **noted)
        elif noted["place"] in courses:
            found[handle] = StudentData(courses[noted["place"]], paths=[], **noted)
    return list(found.values())


def finish(live: Gradebook, theirs: list[StudentData]) -> None:
    handles = {data.handle for data in theirs}
    others = {h: noted for h, noted in (live.get(FORGETTING) or {}).items() if h not in handles}
    live.put(FORGETTING, others)
    live.commit()
    scrub(live)
