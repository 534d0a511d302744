import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from account import NOBODY, Desktop
from browser import chromium
from lab import BIN, Lab
from postgres import Postgres
from seaweed import WEED, Bucket, Seaweed
from visitor import PATIENCE_MS, Visitor
from wine import WINDOWS_BIN, Windows

SCIENTISTS_PACKAGES = ["numpy==2.1.3", "pandas==2.2.3", "scikit-learn==1.6.1", "snakemake==9.27.2"]


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    if not WEED.exists():
        pytest.skip("needs SeaweedFS, which scripts/test installs if it finds micromamba")
    with Seaweed(tmp_path_factory.mktemp("seaweed")) as store:
        yield store
    shutil.rmtree(store.folder)


def bucket_for(lab, request):
    """A new or restored data folder, which has had no planner yet, may take the bucket over."""
    if not request.node.get_closest_marker("bucket") and os.environ.get("TRAYGRID_TEST_BLOBS") != "s3":
        return None
    if request.node.get_closest_marker("disk"):
        pytest.skip("is about blobs on the master's disk or link")
    bucket = Bucket(lab, request.getfixturevalue("seaweed"))
    lab.before_master = lambda: (lab.folder / "master/planner").exists() or bucket.give_up()
    return bucket


@pytest.fixture(scope="module")
def postgres():
    """Its default for commits is one that the master must override."""
    with Postgres(fsync="off", synchronous_commit="off") as server:
        yield server


@pytest.fixture
def lab(tmp_path, request):
    """A folder with nothing running, and nobody logged in. Commands run in it.

    Many tests watch their packs through files in it, so its workers have a sandbox only if a mark says so.
    """
    sandbox = request.node.get_closest_marker("sandbox", pytest.mark.sandbox("off").mark)
    with Lab(tmp_path) as lab:
        lab.worker_defaults |= {"--sandbox": sandbox.args[0], "--priority": "normal"}
        lab.bucket = bucket_for(lab, request)
        if os.environ.get("TRAYGRID_TEST_STORE") == "postgresql":
            if request.node.get_closest_marker("sqlite_only"):
                pytest.skip("needs a grid that lies wholly in its folder, and goes by the master's clock")
            lab.database = request.getfixturevalue("postgres").new_database()
        yield lab
    for log in sorted(tmp_path.glob("*.log")):
        print(f"--- {log.name}\n{log.read_text()}")


@pytest.fixture
def grid(lab):
    """A lab with a master and one worker, w1, that has two slots and the CPU paths."""
    lab.start_master()
    lab.start_worker("w1", "--cpus", 2, "--backends", "openmp,serial")
    return lab


@pytest.fixture
def two_paths(lab):
    """A lab with a master and two workers, which count as two machines and compute on different paths."""
    lab.start_master()
    for backend in ("serial", "openmp"):
        lab.start_worker(backend, "--cpus", 1, "--backends", backend, "--machine", backend)
    return lab


@pytest.fixture
def desktop(request):
    """Outside pytest's own folder, which no other user may enter."""
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        lab.folder.chmod(0o755)
        lab.worker_defaults = {"--priority": "normal", "--when": "always"}
        yield Desktop(lab, getattr(request, "param", NOBODY))
        print(*(log.read_text() for log in lab.folder.glob("*.log")))


def pytest_itemcollected(item):
    if "wine_prefix" in item.fixturenames:
        item.add_marker("windows")


@pytest.fixture(scope="module")
def wine_prefix(tmp_path_factory):
    """The disk and the registry of a Windows machine, which the tests of one file share."""
    if not WINDOWS_BIN.exists():
        pytest.skip("needs scripts/build --windows")
    prefix = tmp_path_factory.mktemp("wine")
    yield prefix
    shutil.rmtree(prefix)


@pytest.fixture
def windows(lab, wine_prefix):
    with Windows(lab, wine_prefix) as windows:
        yield windows


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser, lab):
    """A test fails on any error in the browser's console, where breaches of the security policy also go."""
    with browser.new_context(ignore_https_errors=True, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        visitor = Visitor(lab, context)
        yield visitor
    assert visitor.unexpected_errors() == []


@pytest.fixture(scope="session")
def newcomer(tmp_path_factory):
    """The folder of programs of a new virtual environment, with the wheel and what a scientist would add."""
    folder = tmp_path_factory.mktemp("newcomer")
    (wheel,) = (BIN.parent / "share/traygrid-master").glob("traygrid-*-manylinux_*.whl")
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, wheel, *SCIENTISTS_PACKAGES], check=True)
    yield folder / "bin"
    shutil.rmtree(folder)
