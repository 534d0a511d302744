"""The jobs that each file gets: what was asked for each, and the draft that this makes for a file."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from .._console import printable
from .._errors import BadInput
from .._net.session import Session
from .._records import App, Json
from .._submit.app import draft_app
from .._submit.array import runs_of
from .._submit.command import draft_command
from .._submit.draft import Draft
from .._submit.inputs import is_on_grid
from .._submit.options import members_of, options_for
from .._submit.params import given_to, params_of
from .._submit.software import SOFTWARE_OPTIONS, pop_software, with_software
from .._submit.table import Table, read_table
from .._submit.text import filled, texts_of
from .subject import COLUMNS, Subject, names_subject, with_shielded_script

_MAX_ARRAY_PACKS = 100_000
_LONGEST_IN_NAME = 40
_EARLIER_STEP = re.compile(r"\{(previous|step([0-9]+))\}")
_FILE_VARIABLE = "TRAYGRID_COLUMN_file"


class Step:
    """A further job for each file of `Grid.watch`: a command as for `submit`, or an app as for `submit_app`.

    {previous} is the number of the file's job of the step before, and {step1} that of its first.
    """

    def __init__(self, program: str | Iterable[object], /, *arguments: object, **options: object) -> None:
        self.program = program
        self.arguments = arguments
        self.options = {keyword: value for keyword, value in options.items() if value is not None}


def _mapped(value: Any, change: Callable[[str], object]) -> Any:
    """The same value, with each text in it changed."""
    if isinstance(value, (str, os.PathLike)):
        return change(os.fsdecode(value))
    if isinstance(value, Mapping):
        return {key: _mapped(each, change) for key, each in value.items()}
    return [_mapped(each, change) for each in value] if isinstance(value, (list, tuple)) else value


def _texts_in(value: object) -> list[str]:
    texts: list[str] = []
    _mapped(value, texts.append)
    return texts


class PlannedStep(ABC):
    """A step that is checked as far as it can be without a file. Steps count from 1."""

    def __init__(self, asked: Json, number: int) -> None:
        self._asked: Json = _mapped(asked, lambda text: "{file}" if text == "{}" else text)
        self._number = number
        self._names_step = False
        for found in _EARLIER_STEP.finditer("\0".join(_texts_in(self._asked))):
            if not 1 <= int(found[2] or number - 1) < number:
                raise BadInput(f"{found[0]} names no step before step {number}; further steps go in then=")
            self._names_step = True
        self.shares = members_of("app", {"shared": asked.get("shared")})["needs"].get("shares", [])
        # These decide what it computes, and not how or where. They tell one watch from another.
        self.defining_words: list[str] = []

    @abstractmethod
    def draft(self, subject: Subject, earlier: Sequence[int]) -> AbstractContextManager[Draft]:
        """`earlier` are the file's jobs of the steps before. The draft lasts for the context."""

    def _with_jobs(self, earlier: Sequence[int]) -> Json:
        number_of = partial(_EARLIER_STEP.sub, lambda found: str(earlier[int(found[2] or 0) - 1]))
        asked: Json = _mapped(self._asked, number_of)
        after = asked.pop("after", [])
        after = [after] if isinstance(after, str) or not isinstance(after, Iterable) else list(after)
        after += [] if self._names_step else earlier[-1:]
        return asked | {"after": [int(job) if isinstance(job, str) else job for job in after]}

    def _as_trial(self) -> Json:
        return self._with_jobs([1] * (self._number - 1))

    def _name(self, asked: Json, runs: str, subject: Subject) -> str:
        values = {column: value[:_LONGEST_IN_NAME] for column, value in subject.values.items()}
        return printable(filled(str(asked.get("name", f"{runs[:_LONGEST_IN_NAME]} {{path}}")), values))


def _spelt(options: Mapping[str, object]) -> list[str]:
    """As the command line has them."""
    words = []
    for keyword, value in options.items():
        texts = _mapped(value, str)
        if isinstance(texts, Mapping):
            texts = [f"{name}={each}" for name, each in texts.items()]
        for each in texts if isinstance(texts, list) else [texts]:
            words.append(f"{keyword.replace('_', '-')}={'' if each is True else each}")
    return sorted(words)


