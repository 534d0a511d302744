"""Software made from lists of packages, on sandboxed workers. The lists are resolved for real."""

import base64
import functools
import http.server
import json
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile

import pytest
import traygrid
import zstandard
from lab import ROOT

pytestmark = pytest.mark.sandbox("on")

PASSWORD = "pw-for-the-index"
FIT = """
import json, os, sys, numpy
print(json.dumps([numpy.arange(int(sys.argv[1]) + 1).sum().item(), numpy.__version__, sys.version_info[:2]]))
assert sys.prefix == os.environ["TRAYGRID_SOFTWARE"] and numpy.__file__.startswith(sys.prefix)
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environments")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def with_shared_cache(lab, cache, monkeypatch):
    (lab.folder / "cache/traygrid").mkdir(parents=True)
    (lab.folder / "cache/traygrid/environments").symlink_to(cache)
    monkeypatch.chdir(lab.folder)
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, lab.env[name])


@pytest.fixture
def index(lab):
    """An index that wants a password, with one package. Its `requests` are those that it has served."""
    page = lab.folder / "index/labtool"
    page.mkdir(parents=True)
    with zipfile.ZipFile(page / "labtool-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("labtool.py", "def main():\n    print('the tool of the lab')\n")
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: labtool\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nlabtool = labtool:main\n",
            "RECORD": "labtool.py,,\n",
        }.items():
            wheel.writestr(f"labtool-1.0.dist-info/{name}", text)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            if (
                self.headers["Authorization"]
                != f"Basic {base64.b64encode(f'me:{PASSWORD}'.encode()).decode()}"
            ):
                return self.send_error(401)
            server.requests.append(self.path)
            return super().send_head()

    handler = functools.partial(Handler, directory=page.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.url = [], f"http://me:{PASSWORD}@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def archives_in(cache):
    return set(cache.glob("archives/*/environment.tar.zst"))


def files_of(archive):
    with (
        zstandard.open(archive) as stream,
        tarfile.open(fileobj=stream, mode="r|") as tar,
    ):
        return {entry.name: tar.extractfile(entry).read() if entry.isfile() else None for entry in tar}


def test_the_manuals_examples_share_one_environment_between_the_command_and_python(grid, cache):
    (grid.folder / "fit.py").write_text(FIT)
    (grid.folder / "requirements.txt").write_text("numpy==2.1.3\r\ntraygrid==0.1.0\r\n", "utf-16")
    manual = (ROOT / "docs/software.md").read_text().replace("1-1000", "1-4")
    grid.run(*shlex.split(re.findall(r"^traygrid (run --requirements .*)", manual, re.MULTILINE)[0]))
    expected = [10, "2.1.3", list(sys.version_info[:2])]
    assert json.loads((grid.folder / "fits/4/stdout").read_text()) == expected
    made = archives_in(cache)

    example = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[0]
    names = {"grid": traygrid.connect(grid.invite_file("admin"))}
    exec(example.replace('"numpy>=2", "scipy"', '"numpy==2.1.3"'), names)
    names["job"].wait().fetch("again")
    assert json.loads((grid.folder / "again/4/stdout").read_text()) == expected
    assert archives_in(cache) == made
    assert grid.log("w1").count("unpacked environment") == 1


def test_a_private_index_is_asked_once_and_its_password_stays_on_this_machine(grid, cache, index):
    (grid.folder / "requirements.txt").write_text(f"--index-url {index.url}\nlabtool\n")
    before = archives_in(cache)
    command = ["run", "--requirements", "requirements.txt", "--out", "out", "--", "labtool"]
    assert "Uploaded" in grid.run(*command).stderr
    assert (grid.folder / "out/1/stdout").read_text() == "the tool of the lab\n"

    (archive,) = archives_in(cache) - before
    kept = [*filter(None, files_of(archive).values()), json.dumps(grid.ask("show", 1)).encode()]
    assert not any(PASSWORD.encode() in content for content in kept)

    index.requests.clear()
    (grid.folder / "requirements.txt").write_text(f"--index-url {index.url}\n\nlabtool  # Ours.\n")
    assert "Uploaded" not in grid.run(*command).stderr
    assert index.requests == []


def test_a_conda_file_brings_its_python_its_programs_and_the_users_project_as_it_is_now(grid):
    project = grid.folder / "project"
    project.mkdir()
    (project / "pyproject.toml").write_text('[project]\nname = "model"\nversion = "1"\n')
    (project / "environment.yml").write_text(
        "name: model\nchannels: [conda-forge]\ndependencies:\n- python=3.12\n- jq\n- pip:\n  - -e .\n"
        "prefix: /home/me/envs/model\n"
    )
    script = """python -c 'import model, sysconfig as s; print([model.RATE, s.get_config_var("LIBDIR")])' |
        tr "'" '"' | jq -r '.[0], (.[1] | ltrimstr(env.CONDA_PREFIX))'"""
    for rate in 1, 22:
        (project / "model.py").write_text(f"RATE = {rate}\n")
        grid.run("run", "--conda", project / "environment.yml", "--out", rate, "--", "sh", "-c", script)
        assert (grid.folder / f"{rate}/1/stdout").read_text() == f"{rate}\n/lib\n"


def test_an_export_from_another_system_keeps_the_versions_of_its_programs_or_is_refused(lab, cache):
    lab.start_master()
    export = """# platform: osx-arm64
