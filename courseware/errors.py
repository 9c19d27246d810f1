"""The ways to fail, told apart by whose problem they are."""

import errno
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

# Of room, memory, processes, open files, or a disk or network share that has failed.
SHORTAGES = "ENOSPC EDQUOT EFBIG ENOMEM EAGAIN EMFILE ENFILE EIO EROFS ESTALE"


class CourseError(Exception):
    """The instructor must change something: a command, the course or a file."""


class MachineFault(Exception):
    """The marking machine failed. This never becomes a student's mark."""


class OurFault(Exception):
    """This package failed. Neither the student nor the machine is to blame. Its text is a log."""


class Unmarkable(Exception):
    """A submission cannot be marked automatically, and goes to a person."""


def is_the_machines(error: BaseException) -> bool:
    return isinstance(error, OSError) and errno.errorcode.get(error.errno or 0) in SHORTAGES.split()


@contextmanager
def faults_as_ours(but: type[Exception] = OurFault) -> Iterator[None]:
    """Raise any error that nothing expected as a fault of this package."""
    try:
        yield
    except (CourseError, MachineFault, OurFault, Unmarkable, OSError, but):
        raise
    except Exception as error:
        raise OurFault(describe_fault(error)) from error


def describe_fault(error: BaseException) -> str:
    """A log for whoever mends the package, without this machine's paths."""
    log = "".join(traceback.format_exception(error, limit=-30))
    return re.sub(r'File "[^"]*/([^"/]+/[^"/]+)"', r'File "\1"', log)[-10_000:]
