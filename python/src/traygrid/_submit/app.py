"""The draft of a built-in app's job.

Its files keep their places relative to each other, so that one can still refer to another on a worker.
"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import PurePath

from .._errors import BadInput
from .._records import App, Json
from .companions import files_of
from .draft import Draft
from .inputs import Input, full_path, walk
from .text import text_of, texts_of


def draft_app(app: App, params: Json, inputs: object) -> Draft:
    """`inputs` are the further files that the user names, or None to have all found."""
    titles = [params[option.name] for option in app.options if option.positional and option.name in params]
    name = " ".join([app.name, *(os.path.basename(full_path(str(title))) for title in titles)])
    named = _named_paths(app, params)
    paths = [os.path.expanduser(path) for path in texts_of("inputs", inputs)]
    for path in named.values():
        paths += files_of(path, is_helped=inputs is not None)
    files = _by_full_path(paths)
    if not files:
        return Draft({"app": app.name, "params": params}, name)

    places = [*files, *map(full_path, named.values())]
    root = os.path.commonpath([os.path.dirname(place) for place in places])

    def name_of(path: str) -> str:
        return PurePath(full_path(path)).relative_to(root).as_posix()

    members = {"app": app.name, "params": params | {option: name_of(path) for option, path in named.items()}}
    if os.name == "posix":
        members |= {"inputs_folder": root, "working_folder": os.getcwd()}
    return Draft(members, name, [replace(files[path], name=name_of(path)) for path in sorted(files)])


def direct_outputs(draft: Draft, output_folder: object) -> None:
    """Has the app write to a share, which the job then needs to be writable."""
    folder = os.path.realpath(os.path.expanduser(text_of("output_folder", output_folder)))
    share = draft.share_of(folder)
    if share is None:
        raise BadInput(f"output_folder='{folder}' lies in no shared folder: name one above it in shared=")
    share["writable"] = True
    draft.members["output_folder"] = folder


def _named_paths(app: App, params: Json) -> dict[str, str]:
    """The options that name a file or folder."""
    named = {}
    for option in app.options:
        if option.name not in params or option.type not in ("file", "file-or-text"):
            continue
        path = os.path.expanduser(params[option.name])
        if os.path.exists(path):
            named[option.name] = path
        elif option.type == "file":
            message = f"{app.name}: {option.keyword}='{path}': there is no such file or folder"
            raise BadInput(message, f"params.{option.name}")
    return named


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
