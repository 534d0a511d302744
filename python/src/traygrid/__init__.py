"""Run jobs on a lab's Traygrid.

    grid = traygrid.connect("ada.invite")
    job = grid.submit(["./sim.sh", "{alpha}"], table=[{"alpha": 0.5}, {"alpha": 2}], inputs="sim.sh")
    for pack in job.results():
        print(pack.values["alpha"], pack.stdout)

    squares = list(grid.map(lambda x: x * x, range(1000)))

The names in this module are the whole public interface.
"""

from ._calls.executor import Executor
from ._calls.joblib_hook import register_with_joblib
from ._calls.mapping import MapResults
from ._errors import (
    BadInput,
    BadResult,
    CallFailed,
    Conflict,
    Denied,
    Error,
    NotFound,
    TimedOut,
    Unavailable,
    Untrusted,
)
from ._feed import Feed
from ._grid import Grid, connect
from ._job import Job
from ._records import App, FeedStatus, JobStatus, Notice, Option, PackCounts, Storage, Usage
from ._results.failure import Failure, JobCancelled, JobFailed
from ._results.file import File
from ._results.live import Printed
from ._results.pack import FailedAttempt, Pack
from ._scan_feed import ScanFeed
from ._user import Removal, User
from ._watching.steps import Step
from ._watching.watcher import Arrival, Watcher
from ._worker import LogLine, MachineLoad, OrderOutcome, Worker, WorkerProblem

__version__ = "0.1.0"

__all__ = [
    "App",
    "Arrival",
    "BadInput",
    "BadResult",
    "CallFailed",
    "Conflict",
    "Denied",
    "Error",
    "Executor",
    "FailedAttempt",
    "Failure",
    "Feed",
    "FeedStatus",
    "File",
    "Grid",
    "Job",
    "JobCancelled",
    "JobFailed",
    "JobStatus",
    "LogLine",
    "MachineLoad",
    "MapResults",
    "NotFound",
    "Notice",
    "Option",
    "OrderOutcome",
    "Pack",
    "PackCounts",
    "Printed",
    "Removal",
    "ScanFeed",
    "Step",
    "Storage",
    "TimedOut",
    "Unavailable",
    "Untrusted",
    "Usage",
    "User",
    "Watcher",
    "Worker",
    "WorkerProblem",
    "connect",
]

register_with_joblib()
