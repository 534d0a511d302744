"""The draft of a job that runs the user's own program."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from .._errors import BadInput
from .._records import COMMAND_APP, Json
from .array import runs_of, spelt
from .draft import Draft
from .inputs import Input, InputSet, is_on_grid, leads_elsewhere
from .origin import given_here
from .table import Table
from .text import filled, texts_of, warn_of_misspellings

_MAX_JOB_FILES = 1_000_000


def draft_command(
    command: Iterable[object],
    array: str | Iterable[int] | None,
    read_table: Callable[[list[str]], Table] | None,
    inputs: object,
    options: Json,
    earlier: Sequence[Json] = (),
) -> Draft:
    """`options` are as `members_of` gives them. `read_table` is given the names in the job's braces.

    `earlier` are further inputs, from the origin of another job.
    """
    argv = _argv_of(command)
    if array is not None and read_table is not None:
        raise BadInput("give array or table, not both")
    runs = None if array is None else runs_of(array)
    named = texts_of("inputs", inputs)
    origin = [given_here("input", path) for path in named if not is_on_grid(path)]
    # Messages have a path as it was given.
    paths = [(each["path"], each["folder"]) for each in earlier] + [(each["path"], "") for each in origin]
    if "checkpoint_interval" in options and not options.get("checkpoint"):
        raise BadInput("checkpoint_every needs checkpoint, to say which files are to be saved")
    if sys.platform == "win32":
        options["needs"].setdefault("os", "windows")  # The master takes any other submitter for Linux.
    patterns = [options.get(member, []) for member in ("collect", "collect_optional", "checkpoint")]
    texts = [
        *argv,
        *named,
        *(each["path"] for each in earlier),
        *chain(*patterns),
        *options.get("env", {}).values(),
    ]
    table = read_table and read_table([name for text in texts for name in re.findall("{([^{}]+)}", text)])
    columns = table.columns if table else []
    warn_of_misspellings(texts, ["index", *columns])

    own_paths = [(path, folder) for path, folder in paths if filled(path, dict.fromkeys(columns, "")) != path]
    common = InputSet()
    for path, folder in paths:
        if (path, folder) not in own_paths:
            common.add_path(path, folder)
    members: Json = {
        "app": COMMAND_APP,
        "params": {"argv": argv},
        "array": runs and spelt(runs),
        "table": table and vars(table),
        "job_inputs": list(filter(is_on_grid, named)),
        "origin": [*earlier, *origin],
    }
    renamed = {path for path, _ in paths if leads_elsewhere(path)}
    pack_inputs = _pack_inputs(own_paths, _packs(runs, table), common, renamed) if own_paths else {}
    if renamed:
        members["params"]["input_paths"] = sorted(renamed)
    draft = Draft(members, " ".join(argv), common.listed(), pack_inputs, keeps_times=True)
    draft.take_options(options)
    return draft


def _argv_of(command: Iterable[object]) -> list[str]:
    if isinstance(command, (str, bytes)):
        raise BadInput(
            "give the command as a list of words, like ['./sim.sh', '{alpha}'], or as ['sh', '-c', LINE] "
            "for a shell. Built-in apps go to submit_app"
        )
    if not (argv := texts_of("command", command)):
        raise BadInput("the command is empty")
    return argv


def _packs(runs: list[range] | None, table: Table | None) -> Iterator[tuple[int, dict[str, str]]]:
    """Each pack's index, and its row of the table."""
    if table:
        for index, row in enumerate(table.rows, 1):
            yield index, dict(zip(table.columns, row))
    else:
        yield from ((index, {}) for run in runs or [range(1, 2)] for index in run)


def _pack_inputs(
    paths: list[tuple[str, str]],
    packs: Iterable[tuple[int, dict[str, str]]],
    common: InputSet,
    renamed: set[str],
) -> dict[int, list[Input]]:
    """Adds those paths to `renamed` whose files arrive under another name."""
    inputs = {}
    count = 0
    for index, values in packs:
        own = InputSet(common)
        try:
            for path, folder in paths:
                own.add_path(own_path := filled(path, values, index), folder)
                if leads_elsewhere(own_path):
                    renamed.add(path)
        except BadInput as error:
            raise BadInput(f"pack {index}: {error}") from None
        inputs[index] = own.listed()
        count += len(inputs[index])
        if count > _MAX_JOB_FILES:
            raise BadInput(f"the packs have more than {_MAX_JOB_FILES} input files in all: split the job")
    return inputs
