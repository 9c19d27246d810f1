import zipfile

import pytest

from tests.tiny import ROOT, Tiny


@pytest.fixture
def stored(tmp_path):
    """The course that version 1 left: due at 16:00 UTC on 2 March, with the policy `zero`."""
    with zipfile.ZipFile(ROOT / "tests/promises/release-1.zip") as archive:
        archive.extractall(tmp_path / "stored")
    return Tiny(tmp_path / "stored/course")
