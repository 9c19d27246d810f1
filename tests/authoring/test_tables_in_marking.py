"""What a test makes of a table, from the other side of the kernel's wall."""

import pytest

from courseware.course import Course
from courseware.examining.hosts import Job, try_answers
from tests import tiny

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("tables")]
IMPORTS = "import checks\nimport numpy as np\nimport pandas as pd"
GIVEN = "data = pd.DataFrame({'a': [1, 2], 'b': [3, 4]}, [7, 5])\n"
WITH_CHECKS = "@checks.criterion('f')\ndef _test(check):\n    "
OF_TABLES = [
    "assert f(data).equals(data * 2)",
    "assert (f(data) == data * 2).all().all()",
    "assert list(f(data)['b']) == [6, 8]",
    "pd.testing.assert_frame_equal(f(data), data * 2)",
    WITH_CHECKS + "check.call(f, data).equals(data * 2)",
]
OF_ARRAYS = [
    "assert (f(data) == np.array([[2, 6], [4, 8]])).all()",
    "assert f(data)[0, 1] == 6",
    "assert f(data).sum() == 20",
    "assert [list(row) for row in f(data)] == [[2, 6], [4, 8]]",
    WITH_CHECKS + "check.call(f, data).parts('one', 'two')[1].equals([4, 8])",
]
OF_THE_ARGUMENT = ["f(data)\nassert list(data['a']) == [1, 2]"]
ANSWERS = {
    "right": "return data * 2",
    "array": "return data.to_numpy() * 2",
    "misnamed": "return data.rename(columns={'b': 'B'}) * 2",
    "wrong": "return data * 3",
    "in place": "data *= 2\n    return data",
}


@pytest.fixture(scope="module")
def passes(tmp_path_factory):
    tiny.lay_out(root := tmp_path_factory.mktemp("tables"))
    tests = [*OF_TABLES, *OF_ARRAYS, *OF_THE_ARGUMENT]
    model = "def f(data):\n" + tiny.solution("    return data * 2", "    ")
    cells = [tiny.cell("imports", IMPORTS, locked=True), tiny.cell("f", model, solution=True)]
    cells += [tiny.graded(f"test_f-{n}", 1, GIVEN + test) for n, test in enumerate(tests)]
    tiny.write_source(root, cells)
    course = Course(root)
    job = Job(course.coursework("tiny"), course.settings.limits, [], True, [], [])
    sources = [f"def f(data):\n    {body}" for body in ANSWERS.values()]
    return {
        name: {test: outcome["verdicts"][f"test_f-{n}"]["passed"] for n, test in enumerate(tests)}
        for name, outcome in zip(ANSWERS, try_answers(job, "f", sources, False))
    }


def passed(passes, test):
    return {name for name, verdicts in passes.items() if verdicts[test]}


@pytest.mark.parametrize("test", OF_TABLES)
def test_a_wrong_column_name_fails_where_a_table_is_expected(passes, test):
    assert "right" in passed(passes, test) and not {"misnamed", "wrong"} & passed(passes, test)


@pytest.mark.parametrize("test", OF_ARRAYS)
def test_a_table_will_do_where_an_array_is_expected(passes, test):
    assert passed(passes, test) - {"in place"} == {"right", "array", "misnamed"}


def test_a_change_to_a_table_that_was_passed_in_is_seen(passes):
    assert set(ANSWERS) - passed(passes, OF_THE_ARGUMENT[0]) == {"in place"}
