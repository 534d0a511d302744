"""The built-in apps and the command line for Windows, under Wine, on a grid whose master runs on Linux."""

import hashlib
import json
import os
import re
import ssl
import struct
import subprocess

import h5py
import mrcfile
import numpy as np
import pytest
from particles import angular_errors, correlation
from test_fbp import PHANTOM, folder_of_tiffs, nxtomo_over_several_files
from wine import windows_path

FOLDER = "Größe 試 😀"
CERTIFICATE_PROPERTY = 32  # How the registry marks the certificate itself.
ANGLES = "entry0000/sample/rotation_angle"
ONE_CORE = ["--cpus", 1, "--backends", "serial"]


@pytest.fixture
def mixed(lab, windows):
    """A master, a Linux worker and a Windows worker."""
    lab.start_master()
    lab.start_worker("tux", *ONE_CORE)
    windows.start_worker("win", *ONE_CORE, data=FOLDER + " data")
    (lab.folder / FOLDER).mkdir()
    return lab


def run_on_each_and_both(lab, windows, *words):
    """Leaves the job's results in linux/, windows/ and both/. The last two are the Windows CLI's work."""
    lab.run("run", *words, "--os", "linux", "--out", "linux")
    typed = [str(word).replace("/", "\\") for word in words]
    windows.run("run", *typed, "--os", "windows", "--out", "windows")
    job = json.loads(windows.run("run", *typed, "--no-duplicates", "--out", "both", "--json").stdout)
    assert {"tux", "win"} <= {pack["worker"] for pack in lab.ask("packs", job["id"])}


def assert_same_map(lab, name):
    expected = mrcfile.read(lab.folder / "linux" / name)
    assert expected.std() > 0
    for folder in "windows", "both":
        difference = mrcfile.read(lab.folder / folder / name) - expected
        assert np.linalg.norm(difference) < 1e-4 * np.linalg.norm(expected)


def test_windows_and_linux_share_an_fbp_job_with_the_same_result(mixed, windows):
    [scan] = nxtomo_over_several_files(mixed.folder / FOLDER)
    with h5py.File(mixed.folder / FOLDER / scan, "a") as file:
        del file[ANGLES]
        file[ANGLES] = h5py.ExternalLink("../raw/motor.h5", "rotation")
    run_on_each_and_both(mixed, windows, "fbp", f"{FOLDER}/{scan}")
    assert_same_map(mixed, "volume.mrc")

    tiffs, _, angles = folder_of_tiffs(mixed.folder / FOLDER)
    words = [windows_path(tiffs), "--angles", windows_path(mixed.folder / FOLDER / angles)]
    windows.run("run", "fbp", *words, "--os", "windows", "--out", windows_path(mixed.folder / FOLDER / "out"))
    report = json.loads((mixed.folder / FOLDER / "out/job.json").read_text())
    assert report["center"] == pytest.approx(PHANTOM.center, abs=0.2)


def test_windows_and_linux_share_an_align_job_with_the_same_result(mixed, windows):
    mixed.run("run", "simulate", "--box", 32, "--pixel", 5, "--particles", 3000, "--snr", 1, "--out", "Sär")
    words = ["Sär/particles.star", "--references", "Sär/true_map.mrc", "--angle-step", 15]
    run_on_each_and_both(mixed, windows, "align", *words)
    assert_same_map(mixed, "averages.mrcs")
    for folder in "windows", "both":
        errors = angular_errors(mixed.folder / folder / "aligned.star", mixed.folder / "linux/aligned.star")
        assert errors.max() < 0.1

    assert "@Z:/" in (mixed.folder / "both/aligned.star").read_text()
    windows.run("run", "reconstruct", "both\\aligned.star", "--os", "windows", "--out", "map")
    assert correlation(mixed.folder / "map/map.mrc", mixed.folder / "Sär/true_map.mrc") > 0.8


