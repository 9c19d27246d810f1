import re

import pytest

from courseware.course import Course
from courseware.errors import CourseError


def configured(root, line):
    (root / "nbgrader_config.py").write_text(line)
    return Course(root)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("c.Latness.per_day = 0.05", "c.Lateness.per_day"),
        ("c.lateness.per_day = 0.05", "c.Lateness.per_day"),
        ("c.Lateness.perday = 0.05", "c.Lateness.per_day"),
        ("c.Examiner.per_day = 0.05", "c.Lateness.per_day"),
        ("c.Examinor.call_second = 5", "c.Examiner.call_seconds"),
        ("c.Build.hint = False", "c.Build.hints"),
        ("c.Review.zzz = 1", "show_items"),
        ("c.Examiner.barred_packages = ['scikit-learn']", "'sklearn'"),
        ("c.Examiner.barred_packages = ['SciPy']", "'scipy'"),
        ("c.Examiner.barred_packages = ['scipy, sklearn']", "one name in each string"),
    ],
)
def test_a_misspelt_setting_stops_and_names_the_near_one(tmp_path, line, meant):
    with pytest.raises(CourseError, match=re.escape(meant)):
        configured(tmp_path, line)


def test_other_tools_settings_are_left_alone(tmp_path):
    lines = [
        "c.Exchange.timezone = 'UTC'",
        "c.Preview.width = 3",
        "c.MyLatePlugin.per_day = 2",
        "c.Builder.image = 'x'",
        "c.log_level = 10",
        "c.Examiner.barred_packages = ['torch', 'scipy.special', 'statistics']",
    ]
    assert configured(tmp_path, "\n".join(lines)).settings.barred_packages[0] == "torch"
