"""The ways to fail, told apart by whose problem they are."""

import re
import traceback


class CourseError(Exception):
    """The instructor must change something: a command, the course or a file."""


class MachineFault(Exception):
    """The marking machine failed. This never becomes a student's mark."""


class OurFault(Exception):
    """This package failed. Neither the student nor the machine is to blame."""


class Unmarkable(Exception):
    """A submission cannot be marked automatically, and goes to a person."""


MarkerFault = MachineFault  # its public name in earlier versions


def describe_fault(error: BaseException) -> str:
    """A log for whoever mends the package, without this machine's paths."""
    log = "".join(traceback.format_exception(error, limit=-30))
    return re.sub(r'File "[^"]*/([^"/]+/[^"/]+)"', r'File "\1"', log)[-10_000:]
