"""Run an answer against a notebook's real test cells, in this process."""

import contextlib
import copy
import io
import signal
import sys
import warnings
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from threadpoolctl import threadpool_limits

from courseware.course import Course
from courseware.examining.tester import run_test
from courseware.model.coursework import Role
from courseware.model.statements import statements

matplotlib.use("agg")
ROOT = Path(__file__).parents[2]
COURSE = Course(ROOT)
AUTOMATIC = {
    (name, exercise.id): exercise
    for name in COURSE.names
    for exercise in COURSE.coursework(name).exercises
    if exercise.tests
}


class TooSlow(BaseException):
    pass


@contextlib.contextmanager
def quietly(seconds=120):
    def stop(*_):
        raise TooSlow

    previous = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def student_modules(name):
    """Import the modules beside a notebook, afresh, since both courseworks use the same names."""
    with contextlib.chdir(ROOT / "source" / name):
        sys.path.insert(0, str(Path.cwd()))
        for module in ("helpers", "checks"):
            sys.modules.pop(module, None)
        try:
            return {module: __import__(module) for module in ("helpers", "checks")}
        finally:
            sys.path.pop(0)


@cache
def namespaces(name):
    """What each answer finds defined, by exercise: the given cells and the earlier functions."""
    threadpool_limits(1)
    student_modules(name)
    coursework, names, before = COURSE.coursework(name), {"__name__": "notebook"}, {}
    functions = [e.answer for e in coursework.exercises if e.is_function]
    with quietly():
        for cell in coursework.cells:
            before[cell.name] = dict(names)
            if cell.role is Role.GIVEN or cell in functions:
                exec(cell.source, names)
    return {**before, "end": names}


def run_answer(name, exercise, source, **overrides):
    names = {
        key: copy.deepcopy(value) if isinstance(value, np.ndarray | list) else value
        for key, value in namespaces(name)[exercise.id].items()
    }
    names |= {"In": [source], **overrides}
    for statement in statements(source):
        with contextlib.suppress(Exception):
            exec(statement.text, names)
    matplotlib.pyplot.close("all")
    return names


def criterion(test):
    return test.name.partition("-")[2] or "values"


def judge(name, exercise, source, **overrides):
    """Return the verdict on each criterion."""
    with quietly():
        names = run_answer(name, exercise, source, **overrides)
        return {criterion(test): run_test(test, dict(names)) for test in exercise.tests}


def lost(verdicts):
    return {name for name, verdict in verdicts.items() if not verdict.passed}
