"""A job on the grid."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal

from ._calls.decoder import Allowed
from ._calls.results import Results
from ._console import printable, say
from ._errors import BadInput, Conflict, Error, NotFound
from ._feed import Feed
from ._net.session import Session, json_request
from ._quantities import Time
from ._records import COMMAND_APP, FUNCTION_APP, JobStatus, Notice, PackState, record_of, status_of
from ._results import live
from ._results.arrivals import Arrivals
from ._results.dataframe import dataframe_of
from ._results.failure import Failure, failures_of, require_done
from ._results.fetch import Fetch, ResultsLost
from ._results.file import File
from ._results.pack import FailedAttempt, Pack
from ._results.watch import Watch, leaving_it_running
from ._submit.option_types import Paths
from ._submit.options import whole_number
from ._submit.rerun import Rerun
from ._submit.send import send_job
from ._submit.software import pop_software
from ._submit.table import read_table

_MOST_FETCHES = 6
_WAITING_ADVICE = ", and fetch(..., wait=True) waits for these to be computed again"


class Job:
    """A handle on a job. The job lives on the master, and goes on when Python ends."""

    def __init__(self, session: Session, status: JobStatus) -> None:
        self._session = session
        self._route = f"/jobs/{status.id}"
        self._columns = status.columns
        self._has_outputs = status.has_outputs
        self.id = status.id
        self.name = status.name
        self.app = status.app

    def __repr__(self) -> str:
        return f"<Job {self.id}: {printable(self.name)}>"

    def status(self) -> JobStatus:
        """Asks the master how the job stands."""
        return status_of(self._session.get(self._route))

    def why(self) -> str:
        """What its packs wait for, in plain words."""
        return str(self._session.get(f"{self._route}/why")["reason"])

    def notices(self) -> list[Notice]:
        """Whether each target in `notify` has been told of the job's end, and if not, why."""
        return [record_of(Notice, each) for each in self._session.items(f"{self._route}/notices")]

    def wait(self, timeout: Time | None = None, *, check: bool = True) -> Job:
        """Shows progress until the job ends, and returns it. Outlasts a pause, and a restart of the master.

        Raises `JobFailed` unless the job is done or `check` is false. After `TimedOut` or Ctrl-C the job
        goes on.
        """
        for status in Watch(self._session, self.id, timeout).statuses():
            last = status
        if check:
            require_done(self._session, last)
        return self

    def results(self, timeout: Time | None = None, *, check: bool = True) -> Iterator[Pack]:
        """Gives each of a command's packs once, as soon as it is done; not always in order.

        If the job fails, `JobFailed` follows the last good pack. With `check=False`, failed packs are given
        too and nothing is raised.
        """
        if self._has_outputs:
            raise BadInput(f"the results of {self.app} are files: wait() for it, then outputs() or fetch()")
        return self._results(Watch(self._session, self.id, timeout), check)

    def _results(self, watch: Watch, check: bool) -> Iterator[Pack]:
        arrivals = Arrivals(self.id)
        with closing(watch.statuses()) as statuses:
            for status in statuses:
                with leaving_it_running(self.id):
                    for pack in arrivals.take(watch.session, status):
                        if pack["state"] == "done" or not check:
                            watch.progress.step_aside()
                            yield Pack(self._session, self._columns, pack)
        if check:
            require_done(self._session, status)

    def packs(self, state: PackState | None = None) -> Iterator[Pack]:
        """All packs, or those in one state, in order and without waiting."""
        for pack in self._session.items(f"{self._route}/packs", state=state, details="true"):
            yield Pack(self._session, self._columns, pack)

    def pack(self, index: int = 1, *, round: int | None = None) -> Pack:
        """One pack as it is now; for an app, by default of the last round."""
        route = f"{self._route}/packs/{whole_number('index', index)}"
        return Pack(self._session, self._columns, self._session.get(route, round=round))

    def values(self, *, allow: object = ()) -> dict[int, Any]:
        """What a function's calls have returned or raised so far, by their numbers, which count from 0.

        allow: as for `Grid.map`.
        """
        if self.app != FUNCTION_APP:
            raise BadInput(f"job {self.id} calls no function: see results() and outputs()")
        packs = self._session.items(f"{self._route}/packs", state="done", details="true")
        results = (Results(self._session, self.id, pack, Allowed(allow)) for pack in packs)
        return dict(sorted((pair for each in results for pair in each.values()), key=lambda pair: pair[0]))

    def to_dataframe(self, file: str | None = None, *, wait: bool = True) -> Any:
        """A pandas data frame of each pack's parameters, the results that it has written, and how it went.

        file: the JSON or CSV that each pack brings back, or "stdout". By default, all its small JSON and
            CSV files, or else its stdout. One with several rows gives a row for each.
        wait: first waits for the job to end, however it does. A pack that is not done has no results.
        """
        if self.app != COMMAND_APP:
            raise BadInput(
                f"only a command's results make a table: see {'outputs' if self._has_outputs else 'values'}()"
            )
        if wait:
            self.wait(check=False)
        return dataframe_of(self._session, self.id, file)

    def feed(self) -> Feed:
        """What adds pieces to the input of a job that was submitted with `feed`."""
        return Feed(self._session, self.id)

    def outputs(self) -> dict[str, File]:
        """The files that an app has made so far, by name."""
        entries = self._session.items(f"{self._route}/outputs")
        return {entry["name"]: File(self._session, entry) for entry in entries}

    def follow(self, index: int = 1) -> Iterator[live.Printed]:
        """Gives what a pack prints, as it prints it, until the pack has ended."""
        with leaving_it_running(self.id):
            yield from live.follow(self._session, self.id, self.pack(index).index)

    def failures(self) -> list[Failure]:
        """Its failed packs, grouped by their error and by what they printed last, the commonest first."""
        return failures_of(self._session, self.id)

    def failed_attempts(self, index: int = 1, *, round: int | None = None) -> list[FailedAttempt]:
        """A pack's last ten attempts that failed, the earliest first."""
        route = f"{self._route}/packs/{whole_number('index', index)}/failed-attempts"
        return [FailedAttempt(self._session, each) for each in self._session.get(route, round=round)["items"]]

    def logs(self, index: int = 1, *, follow: bool = False, attempt: int | None = None) -> None:
        """Prints the stdout and stderr of a pack's last finished attempt or, with `follow`, as they come.

        `attempt` chooses an earlier one that failed, by its number.
        """
        if follow and attempt is not None:
            raise BadInput("only the running attempt can be followed: give follow or attempt, not both")
        for piece in self.follow(index) if follow else self._printed(index, attempt):
            target = sys.stdout if piece.stream == "stdout" else sys.stderr
            print(printable(piece.text, kept="\t\r\n"), end="", file=target, flush=True)

    def _printed(self, index: int, attempt: int | None) -> list[live.Printed]:
        pack = self.pack(index)
        failures = {failure.number: failure for failure in self.failed_attempts(index)}
        if attempt is not None and (failure := failures.get(attempt)):
            return [live.Printed("stdout", failure.stdout), live.Printed("stderr", failure.stderr)]
        if attempt is not None and (attempt != pack.attempts or pack.state != "done"):
            raise NotFound(
                f"nothing is kept of attempt {attempt} of pack {index}; see failed_attempts({index})"
            )
        if earlier := [number for number in failures if number < pack.attempts]:
            say(f"Earlier attempts of pack {index} failed; logs({index}, attempt={earlier[-1]}) shows one")
        if pack.state in ("waiting", "running"):
            say(f"Pack {index} is {pack.state}; logs({index}, follow=True) shows what it prints")
        return [live.Printed("stdout", pack.stdout), live.Printed("stderr", pack.stderr)]

    def fetch(
        self,
        folder: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        wait: bool = False,
        delete: bool = False,
    ) -> Path:
        """Writes the results so far as `traygrid fetch` does, and returns the folder.

        overwrite: deletes another job's results, and files in the way, instead of moving them to replaced-N.
        wait: first waits for the job to end, however it does, and then for any damaged result to be computed
            again. Without it, damage raises `Conflict` once the rest is written.
        delete: removes the ended job from the master at once. Otherwise it expires in time.
        """
        target = Path(folder).expanduser()
        for fetches in count(1):
            status = (self.wait(check=False) if wait else self).status()
            if wait and not status.has_ended:
                continue
            if delete and not status.has_ended:
                raise Conflict(
                    f"job {self.id} is {status.state}, and deleting it would lose work: wait() first"
                )
            try:
                Fetch(self._session, status, target, overwrite=overwrite, is_durable=delete).run()
                break
            except ResultsLost as lost:
                if not wait or fetches >= _MOST_FETCHES or status.state == "cancelled":
                    raise ResultsLost(
                        f"{lost}. The rest is fetched{'' if wait else _WAITING_ADVICE}"
                    ) from None
                say(f"warning: {lost}; waiting for them to be computed again")
                time.sleep(0.1 * fetches)
        if not status.has_ended:
            say(f"{target} has the results so far: job {self.id} is {status.state}")
        elif not delete:
            self._report_fetched(status)
        elif self.status() == status:
            self.delete()
        else:
            raise Conflict(f"job {self.id} was retried while it was fetched, so it is not deleted")
        return target

    def _report_fetched(self, status: JobStatus) -> None:
        """Asks but once, and does not fail: the results are here, and the master merely keeps them longer."""
        try:
            self._session.with_patience(0).post(f"{self._route}/fetched", {"packs": asdict(status.packs)})
        except Error as error:
            say(f"warning: job {self.id} stays on the master until you delete() it: {error}")

    def pause(self) -> Job:
        """Frees its slots until it is resumed. Finished packs are kept."""
        return self._order("pause")

    def resume(self) -> Job:
        """Lets a paused job go on."""
        return self._order("resume")

    def set_priority(self, priority: int) -> Job:
        """Higher goes first. Only admins go above 0."""
        return self._order("priority", {"priority": whole_number("priority", priority)})

    def retry(self) -> Job:
        """Runs its failed packs again."""
        return self._order("retry")

    def rerun(
        self,
        command: Iterable[object] | None = None,
        *,
        failed: bool = False,
        array: str | Iterable[int] | None = None,
        table: object = None,
        decimal_comma: Literal["convert", "keep"] | None = None,
        encoding: str | None = None,
        inputs: Paths | None = None,
        **options: object,
    ) -> Job:
        """Submits it again, with its files as they are now, and returns the new job.

        failed: runs only the packs that are not done. The new job inherits the others, and so is whole.
        The other arguments are those of `Grid.submit`, and override the job's.
        But `inputs` and `env` add to its own.
        """
        if self.app == FUNCTION_APP:
            raise BadInput(
                f"job {self.id} made calls of functions, and cannot be rerun: make the calls again"
            )
        software = pop_software(options)
        changes_work = software or any(each is not None for each in (command, array, table, inputs))
        if self._has_outputs and changes_work:
            raise BadInput(f"the files and the own options of {self.app} change only in a new submit_app()")
        old = Rerun(self._session, self.id)
        reader = None if table is None else partial(read_table, self._session, table, decimal_comma, encoding)
        with (
            nullcontext(old.of_app(options))
            if self._has_outputs
            else old.of_command(command, array, reader, inputs, software, options)
        ) as draft:
            draft.note_origin("table", table)
            draft.members["inherits"] = self.id if failed else None
            return Job(self._session, send_job(self._session, draft, reuse=False))

    def cancel(self) -> Job:
        """Stops it for good. Finished packs can still be fetched."""
        return self._order("cancel")

    def delete(self) -> None:
        """Stops it and removes it, with its results."""
        with suppress(NotFound):  # As when the request had to be repeated.
            self._session.call(json_request("DELETE", self._route))

    def _order(self, verb: str, document: object = None) -> Job:
        self._session.post(f"{self._route}/{verb}", document)
        return self