@EXPLICIT
https://conda.anaconda.org/conda-forge/osx-arm64/libffi-3.0.1-h3422bc3_5.tar.bz2
https://conda.anaconda.org/conda-forge/osx-arm64/python-3.12.1-hdf0ec26_1_cpython.conda
https://conda.anaconda.org/conda-forge/osx-arm64/jq-{}-h93a5062_0.conda#0123456789abcdef0123456789abcdef
"""
    (lab.folder / "list.txt").write_text(export.format("0.1"))
    assert "jq 0.1" in lab.run("submit", "--conda", "list.txt", "--", "jq", status=2).stderr
    (lab.folder / "list.txt").write_text(export.format("1.8.2"))
    warnings = lab.run("submit", "--conda", "list.txt", "--", "jq").stderr
    assert re.search(r"gets libffi \S+ for 3.0.1", warnings)
    assert "jq" not in warnings


def test_an_environment_for_windows_has_its_wheels_and_launchers(lab, cache):
    lab.start_master()
    (lab.folder / "requirements.txt").write_text('numpy==2.1.3\nsix; sys_platform == "linux"\n')
    before = archives_in(cache)
    lab.submit("--os", "windows", "--requirements", "requirements.txt", "--", "python", "-V")
    (archive,) = archives_in(cache) - before
    files = files_of(archive)
    for program in "python.exe", "Scripts/conda-unpack.exe", "Scripts/f2py.exe":
        assert files[program].startswith(b"MZ")
    assert any(re.search(r"numpy/.*win_amd64\.pyd$", name) for name in files)
    assert not any(name.endswith((".so", "site-packages/six.py")) for name in files)


def test_what_cannot_be_resolved_is_named_with_the_way_out_and_makes_no_job(lab, index):
    lab.start_master()
    (lab.folder / "requirements.txt").write_text(f"--index-url {index.url}\nlabtool==2\n")
    refusal = lab.run("submit", "--requirements", "requirements.txt", "--", "true", status=2).stderr
    assert re.search(r"requirements.txt cannot be resolved.*labtool==2.*Check the names", refusal, re.DOTALL)
    assert PASSWORD not in refusal

    (lab.folder / "environment.yml").write_text("channels: [conda-forge]\ndependencies: [jq=0.1]\n")
    with pytest.raises(traygrid.BadInput, match=r"(?s)jq 0\.1.*loosen the versions"):
        traygrid.connect(lab.invite_file("admin")).submit(["jq"], conda="environment.yml")
    both = lab.run("submit", "--conda", "environment.yml", "--software", ".", "--", "true", status=2)
    assert "not both" in both.stderr
    assert lab.ask("jobs") == []


def test_the_command_fetches_its_tools_for_a_bare_python_and_asks_for_one_if_there_is_none(lab, cache):
    lab.start_master()
    (lab.folder / "requirements.txt").write_text("six\n")
    command = ["submit", "--requirements", "requirements.txt", "--", "python", "-V"]
    lab.env["PATH"] = str(lab.folder / "bare/bin")
    assert "need Python 3.9 or later" in lab.run(*command, status=2).stderr

    subprocess.run([sys.executable, "-m", "venv", lab.folder / "bare"], check=True)
    assert "Fetching uv and rattler" in lab.run(*command).stderr
    assert "Fetching" not in lab.run(*command).stderr
    assert not list(lab.folder.glob("bare/lib/*/site-packages/uv"))
