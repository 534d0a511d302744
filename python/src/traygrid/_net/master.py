"""Single requests to the master, at whichever of its URLs answers. Any thread may call."""

from __future__ import annotations

import json
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus

from .._console import printable
from .._errors import BadInput, Conflict, Denied, Error, NotFound, Unavailable, Untrusted
from .._quantities import format_size
from .._records import Json
from .access import Access, Url
from .connection import Connection, IdleConnections, Reply, Request
from .trust import context_for

_SMALL_BODY_BYTES = 32 << 10  # A request up to this size that fails has some other trouble than its size.
_LIMIT_MEMORY_S = 3600  # A broken connection may have been bad luck, and a laptop may change networks.
_SILENCE_AMONG_SEVERAL_S = 15  # For a question, if another URL is left to ask.
_TAKEOVER_S = 20
_ERRORS: dict[int, type[Error]] = {401: Denied, 403: Denied, 404: NotFound, 409: Conflict}


class BodyRefused(Unavailable):
    """The master is there, but something on the way did not let a large request through."""


class Master:
    def __init__(self, access: Access) -> None:
        self.access = access  # With all that has been learnt since. The URL that last worked is first.
        self._tls: ssl.SSLContext | None = None
        self._lock = threading.Lock()
        self.idle = IdleConnections()
        self._refusal = (0, 0.0)  # The largest body that may pass, and until when that is believed.

    @property
    def url(self) -> Url:
        return self.access.urls[0]

    def use_token(self, token: str) -> None:
        self.access = replace(self.access, token=token)

    @property
    def least_patience_s(self) -> float:
        """Where there may be a standby, it is given the time to take over."""
        return _TAKEOVER_S if len(self.access.urls) > 1 else 0

    @property
    def body_limit(self) -> int:
        """Falls with each `BodyRefused`."""
        limit, expiry = self._refusal
        return limit if time.monotonic() < expiry else 1 << 62

    def learn_urls(self, urls: list[Url]) -> None:
        """The URL that works stays first, for it may be a tunnel's."""
        self.access = replace(self.access, urls=list(dict.fromkeys([self.url, *urls])))

    def ask(self, request: Request) -> Reply:
        """Returns a reply of success, which may be cut short."""
        headers = request.headers | {"Authorization": f"Bearer {self.access.token}"}
        request = replace(request, target=f"/api/v1{request.target}", headers=headers)
        is_large = len(request.body) > _SMALL_BODY_BYTES
        reply = self._send_minding_size(request) if is_large else self._send_to_any(request)
        if reply.status // 100 != 2:
            raise _error_in(reply)
        return reply

    def _send_minding_size(self, request: Request) -> Reply:
        """A proxy that caps bodies says so or hangs up. Hanging up means that only if a small one passes."""
        try:
            reply = self._send_to_any(request)
            if reply.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _problem_in(reply):
                return reply
        except Unavailable:
            if not self._is_up():
                raise
        power_of_two_below = 1 << ((len(request.body) - 1).bit_length() - 1)
        with self._lock:
            self._refusal = (min(self.body_limit, power_of_two_below), time.monotonic() + _LIMIT_MEMORY_S)
        raise BodyRefused(
            f"a request of {format_size(len(request.body))} did not reach the master, which is up; "
            "a proxy may limit their size"
        )

    def _is_up(self) -> bool:
        with suppress(Error):
            return self._send_to_any(Request("GET", "/healthz", silence_s=5)).status == HTTPStatus.OK
        return False

    def _send_to_any(self, request: Request) -> Reply:
        """Every call of the API may be repeated, so one that fails at one URL is sent to the next.

        So is one that a master cannot serve now, for another may have taken over.
        """
        errors: list[Error] = []
        excuses: list[Reply] = []
        hasty = replace(request, silence_s=min(request.silence_s, _SILENCE_AMONG_SEVERAL_S))
        for url in (urls := self.access.urls):
            try:
                connection = self.idle.take(url) or self._new_connection(url)
                reply = connection.exchange(hasty if request.method == "GET" and url != urls[-1] else request)
            except (Unavailable, Untrusted) as error:
                errors.append(error)
                self.idle.close()  # The idle ones may be dead too, and each would take a time-out to show it.
                continue
            if reply.status >= 500 and len(urls) > 1:
                excuses.append(reply)
                continue
            with self._lock:
                self.access = replace(self.access, urls=list(dict.fromkeys([url, *self.access.urls])))
            self.idle.keep(connection)
            return reply
        if excuses:
            return min(excuses, key=_is_from_standby)
        raise errors[0]

    def _new_connection(self, url: Url) -> Connection:
        self._tls = self._tls or context_for(url, self.access.pin)
        return Connection(url, self._tls)


def _problem_in(reply: Reply) -> Json | None:
    with suppress(ValueError, TypeError, KeyError):
        problem: Json = json.loads(reply.body)
        if problem["status"] == reply.status and isinstance(problem["detail"], str):
            return problem
    return None


def _is_from_standby(reply: Reply) -> bool:
    return (_problem_in(reply) or {}).get("title") == "Standing by"


def _error_in(reply: Reply) -> Error:
    """A reply that is not one of the master's problems comes from something in between, which may pass."""
    problem = _problem_in(reply)
    if problem is None:
        return Unavailable(f"something other than the master answered HTTP {reply.status}")
    detail = printable(problem["detail"], kept="\n")
    if reply.status >= 500:
        return Unavailable(detail)
    kind = _ERRORS.get(reply.status)
    return kind(detail) if kind else BadInput(detail, problem.get("field"))
