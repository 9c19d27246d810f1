"""No answer is run here, so the answers are made-up code of the right length."""

import csv
import random
import re
import shutil

import pytest

from benchmarks.similar_disguises import TUNED, disguised
from courseware import files
from courseware.cli import main
from courseware.course import Course
from courseware.marks.gradebook import open_gradebook
from courseware.similar import similar
from courseware.submissions.submission import Receipt
from demo import samples
from tests import tiny as tiny_course

CODE = ["double", "double_sum", "grand_total"]
PROSE = (
    "Doubling streches every gap between the numbers by just as much, so whatever stood in the "
    "middle before must still stand there afterwards, only twice as far from nought."
)


def made_up(name, seed):
    rng = random.Random(f"{name} {seed}")

    def term():
        call = rng.choice(["abs({})", "np.sqrt({})", "{}.sum()", "{}[::-1]", "max({})", "{}.T"])
        return f"{call.format(rng.choice('xyk'))} {rng.choice('+-*/')} {rng.randrange(30)}"

    lines = [f"y = {term()}", "for k in x:", f"    if {term()} < {term()}:"]
    lines += [f"        y += {term()}", f"    y = {term()}", f"return y + {term()}"]
    return f"def {name}(x):" + "".join(f"\n    {line}" for line in lines)


def own(seed):
    return {name: made_up(name, seed) for name in CODE}


def copied(answers, seed=0):
    return {k: disguised(v, TUNED, CODE, random.Random(seed)) for k, v in answers.items()}


class Class:
    def __init__(self, root, size, config=""):
        tiny_course.lay_out(root)
        tiny_course.Tiny(root).configure(config)
        self.root, self.course = root, Course(root)
        self.coursework = self.course.coursework("tiny")
        for number in range(size):
            self.hand_in(f"s{number}", own(number))

    def notebook(self, answers):
        return samples.notebook(self.coursework, answers)

    def hand_in(self, student, work, under="submitted", name="", file="tiny.ipynb", **receipt):
        folder = self.root / under / student / "tiny"
        if isinstance(work, dict):
            work = samples.encode(work if "cells" in work else self.notebook(work))
        files.write(folder / file, work)
        if name:
            made = Receipt("moodle", student, name, "", False, str(hash(work)), **receipt)
            files.write(folder / "receipt.json", made.encode())

    def people(self, rows, under="."):
        keys = ["name", "address", "number", "team"]
        (self.root / under / "nbgrader_config.py").touch()
        with open_gradebook(Course(self.root / under)) as gradebook:
            gradebook.put("people/tiny", {s: dict(zip(keys, row)) for s, row in rows.items()})
            gradebook.commit()

    def listed(self, **options):
        assert similar(self.course, "tiny", **options) is True
        self.page = (self.root / "reports/tiny-similar.html").read_text()
        self.words = " ".join(re.sub(r"<[^>]+>", "", self.page).split())
        with open(self.root / "reports/tiny-similar.csv", encoding="utf-8-sig") as file:
            heading, *self.rows = csv.reader(file)
        assert heading == ["Student", "Other", "Score", "Exercises"]
        return {(student, other): exercises for student, other, _, exercises in self.rows}


def with_exercises(root, count):
    """An empty class for a coursework of that many functions, and their names."""
    names, cells = [f"f{number}" for number in range(count)], []
    for name in names:
        stub = f"def {name}(x):\n" + tiny_course.solution("    return x", "    ")
        cells.append(tiny_course.cell(name, stub, solution=True))
        cells.append(tiny_course.graded(f"test_{name}", 1, f"assert {name}(1)"))
    group = Class(root, 0)
    tiny_course.write_source(root, cells)
    group.course = Course(root)
    group.coursework = group.course.coursework("tiny")
    return group, names


@pytest.fixture
def group(tmp_path):
    return Class(tmp_path, 12)


