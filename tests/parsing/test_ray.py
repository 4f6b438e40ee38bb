"""Runs on a cluster that has two cores and talks to 127.0.0.1 alone."""

import contextlib
import os
import signal
import subprocess
import sys
from importlib.util import find_spec

import pytest

from spacy_dynoracle.parsing import parse

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")

# Ray's API server asks cloud metadata services where it runs, even with the dashboard and usage
# statistics off. Tasks do not need it.
CLUSTER = """
import sys, ray, ray._private.node
ray._private.node.Node.start_api_server = lambda self, **settings: None
assert ray.util.get_node_ip_address() == "127.0.0.1"
cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=10**8)
print(cluster.address_info["address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Loopback, on any system.
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    command = [sys.executable, "-c", CLUSTER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        address = process.stdout.readline().decode().strip()
        assert address.startswith("127.0.0.1:")
        yield address, process.pid


def busy_workers(cluster_pid):
    import ray  # noqa: F401  (Ray puts its own copy of psutil on the path.)

    psutil = pytest.importorskip("psutil")

    found = []
    for process in psutil.Process(cluster_pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "parse_in_worker" in "".join(process.cmdline()):
                found.append(process.pid)
    return found


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_killed_worker_and_a_killed_driver_lose_and_double_nothing(
    cluster, start_parse, wait_for, pipeline_dir, text, tmp_path
):
    address, cluster_pid = cluster
    source, output = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    for number in range(40):
        (source / f"{number:02}.txt").write_text(f"File {number}. {text}", encoding="utf-8")
    parse(pipeline_dir, source, tmp_path / "local")

    driver = start_parse(source, "--output", output, "--ray", address)
    os.kill(wait_for(lambda: busy_workers(cluster_pid))[0], signal.SIGKILL)
    wait_for(lambda: (output / "02.conllu").exists() or driver.poll() is not None)
    driver.kill()
    assert driver.wait() == -signal.SIGKILL
    assert not (output / "39.conllu").exists()
    first_written = (output / "00.conllu").stat().st_mtime_ns

    assert start_parse(source, "--output", output, "--ray", address).wait() == 0
    assert (output / "00.conllu").stat().st_mtime_ns == first_written
    assert contents(output) == contents(tmp_path / "local")
