"""Nothing of a deleted job stays behind, on the master or on workers."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import pytest
from api import Api, command
from lab import wait_until
from phantom import Phantom
from stored import count_rows
from test_software import save_tar

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


def holders(folder, text):
    """The files under `folder` in which `text` stands."""
    found = []
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with suppress(OSError):
            if path.is_file() and text.encode() in path.read_bytes():
                found.append(path)
    return found


def await_removal(folder, *texts):
    for text in texts:
        wait_until(lambda text=text: not holders(folder, text), f"{text} to leave {folder.name}", 15)


def secret_files(lab, *names):
    """Each repeats a word of its own, and is too large to travel inline. Returns those."""
    words = [f"{name}-{secrets.token_hex(8)}" for name in names]
    for name, word in zip(names, words, strict=True):
        (lab.folder / name).write_text(word * 1000)
    return words


def test_workers_remove_a_deleted_jobs_files_unless_another_has_used_them(lab):
    lab.start_master("--lease-timeout", "2s")
    own, common, tool = secret_files(lab, "own", "common", "tool")
    save_tar(lab.folder / "tool.tar", {"bin/tool": (lab.folder / "tool").read_bytes()})
    workers = {name: lab.start_worker(name, *ONE_SLOT, "--machine", name) for name in ("present", "absent")}
    on_both = ("--replicas", 2, "--input", "common")
    doomed = lab.submit(*on_both, "--input", "own", "--software", "tool.tar", "--", "cat", "own")
    other = lab.submit(*on_both, "--", "true")
    for job in (other, doomed):
        lab.run("wait", job)
    assert all(holders(lab.folder / name, word) for name in workers for word in (own, common, tool))
    workers["absent"].kill()
    workers["absent"].wait()

    lab.run("delete", doomed)
    await_removal(lab.folder / "present", own, tool)
    lab.start_worker("absent", *ONE_SLOT)
    await_removal(lab.folder / "absent", own, tool)
    assert all(holders(lab.folder / name, common) for name in workers)
    lab.run("delete", other)
    for name in workers:
        await_removal(lab.folder / name, common)


def test_a_running_job_leaves_no_checkpoint_output_or_unsent_result(lab):
    master = lab.start_master("--lease-timeout", "2s")
    worker = lab.start_worker("w1", "--cpus", 2, "--backends", "serial")
    (word,) = secret_files(lab, "input")
    script = "tee state < input; rev input; touch $0.{index}; until [ -e $0.{index}.go ]; do sleep 0.02; done"
    options = ("--array", "1-2", "--input", "input", "--checkpoint", "state")
    job = lab.submit(*options, "--", "sh", "-c", script, lab.folder / "pack")
    wait_until(lambda: len(list(lab.folder.glob("pack.?"))) == 2, "both packs to begin")
    master.kill()
    (lab.folder / "pack.1.go").touch()
    wait_until(lambda: list(lab.folder.glob("w1/outbox/*.json")), "a result that cannot be sent")
    worker.kill()
    worker.wait()

    lab.start_master("--lease-timeout", "2s")
    lab.run("delete", job)
    lab.start_worker("w1", *ONE_SLOT)
    await_removal(lab.folder / "w1", word, word[::-1])


def test_an_apps_inputs_go_and_so_does_what_no_job_is_known_to_have_used(lab):
    lab.start_master("--lease-timeout", "2s")
    unclaimed = lab.folder / "w1/cache/00" / ("0" * 64)
    unclaimed.parent.mkdir(parents=True)
    unclaimed.write_text("from an earlier version")
    lab.start_worker("w1", *ONE_SLOT)
    wait_until(lambda: not unclaimed.exists(), "the unclaimed blob to go")
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(lab.folder / "patient.h5")
    lab.run("wait", job := lab.submit("fbp", "patient.h5"))
    assert list(lab.folder.glob("w1/cache/*/*"))
    lab.run("delete", job)
    wait_until(lambda: not list(lab.folder.glob("w1/cache/*/*")), "the scan to go", 15)
    assert "patient" not in lab.run("audit").stdout


@pytest.mark.sqlite_only
def test_arguments_and_variables_leave_the_database_its_log_and_the_audit_trail(grid):
    admin = Api.as_role(grid, "admin")
    (grid.folder / "table.csv").write_text("cell\nprivate-cell\n")
    options = ("--env", "KEY=private-variable", "--table", "table.csv", "--retries", 0)
    job = grid.submit(*options, "--", "sh", "-c", "echo $0 $1 $KEY >&2; false", "private-argument", "{cell}")
    grid.run("wait", job, status=1)
    crowd = [admin.submit(command(env={"KEY": "private-" * n}, needs={"cpus": 64})) for n in range(1, 60)]
    assert holders(grid.folder / "master", "private-variable")
    assert "private-argument" in grid.run("audit", "--json").stdout

    for each in (job, *crowd[::2], *crowd[1::2]):
        admin.call("DELETE", f"jobs/{each}")
    assert "private" not in grid.run("audit", "--json").stdout
    await_removal(grid.folder / "master", "private-")
    assert count_rows(grid, "jobs") == 0
