"""What `c.Review` sets in nbgrader_config.py."""

from traitlets import Bool, Float, Integer, List, TraitError
from traitlets.config import Configurable

from courseware.course import CONFIG_FILE, Course
from courseware.errors import CourseError


def _percent(default: float, help: str) -> Float:
    return Float(default, min=0, max=100, help=help).tag(config=True)


class Review(Configurable):
    show_items = Bool(False, help="Feedback shows the items earned and missed.").tag(config=True)
    sample_percent = _percent(10, "How much of the class is sampled for second marking.")
    sample_minimum = Integer(10, min=0, help="The fewest students sampled.").tag(config=True)
    pass_percent = _percent(50, "Every total below this is sampled too.")
    boundary_percents = List(
        Float(min=0, max=100), [60.0, 70.0], help="So is one near these, or near the pass mark."
    ).tag(config=True)
    margin_percent = _percent(2, "How near that is, of the coursework's marks.")
    tolerance_percent = _percent(10, "Of a question's marks. A larger difference is listed.")

    @property
    def boundaries(self) -> list[float]:
        return sorted({self.pass_percent, *self.boundary_percents})


def review_settings(course: Course) -> Review:
    try:
        settings = Review(config=course.config)
    except TraitError as error:
        raise CourseError(f"{CONFIG_FILE} has a wrong value: {error}") from None
    if any(0 < percent < 1 for percent in [settings.sample_percent, *settings.boundaries]):
        raise CourseError(f"In {CONFIG_FILE}, c.Review takes percentages: write 40, and not 0.4.")
    return settings
