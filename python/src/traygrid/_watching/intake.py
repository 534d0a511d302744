"""Gives the complete files of a folder their jobs."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .._console import printable, say
from .._errors import BadInput, Error
from .._net.session import Session
from .._submit.hashing import hash_files
from .._submit.send import send_job
from .._submit.sharing import shared_name
from .folder import Folder, Sighting, Snapshot, Waits, digest
from .history import Chain, History
from .setbacks import Setbacks
from .steps import PlannedStep
from .subject import Subject

_REST_PER_JUDGEMENT = 10  # The rest before a waiting file is judged again is this many times what that took.
_LONGEST_REST_S = 10


@dataclass
class _Verdict:
    """What this watcher has made of one version of a file."""

    stamp: str
    is_final: bool = False
    reason: str = ""  # Why it waits, as last said.
    next_look: float = 0


def _existing_file(name: str, sighting: Sighting) -> str:
    return digest([name, "\n", sighting.identity])


class Intake:
    def __init__(self, session: Session, steps: list[PlannedStep], folder: Folder, history: History) -> None:
        self._session = session
        self._steps = steps
        self._folder = folder
        self._history = history
        self._skipped: set[str] = set()
        self._verdicts: dict[str, _Verdict] = {}
        self._refusals = Setbacks()
        self.awaits_files = False  # As of the last turn, some file only needs more time.

    def skip_existing_files(self) -> None:
        """Leaves alone what lay in the folder when this was first asked of the watch."""
        files = [_existing_file(*each) for each in self._folder.sightings.items()]
        route = f"/watches/{self._history.watch}/existing-files"
        self._skipped = set(self._session.post(route, {"files": files})["files"])

    def start_over(self) -> None:
        self._verdicts.clear()

    def take_files(self) -> Iterator[tuple[str, Exception | None]]:
        """Goes once through the folder. Gives each file that now has all its jobs, or is newly refused."""
        self.awaits_files = False
        sightings = self._folder.sightings
        stamps = {name: sighting.stamp for name, sighting in sightings.items()}
        for versions in self._history.files.values():
            # A watcher may have been killed between two steps of a file that has been taken away since.
            if self._lacks_steps(chain := versions[max(versions)]):
                stamps.setdefault(str(chain[0].name), "")
        self._verdicts = {name: self._verdicts.get(name) or _Verdict(stamp) for name, stamp in stamps.items()}
        for name, verdict in self._verdicts.items():
            if verdict.stamp != stamps[name]:
                verdict.stamp, verdict.is_final = stamps[name], False
                self._refusals.forget(name)
            if not verdict.is_final and self._refusals.is_due(name):
                yield from self._attend(Subject(self._folder.path, name), verdict)

    def _attend(self, subject: Subject, verdict: _Verdict) -> Iterator[tuple[str, Exception | None]]:
        start = time.monotonic()
        try:
            if start < verdict.next_look:
                self.awaits_files |= not verdict.reason
                return
            has_submitted = self._take(subject)
        except Waits as waits:
            now = time.monotonic()
            verdict.next_look = now + min(_REST_PER_JUDGEMENT * (now - start), _LONGEST_REST_S)
            if str(waits) not in ("", verdict.reason):
                say(f"{subject.name} waits: {waits}")
            verdict.reason = str(waits)
            self.awaits_files |= not verdict.reason
        except (Error, OSError) as error:
            if self._refusals.note(subject.name, f"{subject.name} is refused for now: {error}"):
                yield subject.name, error
        else:
            verdict.is_final, verdict.reason = True, ""
            self._refusals.forget(subject.name)
            if has_submitted:
                yield subject.name, None

    def _take(self, subject: Subject) -> bool:
        """Returns whether it has submitted anything."""
        sighting = self._folder.sightings.get(subject.name)
        latest = self._history.latest_of(subject.name)
        if not sighting or (latest and latest[0].fingerprint["stamp"] == sighting.stamp):
            return self._add_missing_steps(subject)
        if _existing_file(subject.name, sighting) in self._skipped:
            return False
        self._folder.require_complete(subject.name)
        if subject.name != subject.name.encode(errors="replace").decode():
            raise BadInput("its name is not valid UTF-8: rename the file")
        return self._take_changed(subject, sighting)

    def _take_changed(self, subject: Subject, sighting: Sighting) -> bool:
        """Its stamp is new, but it may only have been touched, copied over again or renamed."""
        self._history.read_new_jobs()
        latest = self._history.latest_of(subject.name)
        former = None if latest else self._chain_under_former_name(sighting)
        if former and former[0].is_unfinished:  # The rename may yet make it fail, if it reads in place.
            raise Waits(f"under its former name it has job {former[0].job}, which has not ended")
        contents = self._contents_of(subject)

        def is_for_these_contents(chain: Chain | None) -> bool:
            return chain is not None and chain[0].fingerprint["contents"] == contents

        if former and is_for_these_contents(former) and former[0].has_succeeded:
            say(f"{subject.name} has had job {former[0].job} under its former name")
            return False
        if is_new := not is_for_these_contents(latest):
            fingerprint = {"stamp": sighting.stamp, "identity": sighting.identity, "contents": contents}
            self._submit(subject, latest[0].version + 1 if latest else 1, fingerprint, [])
            if not is_for_these_contents(self._history.latest_of(subject.name)):
                raise Waits  # Another watcher got there first, with other contents.
        return self._add_missing_steps(subject) or is_new

    def _lacks_steps(self, chain: Chain) -> bool:
        """Nothing can follow a job that has been deleted."""
        return len(chain) < len(self._steps) and all(job.state for job in chain)

    def _add_missing_steps(self, subject: Subject) -> bool:
        has_submitted = False
        while (chain := self._history.latest_of(subject.name)) and self._lacks_steps(chain):
            earlier = [each.job for each in chain]
            self._submit(subject, chain[0].version, chain[0].fingerprint, earlier)
            if len(chain) == len(earlier):
                raise Waits
            has_submitted = True
        return has_submitted

    def _submit(
        self, subject: Subject, version: int, fingerprint: dict[str, str], earlier: list[int]
    ) -> None:
        """If the master has a job for this step already, it makes no other."""
        with self._steps[len(earlier)].draft(subject, earlier) as draft:
            self._folder.require_companions(subject, (Path(file.path) for file in draft.all_inputs()))
            draft.members["watched"] = {
                "watch": self._history.watch,
                "folder": printable(str(subject.folder)),
                "name": subject.name,
                "version": version,
                "step": len(earlier) + 1,
                "fingerprint": fingerprint,
            }
            send_job(
                self._session, draft, reuse=False, check=partial(self._folder.require_unchanged, subject.name)
            )
        self._history.read_new_jobs()

    def _chain_under_former_name(self, sighting: Sighting) -> Chain | None:
        """While its first name still leads to it, it is a second link, and so a file of its own."""
        if not (chain := self._history.by_identity.get(sighting.identity)):
            return None
        links = [name for name, each in self._folder.sightings.items() if each.identity == sighting.identity]
        return None if any(digest([name]) == chain[0].name_sha256 for name in links) else chain

    def _contents_of(self, subject: Subject) -> str:
        """A file that workers read in place may be huge and far away, so its size and time stand for it."""
        snapshot = Snapshot(subject.path)
        if shared_name(self._steps[0].shares, os.path.realpath(subject.path)):
            return digest(
                f"{name}\n{each.size} {each.modified_us}\n" for name, each in snapshot.stamps.items()
            )
        paths = {name: os.path.realpath(file) for name, file in snapshot.files.items()}
        with self._session.progress("hashing") as progress:
            parts = hash_files({paths[name]: stamp for name, stamp in snapshot.stamps.items()}, progress)
        lines = ([name, *(part["sha256"] for part in parts[path])] for name, path in paths.items())
        return digest(f"{line}\n" for each in lines for line in each)
