"""Makes the grids that tests/e2e/test_upgrade.py opens, with the programs of a released version.

    TRAYGRID_BIN=RELEASED/bin python scripts/make_released_grids.py tests/e2e/released/0.1.0

Version 0.1.0 is commit dd4f8fc. Each archive holds a master's and a worker's data folder as a power cut left
them, and a backup from just before; the one for PostgreSQL also has a dump of the database. The certificate
authority is left out, and the tokens are those of a grid that never existed outside this script.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from lab import Lab, Word, wait_until
from postgres import Postgres, program, psql

# Jobs record the folder that they were submitted in, so it is one that tells nothing of this machine.
FOLDER = Path("/tmp/traygrid-released")
LEFT_OUT = {"ca.key", "ca.pem", "worker.install", "planner"}
RECONSTRUCT: list[Word] = ["reconstruct", "project/particles.star", "--method", "sirt", "--iterations", 15]


def shell(script: str) -> list[Word]:
    return ["--input", "numbers", "--", "sh", "-c", script]


def held_by(name: str) -> str:
    """Shell that waits as long as a file exists, which it does only while this script runs."""
    (FOLDER / name).touch()
    return f"while [ -e {FOLDER / name} ]; do sleep 0.05; done"


def await_packs(lab: Lab, job: int, **counts: int) -> None:
    wait_until(lambda: counts.items() <= lab.ask("show", job)["packs"].items(), f"job {job} to have {counts}")


def pause_midway(lab: Lab, name: str) -> int:
    job = lab.submit(*RECONSTRUCT, "--name", name)
    wait_until(lambda: lab.ask("show", job)["figures"].get("iteration", 0) >= 2, "a second iteration")
    lab.run("pause", job)
    await_packs(lab, job, running=0)
    return job


def run_apps(lab: Lab) -> int:
    """Returns a paused job that is to count as half-run."""
    sizes: list[Word] = ["--box", 16, "--particles", 60, "--per-stack", 20, "--snr", 1]
    lab.run("run", "simulate", *sizes, "--name", "finished app", "--out", "project")
    files = [path for path in (FOLDER / "project").rglob("*.*") if path.is_file() and path.name[0] != "."]
    hashes = {str(path.relative_to(FOLDER / "project")): hashlib.sha256(path.read_bytes()) for path in files}
    (FOLDER / "finished app.json").write_text(json.dumps({name: h.hexdigest() for name, h in hashes.items()}))
    lab.run("run", *RECONSTRUCT, "--name", "reference", "--out", "reference")
    pause_midway(lab, "paused app")
    return pause_midway(lab, "half-run app")


def run_commands(lab: Lab) -> None:
    """Leaves all three of the worker's cores busy."""
    (FOLDER / "numbers").write_text("".join(f"{number}\n" for number in range(3000)))
    work = "echo pack {index}; (echo {index}; cat numbers) > copy"
    array: list[Word] = ["--array", "1-3", "--collect", "copy"]
    lab.run("wait", lab.submit("--name", "finished", *array, *shell(work)))

    all_but_first = shell(f"[ {{index}} = 1 ] || {held_by('hold')}; {work}")
    paused = lab.submit("--name", "paused", "--cpus", 3, *array, *all_but_first)
    await_packs(lab, paused, done=1, running=1)
    lab.run("pause", paused)

    saving = f"if [ -e state ]; then cat state; else tac numbers > state; {held_by('hold')}; false; fi"
    checkpoint: list[Word] = ["--checkpoint", "state", "--checkpoint-every", "0.2s"]
    job = lab.submit("--name", "checkpoint", *checkpoint, *shell(saving))
    state = "".join(reversed((FOLDER / "numbers").read_text().splitlines(keepends=True))).encode()
    wait_until(
        lambda: any(FOLDER.glob(f"master/blobs/*/{hashlib.sha256(state).hexdigest()}")), "a checkpoint"
    )
    await_packs(lab, job, running=1)

    (FOLDER / "witness").write_text("computed before the upgrade\n")
    job = lab.submit("--name", "outbox", *shell(f"{held_by('hold-result')}; cat {FOLDER}/witness numbers"))
    await_packs(lab, job, running=1)
    await_packs(lab, lab.submit("--name", "half-run", *array, *all_but_first), done=1, running=1)


def make_grid(archive: Path, database: str | None) -> None:
    with Lab(FOLDER) as lab:
        lab.database = database
        master = lab.start_master()
        worker = lab.start_worker(
            "w", "--cpus", 3, "--backends", "serial", "--sandbox", "off", "--cache-size", "50K"
        )
        half_run_app = run_apps(lab)
        run_commands(lab)
        lab.run("resume", half_run_app)
        place = ["--data", "master", *(["--database", database] if database else [])]
        lab.run("backup", "backup", *place, program="traygrid-master")
        master.kill()
        (FOLDER / "hold-result").unlink()
        wait_until(lambda: any(FOLDER.glob("w/outbox/**/*.json")), "a result in the outbox")
        worker.kill()
    names = ["master", "w", "backup", "finished app.json"]
    if database:
        psql(database, "UPDATE authority SET pem = NULL")
        dump = subprocess.check_output([program("pg_dump"), "--no-owner", database], text=True)
        lines = [line for line in dump.split("\n") if not line.startswith(("\\restrict", "\\unrestrict"))]
        (FOLDER / "dump.sql").write_text("\n".join(lines))  # Older versions of psql lack those two commands.
        names.append("dump.sql")
    with tarfile.open(archive, "w:xz") as packed:
        for name in names:
            packed.add(FOLDER / name, name, filter=made_public)


def made_public(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return None if Path(entry.name).name in LEFT_OUT or not (entry.isfile() or entry.isdir()) else entry


def main() -> None:
    out = Path(sys.argv[1]).resolve()
    out.mkdir(parents=True, exist_ok=True)
    with Postgres() as server:
        for name, database in (("sqlite", None), ("postgresql", server.new_database())):
            FOLDER.mkdir()
            try:
                make_grid(out / f"{name}.tar.xz", database)
            finally:
                shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
