"""A delimiter that is nearly right stops a release, and a typical comment does not."""

import pytest
from traitlets.config import Config

from courseware.build import make_release
from courseware.course import Course
from courseware.course.delimiters import Delimiters
from courseware.errors import CourseError
from tests.tiny import cell, graded, write_source

NEAR = """
### BEGIN HIDDEN TEST | ### BEGIN HIDEN TESTS | # begin hidden tests | #BEGIN  HIDDEN TESTS
### BEGN HIDDEN TESTS | # EBGIN HIDDEN TESTS | # BEGIN_HIDDEN_TESTS | # BEGINHIDDENTESTS
### START HIDDEN TESTS | # Start hidden tests | # START OF HIDDEN TESTS | ### HIDDEN TESTS BEGIN
### BEGIN HIDDEN | ### BEGIN TESTS | # BEGIN HIDDEN TEST 2 (3 points) | x = 1  # BEGIN HIDDEN TETS
### BEGIN\N{NO-BREAK SPACE}HIDDEN TESTS | ### BEGIN HIDDEN TEST CASES | # BEGIN HIDDEN TESTING
### BEGIN SOLUTON | # Begin Solution | ### BEIGN SOLUTOIN | # END SOLUTON
=== BEGIN MARKSCHEME === | === BEGIN MARKING SCHEME === | === begin mark scheme ===
### END HIDDEN TESTS | ### BEGINNING HIDDEN TESTS | ### BEGIN HIDDEN TEST - do not edit"""
TYPICAL = """
# HIDDEN TESTS | # hidden tests follow | # SOLUTION | ### YOUR SOLUTION HERE | ## Mark scheme
# Send solution | # FIND SOLUTION | # and solution | ## Begin testing | ## End of tests | # END
# Begin your solution here | ### BEGIN YOUR SOLUTION | # end of solution | # END OF TESTS
### BEGIN PUBLIC TESTS | ### BEGIN VISIBLE TESTS | # Begin simulation | # end resolution
# Begin dilution | ## End marker | # start solving | ## Start Markov chain | ### START SOLVER
# We begin solution of the system here | # Begin hidden layers | ### BEGIN HIDDEN LAYER
# Stop solutions | # start hidden test set | ## Start the solution"""


def lines(text):
    return text.strip().replace("\n", " | ").split(" | ")


@pytest.mark.parametrize("cell_type", ["code", "markdown"])
def test_near_misses_are_told_from_comments(cell_type):
    delimiters = Delimiters(Config())
    near = [line for line in lines(NEAR) if cell_type == "code" or not line.startswith("x")]
    assert [line for line in near + lines(TYPICAL) if delimiters.fault_in(line, cell_type)] == near


def test_code_is_no_delimiter():
    assert not Delimiters(Config()).fault_in("begin_solution = 1\nend_solution", "code")


@pytest.mark.parametrize("way", ["examined", "ordinary"])
@pytest.mark.parametrize("begin", ["SECRETS FORM HERE", "secrets from here", "BEGIN HIDDEN TESTS"])
def test_a_configured_delimiter_stops_the_release_but_not_marking(tmp_path, way, begin):
    test = graded("test_a", 1, f"# {begin}\nassert a == 1")
    write_source(tmp_path, [cell("a", "a = 1", solution=True), test])
    (tmp_path / "nbgrader_config.py").write_text(
        "c.ClearHiddenTests.begin_test_delimeter = 'SECRETS FROM HERE'\n"
        f"c.Build.ways = {{'tiny': '{way}'}}"
    )
    coursework = Course(tmp_path).coursework("tiny")
    with pytest.raises(CourseError, match=f"test_a has a misspelt .*{begin}.*Write SECRETS FROM"):
        make_release(Course(tmp_path), coursework)
