"""What the master reports, as it was at one moment. Members that a newer master adds are ignored."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from datetime import datetime
from keyword import iskeyword
from typing import Any, Literal, TypeVar

from ._console import printable

Json = dict[str, Any]
JobState = Literal["waiting", "running", "paused", "done", "failed", "cancelled"]
PackState = Literal["waiting", "running", "done", "failed", "cancelled"]
COMMAND_APP = "command"
FUNCTION_APP = "python_function"

Record = TypeVar("Record")


def record_of(kind: type[Record], members: Json, **converted: object) -> Record:
    """Fills a dataclass from the members that it knows."""
    known = {each.name for each in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in members.items() if name in known} | converted)


@dataclass(frozen=True)
class PackCounts:
    """A job's packs, over all its rounds so far."""

    total: int
    waiting: int
    running: int
    done: int
    failed: int
    cancelled: int


@dataclass(frozen=True)
class FeedStatus:
    """What a job's feed has got so far. `failure` says why it was cut short."""

    pieces: int
    bytes: int
    closed: bool
    failure: str | None


@dataclass(frozen=True)
class JobStatus:
    """`figures` are what an app has measured, such as its resolution. `time_left` is in seconds.

    An app's job `has_outputs`, and a command's has results for each pack. An app such as `solve` runs
    its steps as jobs. They are its `children`, and it is their `parent`.
    """

    id: int
    name: str
    app: str
    owner: str
    state: JobState
    priority: int
    packs: PackCounts
    columns: list[str]
    figures: dict[str, float]
    warnings: list[str]
    error: str | None
    submitted_at: datetime
    ended_at: datetime | None
    time_left: float | None = None
    has_outputs: bool = False
    waits_for_input: bool = False
    feed: FeedStatus | None = None
    parent: int | None = None
    children: list[int] = field(default_factory=list)
    awaited_child: int | None = None

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed", "cancelled")


def time_of(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text.replace("Z", "+00:00")) if text else None


def status_of(job: Json) -> JobStatus:
    times = {name: time_of(job[name]) for name in ("submitted_at", "ended_at")}
    feed = job.get("feed") and record_of(FeedStatus, job["feed"])
    return record_of(JobStatus, job, packs=record_of(PackCounts, job["packs"]), feed=feed, **times)


@dataclass(frozen=True)
class Notice:
    """Whether one of a job's `notify` has been told of its end. A webhook's URL is cut off after its host."""

    target: str
    state: Literal["waiting", "pending", "delivered", "failed"]
    problem: str | None


@dataclass(frozen=True)
class Storage:
    """The room that your files take on the master, and what is free there for everyone."""

    used_bytes: int
    quota_bytes: int | None
    free_bytes: int


@dataclass(frozen=True)
class Usage:
    """The time of one user, group or worker. What was lost to evictions is part of the whole."""

    name: str
    core_seconds: float
    gpu_seconds: float
    packs: int
    lost_core_seconds: float
    lost_gpu_seconds: float


@dataclass(frozen=True)
class Option:
    """One option of an app. `fallback` is its default."""

    name: str
    type: str
    help: str = ""
    placeholder: str = ""
    positional: bool = False
    required: bool = False
    fallback: object = None
    choices: list[str] = field(default_factory=list)
    form: str = "plain"

    @property
    def takes_several(self) -> bool:
        return self.type == "words" or self.form == "list"

    @property
    def keyword(self) -> str:
        """Its name as an argument of `Grid.submit_app`."""
        name = self.name.replace("-", "_")
        return f"{name}_" if iskeyword(name) else name


@dataclass(frozen=True)
class App:
    """An app. Printing it lists its options."""

    name: str
    version: int
    summary: str
    options: list[Option] = field(repr=False)

    def __str__(self) -> str:
        width = max((len(option.keyword) for option in self.options), default=0)
        lines = [f"  {option.keyword:{width}}  {_described(option)}" for option in self.options]
        return "\n".join(map(printable, [f"{self.name}: {self.summary}", *lines]))


def _described(option: Option) -> str:
    notes = [" | ".join(option.choices) or option.type]
    if option.required:
        notes.append("required")
    if option.fallback is not None:
        notes.append(f"default {option.fallback}")
    return f"{option.help} ({', '.join(notes)})"


def app_of(app: Json) -> App:
    return record_of(App, app, options=[record_of(Option, option) for option in app["options"]])
