"""A file or a scan in the watched folder, and the placeholders that stand for it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from .._submit.text import filled

COLUMNS = ["file", "name", "stem", "path"]

_PLACEHOLDER = re.compile(rf"\{{({'|'.join(COLUMNS)})\}}", re.IGNORECASE)
_MEANS_NOTHING_TO_A_SHELL = re.compile(r"[-.+/\w\x80-\U0010ffff]*")
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")


@dataclass(frozen=True)
class Subject:
    folder: Path  # The watched one.
    name: str  # Within that, with "/" between folders.

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def values(self) -> dict[str, str]:
        """Without "./", a program would take a name that begins with a dash for an option."""
        last = PurePosixPath(self.name).name
        file = f"./{last}" if last.startswith("-") else last
        return dict(zip(COLUMNS, [file, last, os.path.splitext(last)[0], self.name]))

    def start_of(self, typed_path: str) -> str:
        """The folder in which a path starts that begins with a placeholder. Empty for any other path."""
        if not (leading := _PLACEHOLDER.match(typed_path)):
            return ""
        return str(self.folder if leading[1].lower() == "path" else self.path.parent)

    def local_path(self, typed_path: str) -> str:
        return os.path.join(self.start_of(typed_path), filled(typed_path, self.values))


def names_subject(text: str) -> bool:
    return any(not text.endswith("$", 0, found.start()) for found in _PLACEHOLDER.finditer(text))


def with_shielded_script(argv: list[str], subject: Subject) -> list[str]:
    """If `argv` has a shell run a script, keeps the values from being read as code there."""
    shell = next((i for i, word in enumerate(argv) if word.rpartition("/")[2] in _SHELLS), len(argv))
    for i in range(shell, len(argv) - 1):
        if re.match("-(?!-).*c", argv[i]):
            return [*argv[: i + 1], _shielded(argv[i + 1], subject.values), *argv[i + 2 :]]
    return argv


def _shielded(script: str, values: dict[str, str]) -> str:
    """A value with spaces, quotes or the like gives way to its variable. A shell's ${name} stays its own."""

    def replacement(found: re.Match[str]) -> str:
        before, column = script[: found.start()], found[1].lower()
        if before.endswith("$"):
            return f"{{{found[1]}:-}}"
        if _MEANS_NOTHING_TO_A_SHELL.fullmatch(values[column]):
            return found[0]
        variable = f"${{TRAYGRID_COLUMN_{column}}}"
        return {'"': variable, "'": f"'\"{variable}\"'"}.get(_open_quote(before), f'"{variable}"')

    return _PLACEHOLDER.sub(replacement, script)


def _open_quote(script: str) -> str:
    """A mistake here can split a value into words, but never has it run."""
    closers = [""]
    is_escaped = False
    for last, letter in zip(f" {script}", script):
        if is_escaped:
            is_escaped = False
        elif letter == closers[-1]:
            closers.pop()
        elif closers[-1] != "'":
            is_escaped = letter == "\\"
            if letter == '"' or (letter == "'" and closers[-1] != '"'):
                closers.append(letter)
            elif letter == "(" and (closers[-1] != '"' or last == "$"):
                closers.append(")")
    return closers[-1]
