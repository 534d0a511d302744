"""The draft of an earlier job, with its files as they are now. cli/rerun.cpp follows the same rules."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from .._console import say
from .._errors import BadInput
from .._net.session import Session
from .._records import Json, app_of
from .app import draft_app
from .array import runs_of
from .command import draft_command
from .draft import Draft
from .inputs import is_on_grid, name_in_pack
from .options import members_of, options_for
from .origin import is_origin_remembered, place_of
from .sharing import Share
from .software import with_software
from .table import Table
from .text import texts_of


class Rerun:
    def __init__(self, session: Session, job_id: int) -> None:
        self._session = session
        self._id = job_id
        self._old: Json = session.get(f"/jobs/{job_id}/submission")
        if self._old.get("feed"):
            raise BadInput(f"job {job_id} was fed its input, and cannot be rerun: feed a new job")
        self._reads_anew = is_origin_remembered(self._old)
        self._origin = list(map(_in_present_folder, self._old["origin"])) if self._reads_anew else []
        if not self._reads_anew and (self._old["inputs"] or self._old["pack_inputs"]):
            say(
                f"warning: job {job_id}'s files were not read by this account on this machine, so they stay "
                "as they were sent"
            )

    @contextmanager
    def of_command(
        self,
        command: Iterable[object] | None,
        array: str | Iterable[int] | None,
        read_table: Callable[[list[str]], Table] | None,
        inputs: object,
        software: Json,
        options: Json,
    ) -> Iterator[Draft]:
        """`software` has the given keywords of `with_software`. The draft lasts for the context."""
        old = self._old
        members = self._members("command", options)
        stem = old["name"].removesuffix("...")  # A job without a name is called by the start of its command.
        if command is None:
            command = old["params"]["argv"]
        elif options.get("name") is None and " ".join(old["params"]["argv"]).startswith(stem):
            del members["name"]
        if read_table and old["pack_inputs"] and not self._reads_anew:
            raise BadInput(
                f"job {self._id}'s packs have files of their own, which would not follow a new table: "
                "submit the job anew"
            )
        tables = []
        if array is None and read_table is None:
            tables = self._given("table")
            for each in tables:
                say(f"The table keeps its rows; table='{place_of(each)}' would read it anew")
            array, read_table = old["array"], old["table"] and (lambda _: Table(**old["table"]))

        named = texts_of("inputs", inputs)
        taken = set(map(_arrival_name, named))
        named += [each for each in old["job_inputs"] if _arrival_name(each) not in taken]
        earlier = [each for each in self._given("input") if _arrival_name(each["path"]) not in taken]
        if not software:
            sources = self._given("software", "requirements", "conda")
            software = {each["option"]: self._present(each) for each in sources}
        for each in earlier:
            self._present(each)
        draft = draft_command(command, array, read_table, named, members, earlier)
        draft.members["origin"] += tables
        if not self._reads_anew:
            self._keep_files(draft)
        if not software and old["software"]:
            draft.members["software"] = old["software"]
            draft.sent_inputs += [file for file in old["inputs"] if file["name"] == old["software"]]
        with with_software(draft, **software, shows_progress=self._session.shows_progress):
            yield draft

    def of_app(self, options: Json) -> Draft:
        old = self._old
        draft = (
            self._app_anew()
            if self._reads_anew
            else Draft(old | {"origin": []}, "", sent_inputs=old["inputs"])
        )
        draft.members["output_folder"] = old["output_folder"]
        draft.take_options(self._members("app", options))
        return draft

    def _app_anew(self) -> Draft:
        old, folder = self._old, self._origin[0]["folder"]
        if not os.path.samefile(folder, os.curdir):
            raise BadInput(f"job {self._id} looks for its files from {folder}: os.chdir() there first")
        apps = {app["name"]: app for app in self._session.items("/apps")}
        if old["app"] not in apps:
            raise BadInput(f"job {self._id} is one of {old['app']}, which this grid no longer has")
        app, params = app_of(apps[old["app"]]), dict(old["params"])
        for option in app.options:
            if paths := [each["path"] for each in self._given(f"params.{option.name}")]:
                params[option.name] = paths if option.takes_several else paths[0]
        return draft_app(app, params, [each["path"] for each in self._given("input")] or None)

    def _members(self, scope: str, options: Json) -> Json:
        """The given options override the old job's. A variable overrides only the one of its name."""
        old, new = self._old, members_of(scope, options)
        kept = {each.member: old[each.member] for each in options_for(scope).values() if each.member in old}
        shares = [
            Share(each["path"], os.path.realpath(each["path"]), each["writable"])
            for each in old["needs"]["shares"]
        ]
        members = kept | new | {"needs": old["needs"] | {"shares": shares} | new["needs"]}
        if "env" in new:
            members["env"] = old["env"] | new["env"]
        if not members.get("checkpoint") and "checkpoint_interval" not in new:
            members.pop("checkpoint_interval", None)
        return members

    def _given(self, *options: str) -> list[Json]:
        return [each for each in self._origin if each["option"] in options]

    def _present(self, given: Json) -> str:
        if "{" not in given["path"] and not os.path.exists(place_of(given)):
            keyword = "inputs" if given["option"] == "input" else given["option"]
            raise BadInput(
                f"job {self._id} took {given['path']} from {given['folder']}, where it no longer is: "
                f"put it back, or give its new place in {keyword}="
            )
        return place_of(given)

    def _keep_files(self, draft: Draft) -> None:
        """The files that were given now take the place of the old ones of their names."""
        old = self._old
        taken = {old["software"], *map(_arrival_name, draft.members["job_inputs"])}
        taken |= {file.name for file in draft.all_inputs()}
        draft.sent_inputs = [file for file in old["inputs"] if file["name"] not in taken]
        table = draft.members["table"]
        runs = [range(1, len(table["rows"]) + 1)] if table else runs_of(draft.members["array"] or "1")
        for index, files in old["pack_inputs"].items():
            if any(int(index) in run for run in runs):
                draft.sent_pack_inputs[int(index)] = [file for file in files if file["name"] not in taken]
        if draft.sent_inputs or any(draft.sent_pack_inputs.values()):
            del draft.members["origin"]  # It would not name them all.
        if paths := old["params"].get("input_paths"):
            params = draft.members["params"]
            params["input_paths"] = sorted({*paths, *params.get("input_paths", [])})


def _in_present_folder(given: Json) -> Json:
    """If a project has moved, the user is taken to be in its new place."""
    return given if os.path.isdir(given["folder"]) else given | {"folder": os.getcwd()}


def _arrival_name(path: str) -> str:
    if is_on_grid(path):
        return path.rpartition("/")[2] if "/" in path else path.replace(":", "-")
    return name_in_pack(os.path.expanduser(path)).as_posix()
