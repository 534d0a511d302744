"""What a function's jobs are submitted with: the caller's options, and the software that the calls need."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from .._environments import installed_from_index, like_this_python
from .._errors import BadInput
from .._net.session import Session
from .._records import FUNCTION_APP, Json
from .._submit.draft import Draft
from .._submit.inputs import Input, InputSet, is_on_grid
from .._submit.option_table import CommandOptions
from .._submit.option_types import Paths, Texts
from .._submit.options import members_of
from .._submit.send import send_job
from .._submit.software import pop_software, with_software
from .._submit.text import texts_of
from .decoder import Allowed
from .imports import Needs, files_in, spec_of

_INTERPRETER = "_traygrid_interpreter"
_POOL_MEMORY_S = 10


class FunctionOptions(CommandOptions, total=False):
    allow: object
    packages: Texts | None
    inputs: Paths | None
    software: str | os.PathLike[str] | None
    requirements: Paths | None
    conda: str | os.PathLike[str] | None


class Setting:
    def __init__(self, session: Session, /, **options: object) -> None:
        """The options are those of `Grid.map`."""
        self.session = session.with_patience(math.inf)
        self.allowed = Allowed(options.pop("allow", ()))
        self.packages = texts_of("packages", options.pop("packages", None))
        named = texts_of("inputs", options.pop("inputs", None))
        self._software = pop_software(options)
        self._members = members_of("command", options)
        for member in ("collect", "collect_optional", "checkpoint", "checkpoint_interval"):
            if member in self._members:
                raise BadInput(f"a function takes no {member}: have it return what you need")
        self._job_inputs = list(filter(is_on_grid, named))
        self._inputs = InputSet()
        for path in named:
            if not is_on_grid(path):
                self._inputs.add_path(os.path.expanduser(path))
        self._pool: tuple[float, list[Json]] = (-math.inf, [])

    @property
    def allows_batches(self) -> bool:
        """A time-out is for one call, and replicas must agree in every byte."""
        return "timeout" not in self._members and self._members.get("replicas", 1) == 1

    def slots(self) -> int:
        """How many calls might run at once; a rough figure will do."""
        needs = self._members["needs"]
        gpus, cpus = int(needs.get("gpus", 0)), max(int(needs.get("cpus", 1)), 1)
        each = (
            len(worker["gpus"]) // gpus if gpus else int(worker["cpus"]) // cpus for worker in self._workers()
        )
        return max(1, sum(each))

    def submit(self, name: str, needs: Needs, first_packs: list[list[Json]]) -> int:
        inputs = InputSet(self._inputs)
        own = dict(files_in(Path(__file__).parent / "interpreter", _INTERPRETER))
        for place, path in (own | needs.files).items():
            inputs.add(Input(place, os.path.realpath(path)))
        members = {
            "app": FUNCTION_APP,
            "params": {"argv": ["python", "-m", _INTERPRETER, "{}.{}".format(*sys.version_info)]},
            "array": f"1-{len(first_packs)}",
            "job_inputs": self._job_inputs,
            "pack_inputs": {str(index): files for index, files in enumerate(first_packs, 1)},
        }
        draft = Draft(members, name, [*self._inputs.listed(), *inputs.listed()])
        system = self._system()
        draft.take_options(self._members | {"needs": self._members["needs"] | {"os": system}})
        if not (software := self._software):
            distributions = needs.distributions | set(self._distributions())
            with self.session.progress("environment") as progress:
                software = {"software": like_this_python(distributions, system, progress)}
        with with_software(draft, **software, shows_progress=self.session.shows_progress):
            return send_job(self.session, draft, reuse=False).id

    def _distributions(self) -> Iterable[str]:
        """Each of `packages` is a module's name or a distribution's. The user's own modules go as files."""
        for name in self.packages:
            found = installed_from_index(name)
            if found is not None or spec_of(name) is None:
                yield from [name] if found is None else found

    def _system(self) -> str:
        """The caller's own, unless the grid has only the other. Python runs on either."""
        own = "windows" if sys.platform == "win32" else "linux"
        if (chosen := self._members["needs"].get("os")) and chosen != "any":
            return str(chosen)
        systems = {worker["os"] for worker in self._workers()}
        return systems.pop() if len(systems) == 1 else own

    def _workers(self) -> list[Json]:
        if time.monotonic() > self._pool[0] + _POOL_MEMORY_S:
            workers = [worker for worker in self.session.items("/workers") if worker["state"] != "offline"]
            self._pool = (time.monotonic(), workers)
        return self._pool[1]
