"""The parts that make an environment's archive, and the script that settles it on a worker."""

import io
import json
import os
import tarfile
import time

import pytest

from traygrid import BadInput
from traygrid._environments.builder import conda_unpack, report
from traygrid._environments.builder.settings import Settings
from traygrid._environments.builder.tree import Tree
from traygrid._environments.cache import prune


def entries_of(is_windows, site_packages, fill):
    written = io.BytesIO()
    with tarfile.open(fileobj=written, mode="w") as tar:
        fill(tree := Tree(tar, is_windows, site_packages))
        tree.finish()
    with tarfile.open(fileobj=io.BytesIO(written.getvalue())) as tar:
        return {entry.name: tar.extractfile(entry).read() if entry.isfile() else entry.type for entry in tar}


def test_nothing_is_written_through_a_link_and_the_first_of_two_files_stays():
    def fill(tree):
        tree.add_symbolic_link("lib64", "lib")
        tree.add_bytes("lib64/a.so", b"first")
        tree.add_bytes("lib/a.so", b"second")

    entries = entries_of(False, "lib/site-packages", fill)
    assert (entries["lib64"], entries["lib/a.so"]) == (tarfile.SYMTYPE, b"first")
    assert "lib64/a.so" not in entries


def test_an_archive_for_windows_has_launchers_one_spelling_of_a_folder_and_no_symbolic_link():
    def fill(tree):
        tree.add_bytes("Scripts/pydoc.exe", b"launcher")
        tree.add_symbolic_link("Lib/alias.py", "real.py")
        tree.add_bytes("Lib/real.py", b"")
        tree.add_bytes("lib/other.py", b"")
        tree.add_entry_point("fit", "model.cli:App.main [plots]")

    entries = entries_of(True, "Lib/site-packages", fill)
    assert entries["Scripts/fit.exe"] == entries["Scripts/conda-unpack.exe"] == b"launcher"
    assert b"from model.cli import App" in entries["Scripts/fit-script.py"]
    assert entries["Lib/alias.py"] == tarfile.LNKTYPE
    assert "Lib/other.py" in entries


def test_a_moved_program_keeps_its_length_and_a_moved_script_can_be_started():
    assert conda_unpack.moved_binary(b"\0/old/place/lib\0next", b"/old/place", b"/new") == (
        b"\0/new/lib\0\0\0\0\0\0\0next"
    )
    script = b"#!/old/bin/perl -w\n/old/share"
    assert conda_unpack.moved_text(script, b"/old", b"/new") == b"#!/new/bin/perl -w\n/new/share"
    assert conda_unpack.moved_text(script, b"/old", b"/a b") == b"#!/usr/bin/env -S perl -w\n/a b/share"


def test_messages_hide_passwords_and_tokens(capsys):
    report.failure(
        BadInput("https://me:p@ss@lab.example/simple https://lab.example/t/se-cret/own /data/t/x/y")
    )
    assert json.loads(capsys.readouterr().out) == [
        "BadInput",
        "https://***@lab.example/simple https://lab.example/t/***/own /data/t/x/y",
    ]


@pytest.fixture
def settings(tmp_path, monkeypatch):
    def read(pip="", conda="", **variables):
        (tmp_path / "pip.conf").write_text(pip)
        (tmp_path / "condarc").write_text(conda)
        files = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "CONDARC": str(tmp_path / "condarc")}
        monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), **files, **variables})
        return Settings()

    return read


def test_pips_variables_win_over_its_files(settings):
    pip = "[global]\nindex_url = https://a.example\nextra-index-url =\n  https://b.example\n"
    assert settings(pip, PIP_INDEX_URL="https://c.example").index_options() == [
        "--index-url https://c.example",
        "--extra-index-url https://b.example",
    ]


def test_conda_forge_stands_in_for_anacondas_channels_and_comes_from_the_users_mirror(settings):
    channels = ["defaults", "https://conda.anaconda.org/conda-forge/", "nodefaults"]
    assert settings().channel_urls(channels) == ["https://conda.anaconda.org/conda-forge"]
    mirrored = settings(conda="channel_alias: https://lab.example/conda/")
    assert mirrored.channel_urls(channels) == ["https://lab.example/conda/conda-forge"]


def test_archives_that_have_long_been_unused_are_pruned(tmp_path):
    for name, days in ("old", 100), ("recent", 80):
        (tmp_path / "archives" / name).mkdir(parents=True)
        os.utime(tmp_path / "archives" / name, (time.time() - days * 86400,) * 2)
    prune(tmp_path)
    assert os.listdir(tmp_path / "archives") == ["recent"]
