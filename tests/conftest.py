import gc
import json
import os
import secrets
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("repeatable")

# A background job starts with Ctrl-C ignored, and would pass that on to the processes under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The test networks are tiny, and threads that wait for a busy core make them thirty times as slow.
os.environ["OMP_NUM_THREADS"] = "1"

RELEASE = "d80d4c8"
"""The last commit that wrote format 1."""
CLUSTER = os.environ.get("KBQA_TEST_CLUSTER")

# A developer's own settings must not point a test at a real knowledge base. Workers need the cluster.
for name in [name for name in os.environ if name.startswith("KBQA_") and name != "KBQA_TEST_CLUSTER"]:
    del os.environ[name]
# A server would otherwise start a process after a write, and could write to a graph that tests share.
os.environ["KBQA_AUTO_INDEX"] = "0"


_SLOWEST = ("training", "page", "api", "store")


def pytest_collection_modifyitems(items):
    """The long files go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in _SLOWEST)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The garbage collector would otherwise walk all the tests and all of torch, again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def cluster_url():
    if not CLUSTER:
        pytest.skip(
            "needs a cluster: set KBQA_TEST_CLUSTER to its URL (`.ci/opensearch FOLDER PORT` starts one)"
        )
    return CLUSTER.rstrip("/")


@pytest.fixture(scope="module")
def new_cluster_location(cluster_url):
    """Gives the URL of a knowledge base that does not exist yet, on each call. All are deleted afterwards."""
    prefix, numbers = f"kbqa-test-{secrets.token_hex(4)}-", count()
    yield lambda: f"{cluster_url}/{prefix}{next(numbers)}"
    # By name, since Elasticsearch refuses to delete by a pattern.
    with urlopen(f"{cluster_url}/{prefix}*/_alias") as reply:
        indices = list(json.load(reply))
    for start in range(0, len(indices), 50):
        urlopen(Request(f"{cluster_url}/{','.join(indices[start : start + 50])}", method="DELETE")).close()


@pytest.fixture(scope="module", params=["sqlite", "cluster"])
def new_location(request, tmp_path_factory):
    """Runs a test on both stores. Gives a location where there is no knowledge base yet, on each call."""
    if request.param == "cluster":
        return request.getfixturevalue("new_cluster_location")
    folder, numbers = tmp_path_factory.mktemp(request.param), count()
    return lambda: str(folder / f"{next(numbers)}.kb")


@pytest.fixture(scope="session")
def run_released(tmp_path_factory):
    """Runs Python source, with arguments, on the packages of the `RELEASE`. Gives what it printed."""
    folder, root = tmp_path_factory.mktemp("released"), Path(__file__).parents[1]
    command = ["git", "-C", root, "archive", RELEASE, "kbqa", "ingest", "api"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs a git checkout that holds the commit {RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    paths = os.pathsep.join(str(folder / each) for each in ("", "ingest", "api"))

    def run(source, *arguments):
        source = f"import gc; gc.disable()\n{source}\ngc.freeze()"  # a fifth of a short script's time
        command, settings = [sys.executable, "-c", source, *arguments], {**os.environ, "PYTHONPATH": paths}
        return subprocess.check_output(command, cwd=folder, env=settings, text=True)

    return run