def test_an_honest_class_lists_nobody_though_twenty_wrote_the_obvious(tmp_path):
    group = Class(tmp_path, 25)
    obvious = {name: f"def {name}(x):\n    return np.sum(x * {len(name)})" for name in CODE}
    for number in range(20):
        group.hand_in(f"obvious{number}", obvious)
    for number in range(3):
        group.hand_in(f"blank{number}", {})
    assert group.listed() == {}
    assert "No pair is listed" in group.page


@pytest.mark.parametrize("size, way", [(1, "examined"), (40, "examined"), (12, "ordinary")])
def test_a_disguised_copy_with_moved_cells_is_listed(tmp_path, size, way):
    group = Class(tmp_path, size, f"c.Build.ways = {{'tiny': {way!r}}}")
    notebook = group.notebook(copied(own(0)))
    notebook["cells"] = [{**c, "id": None, "metadata": {}} for c in notebook["cells"][::-1]]
    group.hand_in("t", notebook)
    assert group.listed() == {("s0", "t"): "double; double_sum; grand_total"}
    assert f"Only these 2 of {size + 2} wrote" in group.words
    assert '<mark class="rare">y += ' in group.page


def test_two_copied_exercises_are_listed_below_a_whole_copy_and_one_is_not(group):
    group.hand_in("t1", own("t1") | copied({"double": own(1)["double"]}))
    group.hand_in("t2", copied(own(2)) | {"double_sum": own("t2")["double_sum"]})
    group.hand_in("t3", {"double": "\n\n".join(copied(own(3)).values())})  # all in one cell
    assert list(group.listed().items()) == [
        (("s3", "t3"), "double; double_sum; grand_total"),
        (("s2", "t2"), "double; grand_total"),
    ]


@pytest.mark.parametrize("exercises, copies", [(1, 1), (14, 3)])
def test_a_copy_of_the_only_exercise_or_of_a_few_of_many_is_listed(tmp_path, exercises, copies):
    group, names = with_exercises(tmp_path, exercises)
    for number in range(15):
        answers = {name: made_up(name, number) for name in names}
        group.hand_in(f"s{number}", answers)
    taken = {name: answers[name] for name in names[:copies]}
    group.hand_in("t", {name: made_up(name, "t") for name in names} | taken)
    assert group.listed() == {("s14", "t"): "; ".join(taken)}


@pytest.mark.parametrize("seed", range(3))
def test_exact_copies_of_usual_answers_are_listed_but_not_barely_begun_ones(tmp_path, seed):
    group, names = with_exercises(tmp_path, 10)
    ways, rng = ["x * {}", "np.multiply(x, {})", "sum([x] * {})"], random.Random(seed)

    def answers(bodies):
        return {name: f"def {name}(x):\n    return {body}" for name, body in zip(names, bodies)}

    usual = [answers(rng.choice(ways).format(n + 2) for n in range(10)) for _ in range(28)]
    for number, work in enumerate(usual):
        group.hand_in(f"s{number}", work)
    for twin in "12":
        group.hand_in(f"copy{twin}", usual[0])
        group.hand_in(f"blank{twin}", {})
        group.hand_in(f"begun{twin}", dict(list(usual[1].items())[:2]))
        group.hand_in(f"placeholder{twin}", answers(["0", "None", "[]", "-1", "x"] * 2))
    assert set(group.listed()) == {("copy1", "copy2"), ("copy1", "s0"), ("copy2", "s0")}
    assert "the same in all 10 answers, word for word. Only 3 of 37 have" in group.words


def test_a_handouts_docstring_lists_no_pair_whose_code_differs(group):
    for number in (0, 1):
        said = {name: " ".join(random.Random(name).sample(PROSE.split(), 25)) for name in CODE}
        work = {k: v.replace(":\n", f':\n    """{said[k]}"""\n', 1) for k, v in own(number).items()}
        group.hand_in(f"s{number}", work)
    assert group.listed() == {}


def test_a_ring_of_half_the_class_is_one_group(group):
    for number in range(7):
        group.hand_in(f"t{number}", copied(own(0), number))
    assert len(group.listed()) == 28
    assert group.words.count("A group of") == 1 and "A group of 8" in group.words
    assert group.page.count('class="pair"') == 7


