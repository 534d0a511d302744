"""A job's own software, unpacked once on each sandboxed worker."""

import io
import os
import tarfile
import zipfile

import pytest
from lab import wait_until
from recipes import run_recipe

pytestmark = pytest.mark.sandbox("on")

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
TOOL = b"#!/bin/sh\necho tool $1\n"
# Stand-ins for a packed environment, whose prefix is known only once it is unpacked.
CONDA = {
    "bin/conda-unpack": b'#!/bin/sh\necho "$PWD" >> prefix\n',
    "bin/python": b'#!/bin/sh\necho "$2" "$CONDA_PREFIX" "$(cat "$TRAYGRID_SOFTWARE/prefix")"\n',
    "conda-meta/history": b"",
}


def entry(name, kind=tarfile.REGTYPE, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.mode = kind, target, 0o4755
    return info


def save_tar(path, files, more=()):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for info in more:
            archive.addfile(info)
        for name, content in files.items():
            info = entry(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


def trees(lab, worker):
    return list((lab.folder / worker / "software").glob("*.size"))


def test_an_environment_is_unpacked_once_on_each_worker_and_outlasts_a_restart(lab):
    save_tar(lab.folder / "analysis.tar.gz", CONDA)
    (lab.folder / "fit.py").touch()
    lab.start_master()
    workers = [lab.start_worker(name, "--cpus", 2, "--backends", "serial") for name in ("w1", "w2")]
    run_recipe(lab, "software", {"1-1000": "1-40"})
    for index in range(1, 41):
        number, prefix, *unpacked_in = (lab.folder / f"fits/{index}/stdout").read_text().split()
        assert (number, unpacked_in) == (str(index), [prefix])

    for worker in workers:
        worker.terminate()
        worker.wait()
    lab.start_worker("w1", *ONE_SLOT)
    again = lab.run("run", "--software", "analysis.tar.gz", "--out", "again", "--", "python", "x", "1")
    assert "Uploaded" not in again.stderr
    assert [lab.log(name).count("unpacked analysis.tar.gz") for name in ("w1", "w2")] == [1, 1]


@pytest.mark.parametrize("sandbox", ["on", "landlock"])
def test_a_pack_cannot_change_the_software_and_does_not_find_it_among_its_files(lab, sandbox):
    save_tar(lab.folder / "env.tar", {"bin/tool": TOOL})
    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT, "--sandbox", sandbox)
    if "none" in lab.ask("workers")[0]["sandbox"]:
        pytest.skip(f"this system has no {sandbox} sandbox")
    script = 'cd "$TRAYGRID_SOFTWARE"; chmod -R u+w .; echo x > bin/tool; touch new; tool "$(ls . ~-)"'
    lab.run("run", "--software", "env.tar", "--out", "r", "--", "bash", "-c", script)
    assert (lab.folder / "r/1/stdout").read_text().split()[:3] == ["tool", ".:", "bin"]
    assert "env.tar" not in (lab.folder / "r/1/stdout").read_text()


def as_folder(path):
    (path / "bin").mkdir(parents=True)
    (path / "bin/réal").write_bytes(TOOL)
    (path / "bin/réal").chmod(0o755)
    (path / "bin/tool").symlink_to(path / "bin/réal")


def as_zip_from_a_mac(path):
    with zipfile.ZipFile(path, "w") as archive:
        info = zipfile.ZipInfo("my tools/bin/tool")
        info.external_attr = 0o100755 << 16
        archive.writestr(info, TOOL)
        archive.writestr("__MACOSX/bin/._tool", b"")


def as_tar_with_links(path):
    links = [entry("./env/bin/tool", tarfile.SYMTYPE, "../lib/tül"), entry("./env/pipe", tarfile.FIFOTYPE)]
    save_tar(path, {"./env/lib/tül": TOOL}, links)


def test_a_folders_links_work_on_a_sandboxed_worker(grid):
    as_folder(grid.folder / "tree")
    (grid.folder / "tree/bin/python").symlink_to("/home/ada/python")
    run = grid.run("run", "--software", "tree", "--out", "r", "--", "tool")
    assert "leads to /home/ada/python, which is not sent" in run.stderr


def test_software_comes_as_people_pack_it_also_to_a_local_run(lab):
    for save in (as_folder, as_zip_from_a_mac, as_tar_with_links):
        save(lab.folder / save.__name__)
        lab.run("run", "--software", save.__name__, "--out", "r", "--", "tool", save.__name__)
        assert (lab.folder / "r/1/stdout").read_text() == f"tool {save.__name__}\n"
    assert not list((lab.folder / "cache").rglob("*.tar"))


def test_no_entry_lands_outside_even_without_a_sandbox(lab):
    outside = lab.folder / "outside"
    outside.mkdir()
    (outside / "old").write_text("old")
    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT, "--sandbox", "off")
    for name, more in [
        ("../../../outside/new", []),
        (f"{outside}/new", []),
        ("door/new", [entry("door", tarfile.SYMTYPE, str(outside))]),
        ("twin", [entry("twin", tarfile.LNKTYPE, f"{outside}/old")]),
        ("twin", [entry("door", tarfile.SYMTYPE, str(outside)), entry("twin", tarfile.LNKTYPE, "door/old")]),
    ]:
        save_tar(lab.folder / "bad.tar", {"bin/tool": TOOL, name: b"new"}, more)
        failed = lab.run("run", "--software", "bad.tar", "--retries", 0, "--out", "r", "--", "tool", status=1)
        assert "cannot use the software bad.tar: its entry" in failed.stderr
        lab.run("worker", "enable", "w1")
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("old", "old")]
    assert not trees(lab, "w1")


def test_bad_software_is_named_with_its_fault(grid):
    folder = grid.folder
    (folder / "text.tar.gz").write_text("not an archive " * 100)
    save_tar(folder / "no-bin.tar", {"lib/x": b""})
    save_tar(folder / "unpack.tar", {"bin/conda-unpack": b"#!/bin/sh\necho no python >&2; exit 3\n"})
    save_tar(folder / "cut.tar.gz", {"bin/tool": os.urandom(3 << 20)})
    os.truncate(folder / "cut.tar.gz", 2 << 20)
    for name, status, words in [
        ("absent.tar", 2, "no such file"),
        ("text.tar.gz", 2, "no tar file"),
        ("no-bin.tar", 1, "must hold a bin/"),
        ("unpack.tar", 1, "no python"),
        ("cut.tar.gz", 1, "cannot be unpacked"),
    ]:
        run = grid.run("run", "--software", name, "--retries", 0, "--out", "r", "--", "true", status=status)
        assert words in run.stderr


def test_software_counts_toward_the_caches_limit(lab):
    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT, "--cache-size", "5M")
    for number in range(6):
        save_tar(lab.folder / "env.tar.gz", {"bin/tool": TOOL, "data": bytes([number]) * (4 << 20)})
        lab.run("run", "--software", "env.tar.gz", "--out", "r", "--", "tool")
    # Idle runners keep theirs.
    wait_until(lambda: len(list((lab.folder / "w1/software").glob("*/data"))) <= 4, "old trees to go")
