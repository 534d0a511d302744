"""The draft of a job that runs the user's own program."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping

from .._errors import BadInput
from .._quantities import Time, seconds_of
from .._records import COMMAND_APP, Json
from .array import runs_of, spelt
from .draft import Draft, without_unset
from .inputs import Input, InputSet, is_on_grid, leads_elsewhere
from .table import Table
from .text import filled, text_of, texts_of, warn_of_misspellings

_MAX_JOB_FILES = 1_000_000


def draft_command(
    command: Iterable[object],
    *,
    array: str | Iterable[int] | None,
    table: Table | None,
    inputs: object,
    collect: object,
    collect_optional: object,
    env: Mapping[str, object] | None,
    checkpoint: object,
    checkpoint_every: Time | None,
) -> Draft:
    argv = _argv_of(command)
    if array is not None and table is not None:
        raise BadInput("give array or table, not both")
    runs = None if array is None else runs_of(array)
    named = texts_of("inputs", inputs)
    paths = [os.path.expanduser(path) for path in named if not is_on_grid(path)]
    patterns = texts_of("collect", collect)
    optional = texts_of("collect_optional", collect_optional)
    saved = texts_of("checkpoint", checkpoint)
    if checkpoint_every is not None and not saved:
        raise BadInput("checkpoint_every needs checkpoint, to say which files are to be saved")
    variables = {name: text_of(f"env['{name}']", value) for name, value in (env or {}).items()}
    columns = table.columns if table else []
    warn_of_misspellings(
        [*argv, *named, *patterns, *optional, *saved, *variables.values()], ["index", *columns]
    )

    own_paths = [path for path in paths if filled(path, dict.fromkeys(columns, "")) != path]
    common = InputSet()
    for path in paths:
        if path not in own_paths:
            common.add_path(path)
    members: Json = {
        "app": COMMAND_APP,
        "params": {"argv": argv},
        "array": runs and spelt(runs),
        "table": table and vars(table),
        "job_inputs": list(filter(is_on_grid, named)),
        "collect": patterns,
        "collect_optional": optional,
        "env": variables,
        "checkpoint": saved,
    }
    if checkpoint_every is not None:
        members["checkpoint_interval"] = seconds_of("checkpoint_every", checkpoint_every)
    renamed = set(filter(leads_elsewhere, paths))
    pack_inputs = _pack_inputs(own_paths, _packs(runs, table), common, renamed) if own_paths else {}
    if renamed:
        members["params"]["input_paths"] = sorted(renamed)
    return Draft(without_unset(members), " ".join(argv), common.listed(), pack_inputs)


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
    paths: list[str], packs: Iterable[tuple[int, dict[str, str]]], common: InputSet, renamed: set[str]
) -> dict[int, list[Input]]:
    """Adds those paths to `renamed` whose files arrive under another name."""
    inputs = {}
    count = 0
    for index, values in packs:
        own = InputSet(common)
        try:
            for path in paths:
                own.add_path(own_path := filled(path, values, index))
                if leads_elsewhere(own_path):
                    renamed.add(path)
        except BadInput as error:
            raise BadInput(f"pack {index}: {error}") from None
        inputs[index] = own.listed()
        count += len(inputs[index])
        if count > _MAX_JOB_FILES:
            raise BadInput(f"the packs have more than {_MAX_JOB_FILES} input files in all: split the job")
    return inputs
