"""`courseware build`: prove the tests on the model answers, then write the generated folders."""

import copy
import io
import logging
import os
import tempfile
import zipfile
from concurrent.futures import Executor, Future
from pathlib import Path

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from courseware import files
from courseware.console import say
from courseware.course import Course, solutions
from courseware.errors import CourseError
from courseware.examining import pool
from courseware.examining.job import Job, examine
from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.model.coursework import Coursework, Json
from courseware.model.pieces import Piece


def build(course: Course, names: list[str] | None = None) -> None:
    """Nothing is replaced until everything has been made and checked."""
    courseworks = [course.coursework(name) for name in names or course.names]
    if not courseworks:
        raise CourseError("There is no notebook at source/NAME/NAME.ipynb to build.")
    outputs: dict[Path, dict[str, bytes]] = {}
    with pool.local_pool(pool.local_jobs(None, 1024)) as (executor, _):
        trials = [
            (cw, _try(course, cw, executor, "source"), _try(course, cw, executor, "released"))
            for cw in courseworks
        ]
        for coursework, model, untouched in trials:
            say(f"{coursework.name}: marking the model answers and an untouched release")
            _require_marks(coursework, model.result(), untouched.result())
        say("Running the solutions")
        worked = [executor.submit(solutions.make, course, coursework) for coursework in courseworks]
        for coursework, solution in zip(courseworks, worked):
            outputs[course.solutions / coursework.name] = solution.result()
    for coursework in courseworks:
        outputs[course.release / coursework.name] = make_release(course, coursework)

    with open_gradebook(course) as gradebook:
        define(gradebook, courseworks)
    for folder, contents in outputs.items():
        files.write_all(folder, contents)
        for leftover in files.read_all(folder).keys() - contents.keys():
            (folder / leftover).unlink()
    for coursework in courseworks:
        path = course.release / f"{coursework.name}.zip"
        files.write(path, make_zip(coursework.name, outputs[course.release / coursework.name]))
        shown = os.path.relpath(path, course.root)
        say(f"{coursework.name}: {coursework.points:g} marks. Give students {shown}.")
    say("Next: after the deadline, run `courseware collect COURSEWORK ZIP`.")


def make_release(course: Course, coursework: Coursework) -> dict[str, bytes]:
    name, config = coursework.name, copy.deepcopy(course.config)
    # Cells' own records of when they ran, and a notebook's widget state, must not reach students.
    config.ClearOutput.remove_metadata_fields = {"collapsed", "scrolled", "execution"}
    log = logging.Logger("release", logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        directory = CourseDirectory(config=config, root=str(course.root), release_directory=scratch)
        directory.assignment_id = directory.notebook_id = name
        converter = GenerateAssignment(directory, config=config, no_database=True, log=log)
        converter.preprocessors = [*converter.preprocessors, _plain_metadata]
        config.SaveCells.enabled = False  # the gradebook is brought up to date separately
        converter.update_config(config)
        try:
            converter.start()
        except NbGraderException:
            raise CourseError(f"nbgrader could not make the release of {name}.") from None
        notebook = Path(scratch, name, f"{name}.ipynb").read_bytes()
    return {f"{name}.ipynb": notebook, **coursework.files}


def make_zip(name: str, contents: dict[str, bytes]) -> bytes:
    """Undated and uncompressed, so that every machine makes the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in sorted(contents.items()):
            entry = zipfile.ZipInfo(f"{name}/{path}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data)
    return buffer.getvalue()


def _plain_metadata(notebook: Json, resources: Json) -> tuple[Json, Json]:
    kernel = {key: value for key, value in notebook["metadata"].items() if key == "kernelspec"}
    notebook["metadata"] = {**kernel, "language_info": {"name": "python"}}
    return notebook, resources


def _try(course: Course, coursework: Coursework, executor: Executor, text: str) -> Future[Json]:
    # Plots earn no automatic marks, and are run with the solutions anyway.
    answers = [e.answer for e in coursework.exercises if not e.by_person]
    pieces = [Piece(cell.cell_type, getattr(cell, text), (cell.name,)) for cell in answers]
    job = Job(coursework, course.settings.limits, [course.root], True, pieces, [])
    return executor.submit(examine, job)


def _require_marks(coursework: Coursework, model: Json, untouched: Json) -> None:
    if problem := model["metadata"]["courseware"]["problem"]:
        raise CourseError(f"The model answers of {coursework.name} cannot be marked. {problem}")
    roles = {cell.id: cell for cell in coursework.cells}
    for cell in model["cells"]:
        for output in cell.get("outputs", []):
            if output["output_type"] == "error":
                where = roles[cell["id"]].name if cell["id"] in roles else cell["id"]
                cause = "\n".join(output["traceback"])
                raise CourseError(
                    f"In {coursework.name}, cell {where} fails with the model answers:\n{cause}"
                )
    for exercise in untouched["metadata"]["courseware"]["exercises"].values():
        for name, verdict in exercise["verdicts"].items():
            if verdict["passed"]:
                raise CourseError(
                    f"In {coursework.name}, cell {name} passes with no answer at all."
                )
