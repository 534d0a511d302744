"""Releases made of the programs under test. They differ in their version file, so none needs compiling."""

import base64
import json
import os
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest
from lab import BIN, wait_until

EAGER = ["--cpus", 1, "--backends", "serial", "--update-every", "100ms"]
INSTALLED = (BIN.parent / "share/traygrid/version").read_text().strip()


def stage(lab, version, *, in_trial="", at_start=""):
    """Lays a release out. Its agent first runs the given lines of shell, if there are any."""
    folder = lab.folder / f"release-{version}"
    shutil.copytree(BIN.parent / "share/traygrid", folder / "share/traygrid")
    (folder / "bin").mkdir()
    for program in BIN.glob("traygrid-*"):
        if program.name != "traygrid-master":
            shutil.copy(program, folder / "bin")
    (folder / "share/traygrid/version").write_text(version)
    if in_trial or at_start:
        agent = folder / "bin/traygrid-agent"
        os.rename(agent, f"{agent}-proper")
        agent.write_text(
            f'#!/bin/sh\nulimit -c 0\ncase "$*" in\n*--trial) {in_trial} ;;\n*) {at_start} ;;\nesac\n'
            'exec "$0-proper" "$@"\n'
        )
        agent.chmod(0o755)
    return folder


def publish_key(lab):
    """Gives the grid its key, as an admin does before workers join. Returns the public half."""
    key = lab.run("release", "keygen", "release.key").stdout.strip()
    lab.run("release", "publish", "release.key.pub")
    return key


def start_grid_with_key(lab, *options):
    master = lab.start_master(*options)
    publish_key(lab)
    return master


def trust(lab, data="w"):
    """The worker's owner accepts the grid's present key."""
    lab.run("trust", lab.ask("release", "status")["key"], "--data", data, program="traygrid-worker")


def sign(lab, folder, *options, key="release.key"):
    if not (lab.folder / key).exists():
        lab.run("release", "keygen", key)
    lab.run("release", "sign", folder, "--key", key, *options)
    return folder


def publish(lab, version, *options, key="release.key", **flaws):
    folder = sign(lab, stage(lab, version, **flaws), key=key)
    lab.run("release", "publish", folder, *options)
    return folder


def resign(lab, signed, **changes):
    """The manifest with some changes, signed by the openssl command."""
    text = json.dumps(json.loads(signed["text"]) | changes)
    (lab.folder / "message").write_text("traygrid manifest\n" + text)
    command = ["openssl", "pkeyutl", "-sign", "-rawin", "-inkey", "release.key", "-in", "message"]
    signature = subprocess.check_output(command, cwd=lab.folder)
    return {"text": text, "signature": base64.b64encode(signature).decode()}


def edit_database(lab, master, sql, *values):
    """Makes the master offer what it would never have accepted."""
    if lab.database:
        pytest.skip("it works on SQLite's own file")
    master.terminate()
    master.wait()
    with closing(sqlite3.connect(lab.folder / "master/traygrid.db")) as database, database:
        database.execute(sql, values)
        database.create_function("crc32", 1, lambda text: zlib.crc32(text.encode()))
        database.execute("UPDATE briefs SET checksum = crc32(brief)")
    lab.start_master()


def report(lab, name="w"):
    """What the worker last said on the update route."""
    return next((each for each in lab.ask("release", "status")["workers"] if each["name"] == name), {})


def await_version(lab, version, name="w"):
    wait_until(lambda: report(lab, name).get("version") == version, f"{name} to run {version}")


def await_refusal(lab, name="w"):
    [refusal] = wait_until(lambda: report(lab, name).get("refusals"), "a refusal")
    return refusal["reason"]
