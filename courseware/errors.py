"""The three ways to fail, told apart by whose problem they are."""


class CourseError(Exception):
    """The instructor must change something: a command, the course or a file."""


class MachineFault(Exception):
    """The marking machine failed. This never becomes a student's mark."""


class Unmarkable(Exception):
    """A submission cannot be marked automatically, and goes to a person."""


MarkerFault = MachineFault  # its public name in earlier versions
