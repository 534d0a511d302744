"""One of the lab's machines."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone

from ._job import Job
from ._net.session import Session
from ._records import Json, record_of, time_of
from ._submit.options import whole_number


@dataclass(frozen=True)
class WorkerProblem:
    """`kind` is silent, not-woken, benched, sandbox, gpu, disk, idleness, release-key or outdated."""

    kind: str
    detail: str


@dataclass(frozen=True)
class MachineLoad:
    """It includes the owner's programs. `cpu` is the share of all cores that is busy, from 0 to 1."""

    cpu: float
    memory_bytes: int
    free_memory_bytes: int
    free_disk_bytes: int | None


@dataclass(frozen=True)
class LogLine:
    """One line of a worker's log. Its time is by the worker's clock."""

    at: datetime
    warning: bool
    text: str


class Worker:
    """As it was when it was listed. Only admins steer it; each order returns it as it then is.

    `state` is ready, computing, in-use, paused, draining, benched or offline, and `reason` may say why,
    though only admins learn why an owner has it. `key_problem` says why it takes no updates or plug-ins.
    An offline worker's `absence` is asleep, stopped or silent, and `waking` may say how waking it goes.
    Only admins get that, `address` and `load`.
    """

    def __init__(self, session: Session, worker: Json) -> None:
        self._session = session
        self.id: int = worker["id"]
        self.name: str = worker["name"]
        self.state: str = worker["state"]
        self.reason: str | None = worker.get("reason")
        self.key_problem: str | None = worker.get("key_problem")
        self.version: str = worker["version"]
        self.cpus: int = worker["cpus"]
        self.memory_bytes: int = worker["memory_bytes"]
        self.gpus: list[str] = [gpu["name"] for gpu in worker["gpus"]]
        self.backends: list[str] = worker["backends"]
        self.tags: list[str] = worker["tags"]
        self.running: int = worker["running"]
        self.reserved_for: int | None = worker.get("reserved_for")
        self.last_seen: datetime | None = time_of(worker.get("last_seen"))
        self.absence: str | None = worker.get("absence")
        self.problems = [record_of(WorkerProblem, problem) for problem in worker.get("problems", [])]
        self.address: str | None = worker.get("address")
        self.load = record_of(MachineLoad, worker["load"]) if worker.get("load") else None
        self.waking: str | None = worker.get("waking")

    def __repr__(self) -> str:
        return f"<Worker {self.name!r}, {self.state}, {self.cpus} cores, {len(self.gpus)} GPUs>"

    def drain(self) -> Worker:
        """It finishes its packs, and gets no more."""
        return self._order("drain")

    def disable(self) -> Worker:
        """It hands its packs back now, and gets no more."""
        return self._order("disable")

    def enable(self) -> Worker:
        """It gets packs again, also if it was benched."""
        return self._order("enable")

    def reserve(self, job: Job | int) -> Worker:
        """It gets only that job's packs, until the job ends or `release`."""
        return self._order("reserve", {"job": whole_number("job", getattr(job, "id", job))})

    def release(self) -> Worker:
        """Ends its reservation."""
        return self._order("release")

    def revoke(self) -> None:
        """It loses its packs and its credential, as do its clones."""
        self._order("revoke")

    def wake(self) -> Worker:
        """A neighbour sends it a Wake-on-LAN packet, unless it is online. An error says why none can."""
        return self._order("wake")

    def log(self) -> list[LogLine]:
        """The end of its log, also once it has gone."""
        return [
            record_of(LogLine, line, at=datetime.fromtimestamp(line["at_ms"] / 1000, timezone.utc))
            for line in self._session.items(f"/workers/{self.id}/log")
        ]

    def _order(self, verb: str, document: object = None) -> Worker:
        return Worker(self._session, self._session.post(f"/workers/{self.id}/{verb}", document))


@dataclass(frozen=True)
class OrderOutcome:
    """What an order for a tag has come to for one worker. A `refusal` says why it was not carried out."""

    worker: Worker
    refusal: str | None