def test_a_worker_without_a_gpu_driver_says_so_and_computes_on_every_other_path(lab, windows):
    lab.start_master()
    windows.start_worker("win", "--cpus", 2)

    found = {path["backend"]: path for path in lab.ask("workers")[0]["paths"]}
    assert re.search("nvcuda.dll|without the CUDA Toolkit", found["cuda"]["problem"])
    words = ["fbp", *nxtomo_over_several_files(lab.folder), "--center", PHANTOM.center]
    volumes = []
    for backend in "serial", "openmp", "opencl":
        lab.run("run", *words, "--backend", backend, "--out", backend)
        volumes.append(mrcfile.read(lab.folder / backend / "volume.mrc"))
        assert np.linalg.norm(volumes[-1] - volumes[0]) < 1e-3 * np.linalg.norm(volumes[0])


def test_the_cli_logs_in_sends_files_and_fetches_them(grid, windows):
    windows.run("login", windows_path(grid.env.pop("TRAYGRID_INVITE")))
    folder = grid.folder / FOLDER
    (folder / "tools/bin").mkdir(parents=True)
    (folder / "tools/bin/grüß").write_text('#!/bin/sh\ncat "$1" >"$2.bin"; echo "$2"\n')
    (folder / "table.csv").write_text("word\r\nçà et là\r\n", encoding="cp1252")
    payload = b"\r\n\n\x1a\0" + os.urandom(100_000)
    (folder / "in.bin").write_bytes(payload)

    files = [
        "--table",
        f"{FOLDER}\\table.csv",
        "--encoding",
        "windows-1252",
        "--input",
        f"{FOLDER}\\in.bin",
        "--collect",
        "*.bin",
    ]
    places = ["--os", "linux", "--software", f"{FOLDER}\\tools", "--out", f"{FOLDER}\\out"]
    windows.run("run", *files, *places, "--", "grüß", f"{FOLDER}/in.bin", "{word}")
    assert (folder / "out/1/çà et là.bin").read_bytes() == payload
    assert windows.run("logs", 1, 1).stdout == "çà et là\n"

    windows.run("logout")
    assert "runs only on Linux" in windows.run("run", "--out", "x", "--", "true", status=2).stderr


def test_a_fetch_names_what_windows_cannot_store_and_brings_the_rest(grid, windows):
    for names, reason in [
        (["a:b"], "no name may hold ':'"),
        (["a\\..\\..\\up"], "no name may hold '\\'"),
        (["nul.txt"], "names a device"),
        (["end."], "may end in a point"),
    ]:
        script = 'if [ {index} = 1 ]; then touch "$@"; else touch fine; fi'
        job = grid.submit("--array", "1-2", "--collect", "*", "--", "sh", "-c", script, "sh", *names)
        grid.run("wait", job)
        assert reason in windows.run("fetch", job, "--out", job, "--delete", status=2).stderr
        assert (grid.folder / str(job) / "2/fine").exists()
        assert grid.ask("show", job)["state"] == "done"


def test_names_that_differ_only_in_case_are_both_fetched(grid, windows):
    grid.run("wait", job := grid.submit("--collect", "*", "--", "touch", "Maß", "MAß"))
    windows.run("fetch", job, "--out", "out")
    assert sorted(path.name for path in grid.folder.glob("out/1/M*")) == ["MAß", "Maß.collected"]


def test_the_cli_says_what_needs_linux(grid, windows):
    assert "runs only on Linux" in windows.run("run", "--local", "--out", "x", "--", "true", status=2).stderr
    assert "is for Linux" in windows.run("submit", "--shared", ".", "--", "true", status=2).stderr


def test_an_invite_without_a_pin_is_held_against_the_certificates_that_windows_trusts(lab, windows):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=lab"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split()], cwd=lab.folder, check=True, capture_output=True)
    lab.start_master("--cert", "c.pem", "--key", "k.pem")
    assert "cannot be trusted" in windows.run("jobs", status=3).stderr

    certificate = ssl.PEM_cert_to_DER_cert((lab.folder / "c.pem").read_text())
    store = r"HKCU\Software\Microsoft\SystemCertificates\Root\Certificates"
    key = f"{store}\\{hashlib.sha1(certificate).hexdigest().upper()}"
    blob = struct.pack("<3I", CERTIFICATE_PROPERTY, 1, len(certificate)) + certificate
    reg = windows.drive_c / "windows/system32/reg.exe"
    windows.run("add", key, "/v", "Blob", "/t", "REG_BINARY", "/d", blob.hex(), program=reg)
    assert json.loads(windows.run("jobs", "--json").stdout) == []
