"""Calls of the API that outlast a master's absence. Any thread may call."""

from __future__ import annotations

import base64
import hashlib
import json
import random
import time
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlencode

from .._console import Progress, say
from .._errors import BadInput, BlobLost, NotFound, Unavailable
from .._parallel import pause
from .._records import Json
from .bucket import Bucket
from .connection import Request
from .master import BodyRefused, Master

Result = TypeVar("Result")

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 2.0
_DOWNLOAD_SILENCE_S = 10
_JITTER = random.SystemRandom()  # Leaves the user's seeded generator alone.


def encoded(document: object) -> bytes:
    try:
        return json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    except UnicodeEncodeError as error:
        excerpt = error.object[max(error.start - 30, 0) : error.end + 30]
        raise BadInput(f"arguments, cells and file names must be UTF-8, unlike {excerpt!r}") from None


def json_request(method: str, route: str, document: object = None, **query: object) -> Request:
    members = urlencode({name: value for name, value in query.items() if value is not None})
    target = f"{route}?{members}" if members else route
    if document is None:
        return Request(method, target)
    return Request(method, target, {"Content-Type": "application/json"}, encoded(document))


class Session:
    def __init__(self, master: Master, patience_s: float, shows_progress: bool) -> None:
        self.master = master
        self._bucket = Bucket(lambda *call: self._ask_json(json_request(*call)))
        self.patience_s = patience_s
        self.shows_progress = shows_progress
        self._has_complained = False

    def with_patience(self, patience_s: float) -> Session:
        session = copy(self)
        session.patience_s = patience_s
        return session

    def close(self) -> None:
        self.master.idle.close()
        self._bucket.idle.close()

    def progress(self, title: str) -> Progress:
        return Progress(title, self.shows_progress)

    def call(self, request: Request) -> Any:
        return self._patiently(lambda: self._ask_json(request))

    def get(self, route: str, **query: object) -> Any:
        return self.call(json_request("GET", route, **query))

    def post(self, route: str, document: object = None) -> Any:
        return self.call(json_request("POST", route, document))

    def pages(self, route: str, after: str | None = None, **query: object) -> Iterator[Json]:
        while True:
            page = self.get(route, after=after, **query)
            yield page
            if (after := page["next"]) is None:
                return

    def items(self, route: str, after: str | None = None, **query: object) -> Iterator[Json]:
        for page in self.pages(route, after, **query):
            yield from page["items"]

    def put_blob(self, sha256: str, content: bytes) -> None:
        put = Request("PUT", f"/blobs/{sha256}", {"Content-Type": "application/octet-stream"}, content)
        self._patiently(lambda: self._bucket.put(sha256, content) or self._ask_json(put))

    def get_part(self, part: Json) -> bytes:
        """The bytes of a part of a file, held against its hash. Raises `BlobLost` if the master has none."""
        if not part.get("sha256"):
            return base64.b64decode(part.get("data", ""))
        content = self._patiently(lambda: self._bucket.get(part))
        if content is not None and hashlib.sha256(content).hexdigest() == part["sha256"]:
            return content
        # The master is spared the hashing until we doubt a blob.
        for query in ("?verify=false", ""):
            pieces: list[bytes] = []
            while not self._patiently(partial(self._download_more, part, query, pieces)):
                pass
            content = b"".join(pieces)
            if hashlib.sha256(content).hexdigest() == part["sha256"]:
                return content
        raise Unavailable(f"blob {part['sha256']} is sound on the master, but was changed on its way here")

    def _download_more(self, part: Json, query: str, pieces: list[bytes]) -> bool:
        """True once no more will come."""
        headers = {"Range": f"bytes={sum(map(len, pieces))}-"} if pieces else {}
        route = f"/blobs/{part['sha256']}{query}"
        try:
            reply = self.master.ask(Request("GET", route, headers, silence_s=_DOWNLOAD_SILENCE_S))
        except NotFound as error:
            raise BlobLost(str(error)) from None
        starts_again = bool(pieces) and reply.status != HTTPStatus.PARTIAL_CONTENT
        if reply.is_cut_short and (starts_again or not reply.body):
            raise Unavailable(f"the download of blob {part['sha256']} keeps breaking off")
        if starts_again:
            pieces.clear()
        pieces.append(reply.body)
        return not reply.is_cut_short or sum(map(len, pieces)) >= part["size"]

    def _ask_json(self, request: Request) -> Any:
        reply = self.master.ask(request)
        if reply.is_cut_short:
            raise Unavailable(f"the reply of {self.master.url} broke off")
        try:
            return json.loads(reply.body)
        except ValueError:
            raise Unavailable(f"something other than the master answered at {self.master.url}") from None

    def _patiently(self, action: Callable[[], Result]) -> Result:
        deadline = time.monotonic() + self.patience_s
        pause_s = _FIRST_PAUSE_S
        while True:
            try:
                result = action()
            except Unavailable as error:
                if isinstance(error, BodyRefused) or time.monotonic() >= deadline:
                    raise
                if not self._has_complained:
                    self._has_complained = True
                    say(f"{error}; trying again")
            else:
                self._has_complained = False
                return result
            pause(pause_s * _JITTER.uniform(0.5, 1))
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
