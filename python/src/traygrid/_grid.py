"""The way in: a grid, and what can be asked of it."""

from __future__ import annotations

import math
import pathlib
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from ._calls.executor import Executor
from ._calls.mapping import MapResults
from ._calls.setting import FunctionOptions, Setting
from ._errors import BadInput, NotFound
from ._job import Job
from ._net.access import Url, find_access
from ._net.master import Master
from ._net.session import Session, json_request
from ._quantities import Time, seconds_of
from ._records import COMMAND_APP, App, JobState, Storage, Usage, app_of, record_of, status_of
from ._scan_feed import ScanFeed, degrees_of
from ._submit.app import FED_SCAN, direct_outputs, draft_app
from ._submit.command import draft_command
from ._submit.option_table import CommandOptions
from ._submit.option_types import Path, Paths
from ._submit.options import members_of, options_for, whole_number, with_job_options
from ._submit.params import params_of
from ._submit.send import send_job
from ._submit.software import with_software
from ._submit.table import read_table
from ._submit.text import texts_of
from ._user import User
from ._watching.folder import Folder
from ._watching.steps import AppStep, CommandStep, PlannedStep, Step
from ._watching.watcher import Delivery, Watcher
from ._worker import OrderOutcome, Worker

if TYPE_CHECKING:
    from typing_extensions import Unpack

Result = TypeVar("Result")

_latest: Grid | None = None


def connect(invite: Path | None = None, *, patience: Time = "5m", progress: bool = True) -> Grid:
    """Connects to a grid, and fails at once if that cannot be done and the invite names no standby.

    invite: the line, or a file that holds it; by default TRAYGRID_INVITE, or else the last `traygrid login`.
    patience: how long later calls keep trying while the master is away. Those that wait never give up.
    progress: whether to show progress bars.
    """
    global _latest
    _latest = Grid(Session(Master(find_access(invite)), seconds_of("patience", patience), progress))
    return _latest


def latest_grid() -> Grid:
    return _latest or connect()


