import shutil
import zipfile

import pytest

from courseware.course import Course
from tests.tiny import ROOT, Tiny


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    with zipfile.ZipFile(ROOT / "tests/promises/release-1.zip") as archive:
        archive.extractall(folder)
    return Course(folder / "course").root


@pytest.fixture
def stored(migrated, tmp_path):
    """A course that is marked already: due at 16:00 UTC on 2 March, with the policy `zero`."""
    return Tiny(shutil.copytree(migrated, tmp_path / "stored/course"))