def test_our_solutions_are_known_though_most_hand_them_in(tmp_path):
    group = Class(tmp_path, 2)
    tiny_course.Tiny(tmp_path).edit_source("Because $x+x=2x$.", PROSE)
    group.course = Course(tmp_path)
    for number in range(8):
        group.hand_in(f"t{number}", samples.model_answers(group.course.coursework("tiny")))
    assert {s for s, other in group.listed() if other == "solutions"} == {f"t{n}" for n in range(8)}


def test_a_written_answer_and_a_cells_id_each_list_a_pair(group):
    group.hand_in("s0", own(0) | {"why": PROSE})
    group.hand_in("s1", own(1) | {"why": PROSE.replace("just", "exactly")})
    for number, id_ in [(2, "9f3a61c2"), (3, "9f3a61c2"), (4, "cell-3"), (5, "cell-3")]:
        notebook = group.notebook(own(number))
        notebook["cells"].append(samples.code_cell("") | {"id": id_})
        group.hand_in(f"s{number}", notebook)
    assert group.listed() == {("s0", "s1"): "why", ("s2", "s3"): ""}
    assert "Only these 2 of 13 wrote “as much, so whatever stood" in group.words
    assert "Only these 2 of 13 have an added cell with the id 9f3a61c2" in group.words


def test_a_shared_comment_and_misspelling_add_to_the_score(group):
    line = "def double(x):\n    return np.sqrt(x)[::-1] + 3"
    for student, answers in [("s0", own(0)), ("t", copied(own(0)))]:
        group.hand_in(student, answers | {"double": line})
    group.listed()
    before = float(group.rows[0][2])
    remark = "\n# this bit came out wrong at first\nrecieved = 1"
    for student, answers in [("s0", own(0)), ("t", copied(own(0)))]:
        group.hand_in(student, answers | {"double": line + remark})
    assert group.listed() == {("s0", "t"): "double; double_sum; grand_total"}
    assert float(group.rows[0][2]) > before
    assert "wrote “this bit came out wrong at first”" in group.words
    assert "used “recieved”" in group.words


@pytest.mark.slow
def test_past_years_and_folders_are_compared_but_never_with_their_own_author(group, capsys):
    year = "archive/2025/submitted"
    group.hand_in("moodle-1", own("again"), name="Student One")
    group.hand_in("moodle-90", own("again"), year, name="Married Name")
    group.hand_in("moodle-2", own("namesake"), name="Student Two")
    group.hand_in("moodle-91", own("namesake"), year, name="Student Two")
    group.hand_in("moodle-3", own("number"))
    group.hand_in("moodle-3", own("number"), year)
    group.hand_in("s0", own(0), year)
    group.hand_in("x", own(1), "archive/.unfinished/submitted")
    group.hand_in("s2", own(2), "web")
    group.hand_in("y", copied(own(3)), "web")
    group.people({"moodle-1": ["", "one@x.test", "", ""], "moodle-2": ["", "", "07", ""]})
    then = {"moodle-90": ["", "One@x.test", "", ""], "moodle-91": ["", "", "8", ""]}
    shutil.copy(group.root / "gradebook.db", group.root / "archive/2025")
    group.people(then, "archive/2025")
    assert set(group.listed(against=[group.root / "web", group.root / "submitted"])) == {
        ("moodle-2", "archive/2025/submitted/moodle-91/tiny"),
        ("moodle-3", "archive/2025/submitted/moodle-3/tiny"),
        ("s3", str(group.root / "web/y/tiny/tiny.ipynb")),
    }
    assert "s0 and archive/2025/submitted/s0/tiny: they have one name" in capsys.readouterr().out


