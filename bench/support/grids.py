"""Times jobs on groups of workers, and reads what their packs took from the master's database."""

import json
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lab import Lab, Word
from meter import Tap

PLAN_INDEX = -1


@dataclass
class Run:
    job: int
    seconds: float  # They begin once the inputs are on the master.
    moved_bytes: int


@dataclass
class Step:
    round: int
    index: int
    worker: int
    seconds: float
    files: dict[str, int]  # It made these, with so many bytes.


@contextmanager
def lab_in_memory() -> Iterator[Lab]:
    with TemporaryDirectory(dir="/dev/shm") as folder, Lab(Path(folder)) as lab:
        yield lab


def loopback_bytes() -> int:
    return int(Path("/proc/net/dev").read_text().partition("lo:")[2].split()[0])


def start_workers(
    lab: Lab,
    tag: str,
    count: int,
    cpus: int = 1,
    through: list[Tap] | None = None,
    further_tags: Callable[[int], list[str]] = lambda _: [],
    under: Sequence[Word] = (),
) -> None:
    """They compute on processors alone. Each may reach the master `through` a tap of its own."""

    def start(number: int) -> None:
        invite = lab.invite_file("worker").read_text().strip()
        if through:
            invite = re.sub(
                r"&also=.*", "", re.sub(r"//[^/]*", f"//127.0.0.1:{through[number].port}", invite)
            )
        paths = "serial" if cpus == 1 else "openmp"
        tags = [word for each in (tag, *further_tags(number)) for word in ("--tag", each)]
        lab.start_worker(
            f"{tag}-{number}",
            "--cpus",
            cpus,
            "--backends",
            paths,
            "--priority",
            "normal",
            *tags,
            invite=invite,
            under=under,
        )

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, range(count)))


def timed_run(lab: Lab, tag: str, *words: Word) -> Run:
    job = lab.submit(*words, "--needs", tag)
    start, before = time.monotonic(), loopback_bytes()
    lab.run("wait", job)
    return Run(job, time.monotonic() - start, loopback_bytes() - before)


def steps_of(lab: Lab, job: int) -> list[Step]:
    def sizes(products: str | None) -> dict[str, int]:
        files = json.loads(products or "{}").get("files", [])
        return {file["name"]: sum(part["size"] for part in file.get("parts", [])) for file in files}

    query = "SELECT round, idx, worker, runtime_ms, products FROM packs WHERE job = ? ORDER BY round, idx"
    with closing(sqlite3.connect(lab.folder / "master" / "traygrid.db")) as database:
        rows = database.execute(query, [job]).fetchall()
    return [Step(number, index, worker, ms / 1000, sizes(made)) for number, index, worker, ms, made in rows]