class AppStep(PlannedStep):
    def __init__(self, app: App, step: Step, number: int) -> None:
        of_job = options_for("app").keys() - {option.keyword for option in app.options} | {"inputs"}
        own = given_to(app, step.arguments, {k: v for k, v in step.options.items() if k not in of_job})
        super().__init__({k: v for k, v in step.options.items() if k in of_job} | {"own": own}, number)
        self.defining_words = [app.name, *_spelt(own)]
        self._app = app
        own = self._asked["own"]
        if first := next((option for option in app.options if option.positional), None):
            own.setdefault(first.name, "{file}")
        if number == 1 and not any(map(names_subject, _texts_in(own))):
            raise BadInput(f"{app.name} would never see the new file: write {{file}} where it belongs")
        trial = self._as_trial()
        varying = {name for name, value in own.items() if any(map(names_subject, _texts_in(value)))}
        fixed = replace(app, options=[option for option in app.options if option.name not in varying])
        params_of(fixed, (), {name: value for name, value in trial.pop("own").items() if name not in varying})
        members_of("app", {keyword: value for keyword, value in trial.items() if keyword != "inputs"})

    @contextmanager
    def draft(self, subject: Subject, earlier: Sequence[int]) -> Iterator[Draft]:
        asked = self._with_jobs(earlier)
        own, inputs = asked.pop("own"), _mapped(asked.pop("inputs", None), subject.local_path)
        for option in self._app.options:
            takes_files = option.type in ("file", "file-or-text")
            fill = subject.local_path if takes_files else partial(filled, values=subject.values)
            own[option.name] = _mapped(own.get(option.name), fill)
        draft = draft_app(self._app, params_of(self._app, (), own), inputs)
        draft.take_options(members_of("app", asked | {"name": self._name(asked, self._app.name, subject)}))
        yield draft


class CommandStep(PlannedStep):
    """Its placeholders are filled by the worker, from a table, so that no name is ever read as a pattern."""

    def __init__(self, session: Session, step: Step, number: int) -> None:
        if step.arguments:
            raise BadInput("a command's arguments go in its list, like ['./fit.sh', '{file}']")
        options: Json = dict(step.options)
        argv, inputs = texts_of("command", step.program), texts_of("inputs", options.pop("inputs", None))
        array, table = options.pop("array", None), options.pop("table", None)
        how = options.pop("decimal_comma", None), options.pop("encoding", None)
        super().__init__(options | {"argv": argv, "inputs": inputs}, number)
        self._give_subject()

        asked = self._as_trial()
        pop_software(asked)
        words, named = asked.pop("argv"), asked.pop("inputs")
        reader = None if table is None else partial(read_table, session, table, *how)
        fixed = [path for path in named if not names_subject(path) and not is_on_grid(path)]
        trial = draft_command(words, array, reader, fixed, members_of("command", asked))
        self._table = Table(**trial.members["table"]) if reader else _blank_rows(trial.members["array"])
        if hiding := set(self._table.columns) & set(COLUMNS):
            raise BadInput(
                "the table's column '{0}' would hide the {{{0}}} of watch: rename it".format(*hiding)
            )

        defining = {
            k: v for k, v in options.items() if k in ("env", "collect", "collect_optional", *SOFTWARE_OPTIONS)
        }
        defining |= {
            "input": inputs,
            "array": array if isinstance(array, str) else trial.members["array"] or [],
        }
        if table is not None:
            defining["table"] = table if isinstance(table, (str, os.PathLike)) else repr(self._table)
        self.defining_words = ["", *argv, *_spelt(defining)]

    def _give_subject(self) -> None:
        """Like xargs, it gives a command its subject as a last argument unless that is named elsewhere."""
        argv, inputs = self._asked["argv"], self._asked["inputs"]
        if not argv or "{file}" in inputs:
            return
        told = "\0".join(_texts_in([argv, self._asked.get("env")]))
        is_told_of_file = "{file}" in told or _FILE_VARIABLE in told
        last: list[str] = []
        if self._number == 1 or is_told_of_file:
            inputs.append("{file}")
            last = ["{file}"]
        elif not self._names_step:
            inputs.append("job:{previous}")
            last = ["job-{previous}"]
        if not is_told_of_file and not names_subject(told):
            argv += last

    @contextmanager
    def draft(self, subject: Subject, earlier: Sequence[int]) -> Iterator[Draft]:
        asked = self._with_jobs(earlier)
        argv, inputs = with_shielded_script(asked.pop("argv"), subject), asked.pop("inputs")
        software = pop_software(asked)
        members = members_of(
            "command", asked | {"name": self._name(asked, os.path.basename(argv[0]), subject)}
        )
        rows = [(*row, *subject.values.values()) for row in self._table.rows]
        table = Table([*self._table.columns, *COLUMNS], rows)
        beside = [{"option": "input", "path": path, "folder": subject.start_of(path)} for path in inputs]
        others = [each["path"] for each in beside if not each["folder"]]
        draft = draft_command(
            argv, None, lambda _: table, others, members, [each for each in beside if each["folder"]]
        )
        with with_software(draft, **software):
            yield draft


def _blank_rows(array: str | None) -> Table:
    runs = runs_of(array or "1")
    count = sum(map(len, runs))
    if count > _MAX_ARRAY_PACKS or [index for run in runs for index in run] != list(range(1, count + 1)):
        raise BadInput(
            f"with watch, an array counts from 1, and to {_MAX_ARRAY_PACKS} at most: "
            "put other numbers in a table"
        )
    return Table([], [()] * count)
