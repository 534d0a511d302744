"""The packs.csv of a fetched job, byte for byte as the command line writes it."""

from __future__ import annotations

import re

from .._records import Json

_OUR_COLUMNS = ("state", "exit_code", "attempts", "worker", "error", "peak_memory_bytes", "cpu_seconds")
# A leading sign is harmless in numbers (-1.5e-3) and in plain words such as options (--fast).
_SIGNED_BUT_PLAIN = re.compile(r"[+-](?:[\w.,=-]|(?<=[eE])\+)*", re.ASCII)


def _cell(value: object) -> str:
    """Quoted as RFC 4180 says, and with the apostrophe that tells a spreadsheet that it is no formula."""
    text = "" if value is None else str(value)
    if text.startswith(("=", "@", "\t", "\r", "+", "-")) and not _SIGNED_BUT_PLAIN.fullmatch(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,;"\r\n\t]', text) else text


def _line(cells: list[object]) -> bytes:
    return (",".join(map(_cell, cells)) + "\n").encode()


def header(columns: list[str]) -> bytes:
    def ours(name: str) -> str:
        return ours(f"pack_{name}") if name in columns else name

    return _line([ours("index"), *columns, *map(ours, _OUR_COLUMNS)])


def row(pack: Json) -> bytes:
    if pack.get("cpu_time") is not None:
        pack = pack | {"cpu_seconds": f"{pack['cpu_time']:.3f}"}
    return _line([pack["index"], *pack.get("values", []), *map(pack.get, _OUR_COLUMNS)])
