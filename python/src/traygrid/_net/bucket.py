"""Moves blobs straight to and from the grid's bucket, by links from the master. Any thread may call.

Where that cannot be done, the caller is told, and sends the blob through the master.
"""

from __future__ import annotations

import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from .._console import printable, say
from .._errors import Conflict, Error, Unavailable
from .._records import Json
from .access import Url
from .connection import Connection, IdleConnections, Reply, Request

_LEAST_BYTES = 8 << 10  # A link costs the master as much as a smaller blob does.
_MEMORY_OF_NO_BUCKET_S = 60
_LINKS_PER_BLOB = 3
_FIRST_SHUNNING_S, _LONGEST_SHUNNING_S = 60, 3600
_DOWNLOAD_SILENCE_S = 10


class _Setback(Exception):
    """Between us and the bucket. Trouble with the master is an `Error`."""


class _Absence(Exception):
    """The master will know what has become of the blob."""


class Bucket:
    def __init__(self, ask_master: Callable[[str, str, object], Any]) -> None:
        """`ask_master` takes a method, a route and a document or None, and returns the reply's document."""
        self._ask_master = ask_master
        self._status: Json | None = None
        self._asked_at = 0.0
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._shunned_until = 0.0
        self._shunning_s = _FIRST_SHUNNING_S
        self._lock = threading.Lock()
        self.idle = IdleConnections()

    def put(self, sha256: str, content: bytes) -> bool:
        def upload() -> None:
            notice = {"size": len(content)}
            link = self._ask_master("POST", f"/blobs/{sha256}/upload-link", notice)
            body = link.get("before", "").encode() + content + link.get("after", "").encode()
            self._follow(link, Request("PUT", "", body=body))
            self._ask_master("POST", f"/blobs/{sha256}/uploaded", notice | {"upload": link["upload"]})

        return len(content) >= _LEAST_BYTES and self._try_to_move("uploads", upload)

    def get(self, part: Json) -> bytes | None:
        """The bytes are not held against the blob's name."""
        pieces: list[bytes] = []

        def download() -> None:
            link = self._ask_master("GET", f"/blobs/{part['sha256']}/link", None)
            while (start := sum(map(len, pieces))) < part["size"]:
                headers = {"Range": f"bytes={start}-"} if start else {}
                reply = self._follow(link, Request("GET", "", headers, silence_s=_DOWNLOAD_SILENCE_S))
                if not reply.body or (start and reply.status != HTTPStatus.PARTIAL_CONTENT):
                    pieces.clear()
                    raise _Setback("a download from the bucket broke off")
                pieces.append(reply.body)
                if not reply.is_cut_short:
                    return

        is_here = part["size"] >= _LEAST_BYTES and self._try_to_move("downloads", download)
        return b"".join(pieces) if is_here else None

    def _known_status(self) -> Json:
        """A bucket is believed in until something goes wrong."""
        status = self._status
        is_fresh = time.monotonic() < self._asked_at + _MEMORY_OF_NO_BUCKET_S
        return status if status and (status["downloads"] or is_fresh) else self._ask_for_status()

    def _ask_for_status(self) -> Json:
        self._status = None
        status: Json = self._ask_master("GET", "/bucket", None)
        if status["trouble"]:
            raise Unavailable(printable(status["trouble"]))
        if status["downloads"]:
            tls = ssl.create_default_context()
            if status["authorities"]:
                tls.load_verify_locations(cadata=status["authorities"])
            self._tls = tls
        self._status, self._asked_at = status, time.monotonic()
        return status

    def _try_to_move(self, offered: str, move: Callable[[], None]) -> bool:
        """Each try has a new link, for the last may have expired.

        The master's word tells a bucket that is away, which is waited for, from one that we cannot reach.
        """
        if time.monotonic() < self._shunned_until:
            return False
        status, setback = self._known_status(), ""
        for _ in range(_LINKS_PER_BLOB):
            if not status[offered]:
                return False
            try:
                move()
            except _Absence:
                return False
            except (_Setback, Conflict) as error:
                status, setback = self._ask_for_status(), str(error)
            else:
                self._shunning_s = _FIRST_SHUNNING_S
                return True
        self._shun(setback)
        return False

    def _shun(self, reason: str) -> None:
        with self._lock:
            if time.monotonic() < self._shunned_until:
                return
            self._shunned_until = time.monotonic() + self._shunning_s
            self._shunning_s = min(2 * self._shunning_s, _LONGEST_SHUNNING_S)
        say(f"{reason}; data goes through the master for a while")

    def _follow(self, link: Json, request: Request) -> Reply:
        url = urlsplit(link["url"])
        headers = request.headers | link.get("headers", {}) | {"Host": url.netloc}
        target = f"{url.path}?{url.query}" if url.query else url.path
        try:
            host = Url.parse(f"{url.scheme}://{url.netloc}")
            connection = self.idle.take(host) or Connection(host, self._tls, allows_plain_http=True)
            reply = connection.exchange(replace(request, target=target, headers=headers))
        except Error as error:
            self.idle.close()  # The idle ones may be dead too, and each would take a time-out to show it.
            raise _Setback(str(error)) from None
        self.idle.keep(connection)
        if reply.status == HTTPStatus.NOT_FOUND and request.method == "GET":
            raise _Absence
        if reply.status // 100 != 2:
            raise _Setback(f"the bucket answered HTTP {reply.status}")
        return reply
