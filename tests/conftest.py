import errno
import gc
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import nbgrader.api
import pytest

from courseware import files
from courseware.build import build
from courseware.course import Course, checks_package
from courseware.examining import hosts
from courseware.sandbox import confinement
from tests import tiny as tiny_course

STOP_EXAMINERS = hosts.stop_all


def pytest_configure(config):
    """Git tracks `checks` once, so a fresh clone's generated folders lack their copies."""
    if not hasattr(config, "workerinput"):
        course = Course(tiny_course.ROOT)
        for folder in [*course.release.glob("*/"), *course.solutions.glob("*/")]:
            current = checks_package.for_release(course.settings.barred_packages)
            for path in set(folder.glob("checks/**/*.py")) - {folder / name for name in current}:
                path.unlink()
            files.write_all(folder, current)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would go through all the libraries


@pytest.fixture(scope="session", autouse=True)
def one_alembic():
    """For each new gradebook, nbgrader starts a program that always gives the same answer."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nbgrader.api, "get_alembic_version", cache(nbgrader.api.get_alembic_version))
        yield


@pytest.fixture(scope="session", autouse=True)
def warm_examiners():
    """Starting an examiners' host takes longer than most tests' marking, so hosts are kept."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hosts, "stop_all", lambda: None)
        yield
    STOP_EXAMINERS()


@pytest.fixture
def barred(monkeypatch):
    """`checks` as the build fills it in for this course."""
    monkeypatch.setattr("checks.libraries.BARRED", ("scipy", "sklearn"))


@pytest.fixture
def cold_examiners(monkeypatch):
    """For a test that changes what a host inherits when it starts."""
    STOP_EXAMINERS()
    monkeypatch.setattr(hosts, "stop_all", STOP_EXAMINERS)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("built")
    tiny_course.lay_out(root)
    build(Course(root))
    return root


@pytest.fixture
def tiny(built, tmp_path, monkeypatch):
    shutil.copytree(built, tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    return tiny_course.Tiny(tmp_path / "course")


@pytest.fixture
def confined():
    if reason := confinement.why_unavailable():
        pytest.skip(f"confinement is unavailable: {reason}")


@pytest.fixture
def without_landlock(cold_examiners):
    """Run a function in a thread to which, as on an old kernel, Landlock is unknown."""

    def run(function):
        def deprived():
            if not confinement.why_unavailable():
                import pyseccomp

                calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
                calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
                calls.load()
            return function()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(deprived).result()

    return run


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        give_up = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        give_up("no browser: install chromium, or set CHROMIUM to its path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        flags = ["--disable-background-networking", "--disable-quic", only_loopback]
        launched = playwright.chromium.launch(executable_path=path, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def command():
    """The full path of a command of this environment."""
    return lambda name: os.path.join(os.path.dirname(sys.executable), name)
