"""What `c.Review` sets in nbgrader_config.py."""

from traitlets import TraitError

from courseware.course import CONFIG_FILE, Course
from courseware.course.configuration import Review
from courseware.errors import CourseError


def review_settings(course: Course) -> Review:
    try:
        settings = Review(config=course.config)
    except TraitError as error:
        raise CourseError(f"{CONFIG_FILE} has a wrong value: {error}") from None
    if any(0 < percent < 1 for percent in [settings.sample_percent, *settings.boundaries]):
        raise CourseError(f"In {CONFIG_FILE}, c.Review takes percentages: write 40, and not 0.4.")
    return settings
