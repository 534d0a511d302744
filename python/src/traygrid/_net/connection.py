"""One HTTP connection to one URL, through the proxy if there is one."""

from __future__ import annotations

import http.client
import io
import ipaddress
import os
import selectors
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from .._errors import Unavailable, Untrusted
from .access import Url
from .proxy import Proxy, proxy_for

_CONNECT_PATIENCE_S = 10
_CHUNK_BYTES = 256 << 10


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: bytes = field(default=b"", repr=False)
    silence_s: float = 60  # How long the other end may neither take nor send anything.
    max_reply_bytes: int = 512 << 20


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    is_cut_short: bool


class Connection(http.client.HTTPConnection):
    """Connects when it has to. For one thread at a time."""

    def __init__(self, url: Url, tls: ssl.SSLContext, allows_plain_http: bool = False) -> None:
        """`allows_plain_http`: also beyond this machine, as no token is sent."""
        super().__init__(url.host, url.port)
        self.url = url
        self._tls = tls
        self._allows_plain_http = allows_plain_http
        self._proxy = proxy_for(url)

    def __del__(self) -> None:
        self.close()

    def exchange(self, request: Request) -> Reply:
        try:
            return self._exchange(request)
        except BaseException as error:
            self.close()  # Also after Ctrl-C: the rest of a reply must not be taken for the next one.
            if isinstance(error, ssl.SSLCertVerificationError):
                message = f"the certificate of {self.url} cannot be trusted: {error.verify_message}"
                raise Untrusted(message) from None
            if isinstance(error, (OSError, http.client.HTTPException)):
                route = f" through the proxy {self._proxy.url}" if self._proxy else ""
                cause = getattr(error, "strerror", None) or error
                raise Unavailable(f"cannot reach {self.url}{route}: {cause}") from None
            raise

    def connect(self) -> None:
        hop = self._proxy.url if self._proxy else self.url
        self.sock = socket.create_connection((hop.host, hop.port), _CONNECT_PATIENCE_S)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._proxy:
            self._open_tunnel(self._proxy)
        if self.url.tls:
            self.sock = self._tls.wrap_socket(self.sock, server_hostname=self.url.host)
        elif not self._allows_plain_http and not ipaddress.ip_address(self.sock.getpeername()[0]).is_loopback:
            raise Untrusted(f"{self.url} would carry the token unencrypted: use https")

    def _open_tunnel(self, proxy: Proxy) -> None:
        place = self.url.authority
        login = f"Proxy-Authorization: {proxy.authorization}\r\n" if proxy.authorization else ""
        self.sock.sendall(f"CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n{login}\r\n".encode())
        with http.client.HTTPResponse(self.sock, method="CONNECT") as reply:
            reply.begin()
        if reply.status // 100 == 2:
            return
        advice = (
            "check the user and password in HTTPS_PROXY"
            if reply.status == http.HTTPStatus.PROXY_AUTHENTICATION_REQUIRED
            else "if the master is up and needs no proxy, name it in NO_PROXY"
        )
        raise Unavailable(f"the proxy {proxy.url} answered HTTP {reply.status} for {place}: {advice}")

    def _is_reusable(self) -> bool:
        """A connection that the other end has closed while it lay idle has something to read."""
        if self.sock is None:
            return False
        with selectors.DefaultSelector() as selector:
            selector.register(self.sock, selectors.EVENT_READ)
            return not selector.select(0)

    def _exchange(self, request: Request) -> Reply:
        if not self._is_reusable():
            self.close()
            self.connect()
        self.sock.settimeout(request.silence_s)
        is_sent = self._write(request)
        with self.getresponse() as response:
            reply = _read(response, request.max_reply_bytes)
        if reply.is_cut_short or not is_sent:
            self.close()
        return reply

    def _write(self, request: Request) -> bool:
        self.putrequest(request.method, request.target, skip_host="Host" in request.headers)
        length = {} if request.method == "GET" else {"Content-Length": str(len(request.body))}
        for name, value in (request.headers | length).items():
            self.putheader(name, value)
        body = memoryview(request.body)
        with suppress(ConnectionError, ssl.SSLError):  # Whoever hung up in the middle may have said why.
            self.endheaders()
            for start in range(0, len(body), _CHUNK_BYTES):
                self.sock.sendall(body[start : start + _CHUNK_BYTES])
            return True
        return False


class IdleConnections:
    """Those that may be used again. Any thread may call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Connection] = []
        self._process = os.getpid()

    def take(self, url: Url) -> Connection | None:
        with self._lock:
            if self._process != os.getpid():  # A forked child must not speak on its parent's connections.
                self._process, self._idle = os.getpid(), []
            while self._idle:
                if (connection := self._idle.pop()).url == url:
                    return connection
        return None

    def keep(self, connection: Connection) -> None:
        with self._lock:
            self._idle.append(connection)

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()


def _read(response: http.client.HTTPResponse, max_bytes: int) -> Reply:
    body = io.BytesIO()
    is_whole = False
    with suppress(OSError, http.client.HTTPException):
        while body.tell() <= max_bytes and (chunk := response.read1(_CHUNK_BYTES)):
            body.write(chunk)
        is_whole = body.tell() <= max_bytes and not response.length
    return Reply(response.status, body.getvalue(), not is_whole)
