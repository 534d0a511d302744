"""One of the lab's machines."""

from __future__ import annotations

from ._job import Job
from ._net.session import Session
from ._records import Json
from ._submit.options import whole_number


class Worker:
    """As it was when it was listed. Only admins steer it; each order returns it as it then is.

    `state` is ready, computing, in-use, paused, draining, benched or offline, and `reason` may say why,
    though only admins learn why an owner has it. `key_problem` says why it takes no updates or plug-ins.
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

    def _order(self, verb: str, document: object = None) -> Worker:
        return Worker(self._session, self._session.post(f"/workers/{self.id}/{verb}", document))
