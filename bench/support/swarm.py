"""Simulated workers: each speaks the worker protocol over its own TLS connection, and computes nothing."""

import asyncio
import itertools
import json
import re
import ssl
from typing import Any, Self

from lab import Lab

# Picking these out costs a fraction of parsing a reply, and the master needs the processor time.
LEASED = re.compile(rb'"attempt":(\d+),"job"')
BRIEFED = re.compile(rb'"id":(\d+),"app_version"')


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, token: str) -> None:
        self.reader = reader
        self.writer = writer
        self.token = token

    @classmethod
    async def open(cls, lab: Lab, tls: ssl.SSLContext, role: str) -> Self:
        return cls(*await asyncio.open_connection("127.0.0.1", lab.port, ssl=tls), lab.token(role))

    async def call(self, method: str, route: str, body: object = None) -> Any:
        payload = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        return json.loads(await self.exchange(method, route, payload))

    def send(self, method: str, route: str, payload: bytes = b"") -> None:
        self.writer.write(
            f"{method} /api/v1/{route} HTTP/1.1\r\nHost: lab\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Length: {len(payload)}\r\n\r\n".encode()
            + payload
        )

    async def exchange(self, method: str, route: str, payload: bytes = b"") -> bytes:
        self.send(method, route, payload)
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = int(head.partition(b"Content-Length: ")[2].partition(b"\r")[0])
        reply = await self.reader.readexactly(length)
        if not head.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(f"{method} {route}: {reply!r}")
        return reply

    def close(self) -> None:
        self.writer.transport.abort()


async def join(connection: Connection, number: int, cpus: int) -> None:
    credential = f"{number:040}"
    await connection.call("POST", "worker/join", {"credential": credential})
    connection.token = credential
    hardware = {"os": "linux", "cpus": cpus, "memory_bytes": 1 << 34}
    profile = {"name": f"simulated-{number}", "version": "0", "hardware": hardware}
    await connection.call("POST", "worker/hello", {"protocol": 2, "session": "s", "profile": profile})


async def work(connection: Connection, runtime_s: float, fails: bool = False) -> None:
    """Reports on each lease in its next request. The stated runtime decides how many it is lent."""
    outcome = b'"refused","error":"bad input"' if fails else b'"done","exit_code":0'
    ending = b',"outcome":%b,"runtime":%g}' % (outcome, runtime_s)
    leased: list[bytes] = []
    jobs: list[bytes] = []
    try:
        for sequence in itertools.count(1):
            results = b'{"attempt":' + (ending + b',{"attempt":').join(leased) + ending if leased else b""
            body = b'{"protocol":2,"session":"s","sequence":%d,"known_jobs":[%b],"results":[%b]}'
            reply = await connection.exchange(
                "POST", "worker/sync", body % (sequence, b",".join(jobs), results)
            )
            jobs = jobs[-8:] + BRIEFED.findall(reply)
            leased = LEASED.findall(reply)
    finally:
        connection.close()
