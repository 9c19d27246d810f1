"""A Dask worker is used only if it has this machine's versions."""

import os

import pytest

from courseware.errors import CourseError, MachineFault
from courseware.marks.cluster import Cluster

pytestmark = pytest.mark.slow


def test_a_worker_with_other_versions_is_refused_at_the_start_or_on_joining(tiny, tmp_path):
    from distributed import Client, LocalCluster

    def pretend(folder):
        import sys

        sys.path.insert(0, folder)

    metadata = tmp_path / "other/numpy-2.0.0.dist-info/METADATA"
    metadata.parent.mkdir(parents=True)
    metadata.write_text("Name: numpy\nVersion: 2.0.0\n")
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as workers:
        with Client(workers) as client:
            cluster = Cluster(client, tiny.coursework)
            cluster.require_same_versions()
            assert cluster.submit(os.path.basename, "a/b").result() == "b"
            client.run(pretend, str(tmp_path / "other"))
            with pytest.raises(CourseError, match="has numpy 2.0.0, and this machine"):
                cluster.require_same_versions()
            with pytest.raises(MachineFault, match="other versions"):
                cluster.submit(os.path.basename, "a/b").result()
