"""Read nbgrader_config.py, from the places and in the order that nbgrader does.

Every section of ours is defined here or in `settings`, so that `misspellings` knows them all.
"""

import sys
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from traitlets import Bool, Dict, Enum, Float, Integer, List
from traitlets.config import Config, Configurable, JSONFileConfigLoader, PyFileConfigLoader

from courseware.errors import CourseError
from courseware.model.coursework import Way

CONFIG_FILE = "nbgrader_config.py"
LOADERS = {"py": PyFileConfigLoader, "json": JSONFileConfigLoader}
NBGRADER_SECONDS = 30


class Build(Configurable):
    ways = Dict(
        Enum([way.value for way in Way]), help="By coursework, in place of the recorded way."
    ).tag(config=True)
    hints = Bool(True, help="False leaves checks.hint out of the release.").tag(config=True)


class Lateness(Configurable):
    per_day = Float(
        0, min=0, max=1, help="Share of the available marks lost for each day or part of one."
    ).tag(config=True)
    zero_after_days = Integer(
        None, min=0, allow_none=True, help="Work later than this gets 0."
    ).tag(config=True)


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


def load(root: Path) -> Config:
    if str(root) not in sys.path:  # a course's own plugins lie beside its configuration
        sys.path.append(str(root))
    folders = [*map(Path, reversed(jupyter_config_path())), root]
    paths = [
        folder / f"{name}.{kind}"
        for name in ("jupyter_config", "nbgrader_config")
        for folder in folders
        for kind in LOADERS
    ]
    config = Config()
    for path in filter(Path.is_file, paths):
        try:
            config.merge(LOADERS[path.suffix[1:]](path.name, str(path.parent)).load_config())
        except Exception as error:
            shown = path.name if path.parent == root else path
            raise CourseError(f"{shown} does not run: {error!r}") from None
    return config


def require_usual_layout(directory: CourseDirectory) -> None:
    usual = directory.trait_defaults("directory_structure")
    if directory.directory_structure != usual:
        raise CourseError(f"courseware needs c.CourseDirectory.directory_structure to be {usual}.")


def readable(setting: str, private: list[Path]) -> str:
    """One of `c.Examiner.readable_folders`, as a full path."""
    named, path = f"c.Examiner.readable_folders names {setting}", Path(setting).expanduser()
    for secret in map(Path.resolve, private):
        if (
            secret.is_relative_to(folder := (private[0] / path).resolve())
            or secret in folder.parents
        ):
            raise CourseError(
                f"{named}, but students' code may never read the course's own folders. "
                "Move the package out of the course, or put it beside the notebook in source/."
            )
    if folder == Path.home().resolve() or folder.parts[1] in ("proc", "dev", "sys"):
        raise CourseError(f"{named}, which is private. Name only the package's own folder.")
    if not path.is_absolute():
        raise CourseError(f"{named}. Give its full path, which is {folder}.")
    return str(path)


def ordinary_seconds(config: Config, cell_seconds: float) -> float:
    """The time for an ordinary cell: nbgrader's, unless the course sets only ours."""
    unset = cell_seconds if "cell_seconds" in config.Examiner else NBGRADER_SECONDS
    seconds = config.Execute.get("timeout", config.ExecutePreprocessor.get("timeout", unset))
    return float(seconds) if seconds and seconds > 0 else cell_seconds
