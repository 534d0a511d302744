"""What a pack prints, while it runs."""

from __future__ import annotations

import base64
import codecs
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from .._console import say
from .._net.session import Session
from .._records import Json
from .file import File
from .pack import STREAMS, stream_entry

_WAIT_MS = 10_000
_LEAST_INTERVAL_S = 0.05
_REMEMBERED_BYTES = 4096


@dataclass(frozen=True)
class Printed:
    """A piece of a pack's "stdout" or "stderr". It need not be a whole line."""

    stream: str
    text: str


class _Stream:
    def __init__(self, name: str) -> None:
        self.name = name
        self.offset = 0
        self._last_bytes = b""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def take(self, news: Json) -> Iterator[Printed]:
        content = base64.b64decode(news.get("data", ""))
        if not content:
            return
        if skipped := news["offset"] - self.offset:
            say(f"[{skipped} bytes of {self.name} are skipped]")
            self._last_bytes = b""
        self.offset = news["offset"] + len(content)
        self._last_bytes = (self._last_bytes + content)[-_REMEMBERED_BYTES:]
        yield from self._decoded(content)

    def finish(self, whole: bytes) -> Iterator[Printed]:
        """The rest. The whole stream may lack its middle, or be that of another attempt."""
        start = self.offset
        if not whole[:start].endswith(self._last_bytes) or len(whole) < start:
            found = whole.rfind(self._last_bytes)
            start = found + len(self._last_bytes) if found >= 0 else 0
        yield from self._decoded(whole[start:], is_final=True)

    def _decoded(self, content: bytes, is_final: bool = False) -> Iterator[Printed]:
        if text := self._decoder.decode(content, is_final):
            yield Printed(self.name, text)


def follow(session: Session, job: int, index: int) -> Iterator[Printed]:
    session = session.with_patience(math.inf)
    route = f"/jobs/{job}/packs/{index}"
    attempt = None
    streams = list(map(_Stream, STREAMS))
    while True:
        offsets = {stream.name: stream.offset for stream in streams}
        news = session.get(f"{route}/live", attempt=attempt, wait_ms=_WAIT_MS, **offsets)
        if news["state"] not in ("waiting", "running"):
            break
        if news["attempt"] is not None:
            if attempt not in (None, news["attempt"]):
                say(f"[pack {index} has begun again]")
                streams = list(map(_Stream, STREAMS))
            attempt = news["attempt"]
            for stream in streams:
                yield from stream.take(news[stream.name])
        time.sleep(_LEAST_INTERVAL_S)
    pack = session.get(route)
    for stream in streams:
        yield from stream.finish(File(session, stream_entry(pack, stream.name)).read_bytes())
