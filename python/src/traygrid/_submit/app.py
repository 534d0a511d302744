"""The draft of an app's job.

Its files keep their places relative to each other, so that one can still refer to another on a worker.
"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path, PurePath

from .._errors import BadInput
from .._records import App, Json, Option
from .._results.out_folder import out_folder
from .companions import files_of
from .draft import Draft
from .inputs import Input, full_path, is_on_grid, walk
from .sharing import shared_name
from .text import text_of, texts_of

FED_SCAN = "feed:"  # A name that begins so stands for the job's feed, and is no file.


def draft_app(app: App, params: Json, inputs: object) -> Draft:
    """`inputs` are the further files that the user names, or None to have all found."""
    named = {option.name: paths for option in app.options if (paths := _paths_in(app, option, params))}
    tops = [_file_of(path) for paths in named.values() for path in paths if not is_on_grid(path)]
    further = [os.path.expanduser(path) for path in texts_of("inputs", inputs)]
    files = _by_full_path(further + [path for top in tops for path in files_of(top, inputs is not None)])
    draft = Draft({"app": app.name, "params": dict(params), "origin": []}, _default_name(app, params))
    for option, paths in (
        {f"params.{name}": paths for name, paths in named.items()} | {"input": further}
    ).items():
        for path in paths:
            draft.note_origin(option, path)
    if not files:
        return draft
    root = os.path.commonpath([os.path.dirname(place) for place in (*files, *map(full_path, tops))])

    def name_of(path: str) -> str:
        return path if is_on_grid(path) else PurePath(full_path(path)).relative_to(root).as_posix()

    for option, paths in named.items():
        draft.members["params"][option] = name_of(paths[0]) if len(paths) == 1 else list(map(name_of, paths))
    if os.name == "posix":
        draft.members |= {"inputs_folder": root, "working_folder": os.getcwd()}
    draft.inputs = [replace(files[path], name=name_of(path)) for path in sorted(files)]
    return draft


def direct_outputs(draft: Draft, output_folder: object) -> None:
    """Has the app write to a folder on a share, which the job then needs to be writable.

    Its workers move the files that the outputs replace, but know nothing of another job's other results.
    """
    folder = os.path.realpath(os.path.expanduser(text_of("output_folder", output_folder)))
    name = shared_name(draft.shares, folder)
    if name is None:
        raise BadInput(f"output_folder='{folder}' lies in no shared folder: name one above it in shared=")
    try:
        with out_folder(Path(folder), overwrite=False) as out:
            out.vacate(file.path for file in draft.inputs)
    except OSError as error:
        raise BadInput(f"output_folder='{folder}': {error.strerror}") from None
    draft.members["needs"]["shares"].append({"path": name, "writable": True})
    draft.members["output_folder"] = name


def _default_name(app: App, params: Json) -> str:
    given = [params.get(option.name) for option in app.options if option.positional]
    names = [os.path.basename(full_path(path)) for paths in given for path in texts_of("a path", paths)]
    return " ".join([app.name, *names[:1]]) + (f" and {len(names) - 1} more" if names[1:] else "")


def _paths_in(app: App, option: Option, params: Json) -> list[str]:
    """The files and folders that an option names."""
    if option.type not in ("file", "file-or-text"):
        return []
    paths = [os.path.expanduser(path) for path in texts_of(option.keyword, params.get(option.name))]
    paths = [path for path in paths if not path.startswith(FED_SCAN)]
    for path in paths:
        if option.type == "file" and not _exists(path):
            message = f"{app.name}: {option.keyword}='{path}': there is no such file or folder"
            raise BadInput(message, f"params.{option.name}")
    return list(filter(_exists, paths))


def _exists(path: str) -> bool:
    return is_on_grid(path) or os.path.exists(_file_of(path))


def _file_of(path: str) -> str:
    """FILE:/path names a part of a file."""
    file = path.rpartition(":/")[0]
    return file if os.path.isfile(file) and not os.path.exists(path) else path


def _by_full_path(paths: list[str]) -> dict[str, Input]:
    files: dict[str, Input] = {}
    for top in paths:
        for path, file in walk(top, PurePath()):
            if file.path and files.setdefault(full_path(path), file).path != file.path:
                raise BadInput(
                    f"{files[full_path(path)].path} and {file.path} are two files under one name, as '..' "
                    "follows a link: give their real paths"
                )
    return files