def test_a_teams_copies_are_one_work_but_the_nameless_are_not_a_team(group):
    for student in ("a1", "a2"):
        group.hand_in(student, own("a") | {"why": student}, name="Team A", team=True)
    for student in ("b1", "b2"):
        group.hand_in(student, own("b"), name="Team B")  # collected without a worksheet
    for student in ("c1", "c2"):
        group.hand_in(student, own("c"), name="Participant")
    assert set(group.listed()) == {("c1", "c2")}


def test_work_that_marking_refuses_is_compared_if_it_can_be_read(group, tmp_path, capsys):
    group.hand_in("cut", b'{"cells": [{"cell_type"')
    versions = {"a.ipynb": group.notebook(own("t")), "b.ipynb": group.notebook(copied(own(0)))}
    group.hand_in("two", tiny_course.zipped(tmp_path / "z", versions).read_bytes(), file="w.zip")
    broken = {name: code.replace("in x:", "in x") for name, code in own("broken").items()}
    group.hand_in("u1", broken)
    group.hand_in("u2", {name: re.sub(r"\by\b", "z", code) for name, code in broken.items()})
    assert set(group.listed()) == {("s0", "two"), ("u1", "u2")}
    assert "cut: tiny.ipynb is cut short" in capsys.readouterr().out
    assert "Not compared cut:" in group.words


def test_names_can_be_hidden_and_students_text_stays_text(group):
    group.hand_in("paper", b"%PDF-1.4", name="Third Person", file="Third.pdf")
    remark = "\n# <script>alert(1)</script> by Firstname Lastname, fl@x.test, firstnamelastnamecw"
    remark += "\n# By Pythagoras the other squares add up"
    answers = {name: code + remark for name, code in own("t").items()}
    group.hand_in("=cmd", answers, name="Firstname Lastname")
    group.hand_in("moodle-77", answers, name="Other Person")
    assert set(group.listed()) == {("'=cmd", "moodle-77")}
    assert "Firstname Lastname (=cmd)" in group.page and "<script" not in group.page
    assert set(group.listed(hide_names=True)) == {("'=cmd", "moodle-77")}
    assert not re.search("(?i)Firstname|Lastname|Other Person|Third|moodle-77|cmd|fl@", group.words)
    assert "By Pythagoras the other squares add up" in group.words


def test_the_command_writes_only_its_reports_and_names_a_wrong_folder(group, monkeypatch, capsys):
    monkeypatch.chdir(group.root)
    before = files.read_all(group.root)
    assert main(["similar", "tiny"]) == 0
    changed = dict(files.read_all(group.root).items() - before.items())
    assert set(changed) == {"reports/tiny-similar.csv", "reports/tiny-similar.html"}
    assert main(["similar", "tiny", "--against", "nowhere"]) == 2
    shutil.rmtree(group.root / "submitted")
    assert main(["similar", "tiny"]) == 2
    said = capsys.readouterr().err
    assert "nowhere is not a folder" in said and "Nothing has been collected" in said


@pytest.mark.slow
def test_a_shared_failure_is_a_reason_once_the_work_is_marked(tiny):
    wrong = "def double(x):\n    return np.array([2 * v for v in x if abs(v) % 7 < 5][::-1])"
    for student in ("s1", "s2"):
        tiny.submit(tiny.notebook(double=wrong, double_sum=made_up("double_sum", 0)), student)
    page = tiny.root / "reports/tiny-similar.html"
    similar(tiny.course, "tiny")
    assert "Pair 1" in page.read_text() and "failed its tests" not in page.read_text()
    tiny.mark()
    similar(tiny.course, "tiny")
    assert "Only these 2 of 3 failed its tests in this way" in page.read_text()


@pytest.mark.slow
def test_one_pair_can_be_printed_alone(group, browser):
    group.hand_in("t0", own(0))
    group.hand_in("t1", own(1))
    group.listed()
    page = browser.new_page()
    page.goto((group.root / "reports/tiny-similar.html").as_uri())
    page.click("text=Pair 2")
    page.emulate_media(media="print")
    shown = page.inner_text("body")
    first, second = (row[1] for row in group.rows)
    assert second in shown and first not in shown and "for a person to weigh" in shown