class Grid:
    """What `connect` returns. Any thread may use it. `user` and `role` are those of the invite."""

    def __init__(self, session: Session) -> None:
        grid = session.with_patience(session.master.least_patience_s).get("/grid")
        session.master.learn_urls([Url.parse(url) for url in grid["urls"]])
        if grid.get("must_log_in"):
            session.master.use_token(session.post("/logins", {})["token"])
        self._session = session
        self.version: str = grid["version"]
        self.user: str = grid["name"]
        self.role: str = grid["role"]

    def __repr__(self) -> str:
        return f"<Grid {self.url}, as {self.user!r} ({self.role})>"

    def __enter__(self) -> Grid:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def url(self) -> str:
        return str(self._session.master.url)

    def close(self) -> None:
        """Closes idle connections. Jobs go on, and a later call connects again."""
        self._session.close()

    @with_job_options("command")
    def submit(
        self,
        command: Iterable[object],
        *,
        array: str | Iterable[int] | None = None,
        table: object = None,
        decimal_comma: Literal["convert", "keep"] | None = None,
        encoding: str | None = None,
        inputs: Paths | None = None,
        software: Path | None = None,
        requirements: Path | Iterable[str] | None = None,
        conda: Path | None = None,
        reuse: bool = False,
        **options: Unpack[CommandOptions],
    ) -> Job:
        """Sends a command and its files, and returns without waiting for it to run.

        command: the program and its arguments. No shell is involved. {index} and {column} are filled in,
            here and in `inputs`, `collect`, `checkpoint` and `env`.
        array: one pack for each number: range(1, 101), [1, 5, 9] or "0-90:10".
        table: one pack for each row of a list of dicts, a dict of lists, a data frame or a CSV file,
            from index 1.
        decimal_comma: whether a cell such as "0,5" reaches the command as 0.5, or as it is.
        encoding: that of the table's file, if it is not UTF-8.
        inputs: files and folders for the pack's working folder. With a placeholder, each pack gets its own.
            "job:12" and "job:12/{index}/part.txt" name results of another job.
        software: an archive or folder, such as a packed conda environment, whose bin/ goes first on PATH.
        requirements: pip's requirements, as a file or a list. Workers get them, with this version of Python.
        conda: an environment.yml, whose packages workers get.
        reuse: returns the same job as an earlier call with `reuse`, if all arguments and files are the same.
        """
        members = members_of("command", options)
        reader = None if table is None else partial(read_table, self._session, table, decimal_comma, encoding)
        draft = draft_command(command, array, reader, inputs, members)
        draft.note_origin("table", table)
        with with_software(draft, software, requirements, conda, shows_progress=self._session.shows_progress):
            return Job(self._session, send_job(self._session, draft, reuse))

    @with_job_options("app")
    def submit_app(
        self,
        app: str,
        /,
        *arguments: object,
        inputs: Paths | None = None,
        output_folder: Path | None = None,
        feed: bool | Time = False,
        reuse: bool = False,
        **app_options: object,
    ) -> Job:
        """Sends a job of an app, built in or a plug-in, with the files that its input refers to.

            grid.submit_app("refine", "particles.star", reference="start.mrc", lowpass=40)

        app_options: the app's own, with _ for -; print(grid.app(NAME)) lists them.
        inputs: further files or folders that the app reads.
        output_folder: a folder within `shared`, to which the outputs are written instead of to the master.
        feed: gives the job an input that grows, through `Job.feed`. A time says how long the master waits for
            a client that has fallen silent; True means a minute.
        reuse: as for `submit`.
        """
        description = self.app(app)
        of_job = options_for("app").keys() - {option.keyword for option in description.options}
        options = {keyword: app_options.pop(keyword) for keyword in list(app_options) if keyword in of_job}
        draft = draft_app(description, params_of(description, arguments, app_options), inputs)
        draft.take_options(members_of("app", options))
        if output_folder is not None:
            direct_outputs(draft, output_folder)
        if feed is not False:
            if reuse:
                raise BadInput("reuse cannot know what a job will be fed: give feed or reuse, not both")
            draft.members["feed"] = {} if feed is True else {"timeout": seconds_of("feed", feed)}
        return Job(self._session, send_job(self._session, draft, reuse))

    def watch(
        self,
        folder: Path,
        program: str | Iterable[object],
        /,
        *arguments: object,
        match: str | Iterable[str] | None = None,
        then: Step | Iterable[Step] = (),
        out: Path | None = None,
        overwrite: bool = False,
        delete: bool = False,
        settle: Time | None = None,
        wait_for: str | None = None,
        skip_existing: bool = False,
        once: bool = False,
        watch_name: str | None = None,
        **options: object,
    ) -> Watcher:
        """Makes a job for each file or scan that arrives in a folder: once, and only when it is complete.

            for arrival in grid.watch("incoming", "fbp", match="*.h5", out="volumes", center=1023.5):
                print(arrival.name, arrival.error or arrival.results)

        program: an app's name, with the arguments of `submit_app`, or a command, with those of `submit`.
            {file}, {name}, {stem} and {path} stand for the file.
        match: which names count, such as "*.h5", "scan_*/" or "**/*.tif".
        then: further jobs for each file.
        out: each file's results are fetched to out/NAME. `overwrite` and `delete` are those of `Job.fetch`.
        settle: how long a file must stay unchanged; by default 5 s, and 10 s for a scan.
        wait_for: a file that says that it is complete, such as "{file}.done".
        skip_existing: leaves alone what is there at the first start.
        once: deals with what is there, and then ends.
        watch_name: under which the grid remembers what has had a job; by default the folder and what is run.
        """
        if out is None and (overwrite or delete):
            raise BadInput("overwrite and delete need out, for the results to go to")
        session = self._session.with_patience(self._session.patience_s if once else math.inf)
        steps: list[PlannedStep] = [
            AppStep(self.app(step.program), step, number)
            if isinstance(step.program, str)
            else CommandStep(session, step, number)
            for number, step in enumerate(
                [Step(program, *arguments, **options), *([then] if isinstance(then, Step) else then)], 1
            )
        ]
        target = None if out is None else pathlib.Path(out).expanduser()
        settle_s = None if settle is None else seconds_of("settle", settle)
        watched = Folder(
            pathlib.Path(folder).expanduser(), texts_of("match", match), target, settle_s, wait_for
        )
        delivery = Delivery(target, overwrite, delete) if target else None
        return Watcher(
            session, watched, steps, delivery, name=watch_name, skip_existing=skip_existing, once=once
        )

    def feed_scan(self, angles: Iterable[float] | None = None, **options: Any) -> ScanFeed:
        """Submits a job of `fbp` whose frames come from memory, and shows live slices while they do.

            with grid.feed_scan(np.arange(900) / 5, center=1023.5) as scan:
                scan.add_flats(flats)
                for frame in camera:
                    scan.add_views(frame)
            scan.job.fetch("volume", wait=True)

        angles: those of all views, in degrees. Without them, each view must come with its own.
        options: those of `fbp` and of the job, as for `submit_app`.
        """
        degrees = [] if angles is None else degrees_of(angles)
        rows = params_of(self.app("fbp"), [FED_SCAN], {"rows": options.get("rows")}).get("rows", ":")
        job = self.submit_app("fbp", FED_SCAN + "frames", **{"feed": True, "name": "fbp frames", **options})
        return ScanFeed(job, degrees, rows)

    def map(
        self,
        function: Callable[..., Result],
        /,
        *iterables: Iterable[Any],
        **options: Unpack[FunctionOptions],
    ) -> MapResults[Result]:
        """Calls a function on the workers, as the built-in `map` does here. Results come in order.

        The function's modules, this version of Python, and the packages that they import all go along.

        allow: classes, or the names of packages, that results may hold beside plain data, NumPy and pandas.
        packages: those that the code needs without importing them, as pandas may need "pyarrow".
        inputs: files and folders for the function's working folder.
        software, requirements, conda: an environment of your own choice, as for `submit`.
        The other options are those of `submit`, such as cpus, gpus and memory. `timeout` is for each call.
        """
        if not iterables:
            raise TypeError("map() needs the values to call the function with")
        return MapResults(Setting(self._session, **options), function, iterables)

    def executor(self, **options: Unpack[FunctionOptions]) -> Executor:
        """A `concurrent.futures.Executor` whose calls run on the workers. The options are those of `map`."""
        return Executor(Setting(self._session, **options))

    def job(self, id: int) -> Job:
        """A job that was submitted before, from here or anywhere else."""
        return Job(self._session, status_of(self._session.get(f"/jobs/{whole_number('id', id)}")))

    def jobs(
        self,
        *,
        state: JobState | None = None,
        search: str | None = None,
        name: str | None = None,
        user: str | None = None,
        limit: int | None = None,
    ) -> list[Job]:
        """Your jobs, or for an admin everyone's, newest first.

        search: part of a job's name, app or owner.
        name: all of its name, or a pattern with * and ?.
        user: its owner.
        """
        found = self._session.items("/jobs", state=state, search=search, name=name, user=user)
        return [Job(self._session, status_of(job)) for job in islice(found, limit)]

    def apps(self) -> list[App]:
        """The apps of this grid, built in and published."""
        return [app_of(app) for app in self._session.items("/apps") if app["name"] != COMMAND_APP]

    def app(self, name: str) -> App:
        """One of them. Print it to see its options."""
        apps = {app.name: app for app in self.apps()}
        if name not in apps:
            raise NotFound(f"this grid has no app {name!r}; it has {', '.join(apps) or 'none'}")
        return apps[name]

    def workers(self, *, tag: str | None = None, problems: bool = False) -> list[Worker]:
        """The lab's machines: all, or those with a tag, or those that have problems."""
        found = self._session.items("/workers", tag=tag, problems="true" if problems else None)
        return [Worker(self._session, worker) for worker in found]

    def steer_workers(
        self,
        action: Literal["drain", "disable", "enable", "reserve", "release", "revoke", "wake"],
        *,
        tag: str,
        job: Job | int | None = None,
    ) -> list[OrderOutcome]:
        """Does what the `Worker`'s method of that name does, to all workers with the tag. For admins."""
        number = None if job is None else whole_number("job", getattr(job, "id", job))
        reply = self._session.post("/worker-orders", {"action": action, "tag": tag, "job": number})
        return [
            OrderOutcome(Worker(self._session, each["worker"]), each["refusal"]) for each in reply["items"]
        ]

    def worker(self, name: str | int) -> Worker:
        """One of them, by its name or its id."""
        found = [worker for worker in self.workers() if name in (worker.name, worker.id)]
        if not found:
            raise NotFound(f"there is no worker {name!r}; workers() lists them")
        if len(found) > 1:
            raise BadInput(f"several workers are named {name!r}: give one of the ids {[w.id for w in found]}")
        return found[0]

    def users(self) -> list[User]:
        """For an admin all people of the grid, and for a user only that user."""
        return [User(self._session, user) for user in self._session.items("/users")]

    def user_named(self, name: str) -> User:
        """One of them."""
        users = {user.name: user for user in self.users()}
        if name not in users:
            hint = "".join(f" Do you mean {other!r}?" for other in get_close_matches(name, users, n=1))
            raise NotFound(f"there is no user {name!r}; users() lists them.{hint}")
        return users[name]

    def usage(self, by: Literal["user", "group", "worker"] = "user", since: Time = "30d") -> list[Usage]:
        """Core and GPU time, the most first. Admins see everyone's, and users their own or their group's.

        since: how far to look back.
        """
        report = self._session.get("/usage", by=by, since=f"{seconds_of('since', since):.3f}")
        return [record_of(Usage, total) for total in report["items"]]

    def storage(self) -> Storage:
        """The room that your files take on the master, and your quota."""
        return record_of(Storage, self._session.get("/storage"))

    def invite(
        self,
        name: str,
        role: Literal["user", "worker", "admin", "metrics"] = "user",
        *,
        expires: Time | None = None,
        uses: int | None = None,
        returning: bool = False,
    ) -> str:
        """Makes an invite, which is as good as a password. For admins.

        expires: how long it works, such as "90d".
        uses: how many joins or logins it is good for. Each `connect` with it is a login.
        returning: it is for whoever last had this name, who gets their jobs back.
        """
        seconds = None if expires is None else seconds_of("expires", expires)
        asked = {"name": name, "role": role, "expires": seconds, "uses": uses, "returning": returning}
        return str(self._session.post("/invites", asked)["invite"])

    def request(self, method: str, route: str, json: object = None) -> Any:
        """Calls any route of the API that answers in JSON, such as ("GET", "/audit?limit=5")."""
        if not re.fullmatch("/[!-~]*", route) or not method.isalpha():
            raise BadInput(f"{method} {route!r} is no request like GET '/jobs'; escape it as for a URL")
        return self._session.call(json_request(method.upper(), route.removeprefix("/api/v1"), json))
