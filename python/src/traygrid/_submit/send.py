"""Sends a draft's files and then the job, which is made once however often the request is repeated."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress

from .._console import say
from .._errors import BadInput, Error
from .._net.connection import Request
from .._net.master import BodyRefused
from .._net.session import Session, encoded
from .._quantities import format_size
from .._records import JobStatus, Json, status_of
from .draft import Draft
from .hashing import Stamp, hash_files
from .inputs import Input
from .origin import remember_origin
from .sharing import in_place, shared_name
from .upload import upload

_MOST_REFUSALS = 3  # One may be a mere broken connection.
_SUBMIT_SILENCE_S = 300


def send_job(
    session: Session, draft: Draft, reuse: bool, check: Callable[[], None] = lambda: None
) -> JobStatus:
    """`check` is called once the files are sent, and may raise to keep the job from being made."""
    shared, uploaded = {}, []
    for file in draft.all_inputs():
        if not file.path or file in shared:
            continue
        if file.name != draft.members.get("software") and (name := shared_name(draft.shares, file.path)):
            shared[file] = in_place(file.path, name)
        else:
            uploaded.append(file.path)
    stamps = {path: Stamp.of(path) for path in uploaded}
    with session.progress("hashing") as progress:
        parts = hash_files(stamps, progress)
    # A notebook that writes an input again, just as it was, has not changed it.
    key = hashlib.sha256(_submission(draft, parts, shared)).hexdigest() if reuse else secrets.token_hex()
    remember_origin(draft.members)
    body = _submission(draft, upload(session, parts), shared, stamps)
    check()
    job = _post(session, body, key)
    while reuse and job.state == "cancelled":
        key = hashlib.sha256(f"{key} after {job.id}".encode()).hexdigest()
        job = _post(session, body, key)
    with suppress(Error):  # The job is there, so the caller must get it.
        why = session.with_patience(0).get(f"/jobs/{job.id}/why")
        if not why["can_run"]:
            say(f"warning: job {job.id} must wait: {why['reason']}")
    return job


def _submission(
    draft: Draft,
    parts: Mapping[str, list[Json]],
    shared: Mapping[Input, Json],
    stamps: Mapping[str, Stamp] | None = None,
) -> bytes:
    """Without `stamps`, it leaves out the origin, and the times that the copies of inputs are given."""

    def entry(file: Input) -> Json:
        content = shared.get(file) or {"parts": parts.get(file.path, [])}
        if stamps is not None and file.modified_us and draft.keeps_times:
            content = content | {"modified_us": stamps.get(file.path, file).modified_us}
        return {"name": file.name, "executable": file.is_executable, **content}

    pack_inputs = {
        str(index): [*map(entry, draft.pack_inputs.get(index, [])), *draft.sent_pack_inputs.get(index, [])]
        for index in draft.pack_inputs | draft.sent_pack_inputs
    }
    members = {name: value for name, value in draft.members.items() if name != "origin" or stamps is not None}
    inputs = [*map(entry, draft.inputs), *draft.sent_inputs]
    return encoded({"pack_inputs": pack_inputs} | members | {"inputs": inputs})


def _post(session: Session, body: bytes, key: str) -> JobStatus:
    headers = {"Content-Type": "application/json", "Idempotency-Key": key}
    try:
        for _ in range(_MOST_REFUSALS):
            with suppress(BodyRefused):
                return status_of(session.call(Request("POST", "/jobs", headers, body, _SUBMIT_SILENCE_S)))
    except KeyboardInterrupt:
        say("The master may have taken the job: grid.jobs() would list it first")
        raise
    raise BadInput(
        f"the job's table and list of inputs take {format_size(len(body))}, more than a proxy on the way to "
        "the master lets through: split the job, put small inputs in an archive, or have the limit raised"
    )
