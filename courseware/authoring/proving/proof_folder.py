"""Read the course's proof/ folder. docs/authoring.md gives its formats."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from courseware.course import Course
from courseware.course.bank import BANK, FORM, UNSEEN, entries, text_of
from courseware.errors import CourseError
from courseware.model.coursework import Coursework, Exercise
from courseware.model.pieces import words_of


@dataclass(frozen=True)
class Answer:
    name: str
    is_right: bool
    source: str
    loses: frozenset[str] = frozenset()
    keeps: frozenset[str] = frozenset()
    share: float | None = None  # of the marks, as a reader would give them

    def complaint(self, lost: set[str]) -> str | None:
        if self.is_right:
            return f"is right, but loses {_listed(lost)}" if lost else None
        if not lost:
            return "is wrong, but gets full marks"
        if self.loses - lost:
            return f"should lose {_listed(self.loses - lost)}, but loses only {_listed(lost)}"
        return f"should keep {_listed(self.keeps & lost)}" if self.keeps & lost else None


def _listed(criteria: set[str] | frozenset[str]) -> str:
    return ", ".join(sorted(criteria))


def read_answers(
    course: Course, coursework: Coursework, exercise: Exercise, batch: str = BANK
) -> list[Answer]:
    criteria = {_key(test.grade_id): exercise.criterion(test) for test in exercise.tests}
    criteria |= {_key(criterion): criterion for criterion in criteria.values()}
    answers = []
    for path, header, source in entries(course.root, batch, coursework.name, exercise.id):
        try:
            answers.append(_answer(header, source, criteria))
        except ValueError as problem:
            raise CourseError(f"In {path}, `{header.strip()}` {problem}.") from None
    return answers


def _answer(header: str, source: str, criteria: dict[str, str]) -> Answer:
    pairs = [part.partition(":") for part in header.lstrip("#- ").split(";") if part.strip()]
    fields = {key.strip().lower(): value.strip() for key, _, value in pairs}
    kind = next(iter(fields))
    allowed = {"right": {"right"}, "wrong": {"wrong", "loses", "keeps", "share"}}.get(kind, set())
    if len(fields) < len(pairs) or not fields.keys() <= allowed:
        raise ValueError(f"is not like `# --- right: NAME` or `{FORM}`")

    def named(field: str) -> frozenset[str]:
        keys = [_key(name) for name in fields.get(field, "").split(",") if name.strip()]
        if not criteria.keys() >= set(keys):
            raise ValueError(f"names no criterion of these: {_listed(set(criteria.values()))}")
        return frozenset(criteria[key] for key in keys)

    if not re.fullmatch(r"0?\.\d+|0|1(\.0*)?", fields.get("share", "0")):
        raise ValueError("needs a share from 0 to 1, such as 0.5")
    share = float(fields["share"]) if "share" in fields else None
    return Answer(fields[kind], kind == "right", source, named("loses"), named("keeps"), share)


def _key(criterion: str) -> str:
    return words_of(criterion.lower().replace("-", " "))


def require_known_files(course: Course, coursework: Coursework, ids: list[str]) -> None:
    """Stop at a misnamed file in proof/, which would silently go untried."""
    folders = [course.root / "proof" / batch / coursework.name for batch in (BANK, UNSEEN)]
    for folder, path in [(f, path) for f in folders for path in sorted(f.rglob("[!.]*.*"))]:
        name = path.relative_to(folder).as_posix()
        if name not in [f"{id_}.txt" for id_ in ids] and "/." not in f"/{name}":
            raise CourseError(
                f"{path.relative_to(course.root)} is not ID.txt for an exercise of "
                f"{coursework.name}. Their ids are: {', '.join(ids)}."
            )


def read_equivalent(course: Course, coursework: Coursework, exercise: Exercise) -> set[str]:
    """The changed lines that the tests are right to pass."""
    path, listed = Path("proof/equivalent.toml"), set[str]()
    try:
        tables = tomllib.loads(text_of(course.root, path)) if (course.root / path).is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise CourseError(f"{path} is not valid: {error}") from None
    found = tables.get(exercise.id, [])
    for entry in found if isinstance(found, list) else [found]:
        match entry:
            case {"reason": str(reason), "mutants": list(lines)} if reason.strip():
                if entry.get("coursework", coursework.name) == coursework.name:
                    listed.update(words_of(str(line)) for line in lines)
            case _:
                raise CourseError(
                    f"In {path}, each [[{exercise.id}]] needs a reason and a list of mutants."
                )
    return listed
