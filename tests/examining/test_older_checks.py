"""A course that keeps the check files of an earlier version gets the same kinds of outcome."""

import zipfile
from dataclasses import replace
from pathlib import PurePath

import pytest

from courseware.examining.job import Job, try_answers
from tests.tiny import ROOT, Tiny

ANSWERS = {
    "passed": "return 2 * x",
    "wrong value": "return 3 * x",
    "raised": "return scale * x",
    "not answered": "raise NotImplementedError()",
    "handed over": "import scipy\n    return scipy.special.xlogy(x, np.e**2)",
    "ran out of time": "while np.size(x) == 3: pass\n    return 2 * x",
}


@pytest.mark.slow
@pytest.mark.parametrize(("version", "shows_hidden_calls"), [(1, False), (2, True)])
def test_each_kind_of_outcome(built, version, shows_hidden_calls):
    tiny = Tiny(built)
    files = {path: data for path, data in tiny.coursework.files.items() if "checks" not in path}
    with zipfile.ZipFile(ROOT / f"tests/promises/release-{version}.zip") as stored:
        paths = (
            path for path in map(PurePath, stored.namelist()) if path.match("source/tiny/check*")
        )
        files |= {path.name: stored.read(str(path)) for path in paths}
    limits = replace(tiny.course.settings.limits, call_seconds=0.3)
    job = Job(replace(tiny.coursework, files=files), limits, [], True, [], [])
    sources = [f"def double(x):\n    {body}" for body in ANSWERS.values()]
    found = [o["verdicts"]["test_double"] for o in try_answers(job, "double", sources, False)]
    assert [verdict["kind"] for verdict in found] == list(ANSWERS)
    assert ("double(np.array([31337, 5, 6]))" in found[-1]["message"]) == shows_hidden_calls
