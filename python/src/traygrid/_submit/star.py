"""The stacks that a STAR file names, looked for where the apps look. The apps judge all else in the file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._errors import BadInput

_HEAD_BYTES = 64 << 10
# A quote closes only before a blank, so that 'it's' is one value.
_WORD = re.compile(r"""\#.*|(["'])(.*?)\1(?!\S)|(\S+)""", re.ASCII)
_NUMBER_OR_FORMAT = re.compile(r"^\d+@|:mrcs?$", re.ASCII)  # Around the path, in an image's name.
_IMAGE_LABELS = ("_rlnimagename", "_rlnreferenceimage")  # The second counts only without the first.


def is_star(path: str) -> bool:
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    return b"\0" not in head and (path.lower().endswith(".star") or b"_rln" in head.lower())


def stacks_of(star: str) -> list[str]:
    first_lines: dict[str, dict[str, int]] = {label: {} for label in _IMAGE_LABELS}
    for line, label, image in _image_names(star):
        first_lines[label].setdefault(_NUMBER_OR_FORMAT.sub("", image), line)
    stacks = next(filter(None, first_lines.values()), {})
    return [find_stack(stack, star, f"line {line}") for stack, line in stacks.items()]


def _words(line: str) -> list[str]:
    if line.isascii() and not any(mark in line for mark in "\"'#"):
        return line.split()
    return [quoted or plain for quote, quoted, plain in _WORD.findall(line) if quote or plain]


def _image_names(star: str) -> Iterator[tuple[int, str, str]]:
    """The line, the label and the value of each."""
    labels: list[str] = []
    wanted: list[tuple[int, str]] = []
    in_head = False
    with open(star, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if not (words := _words(line)):
                continue
            first = "" if line.lstrip()[0] in "\"'" else words[0].lower()
            if len(words) == 1 and first.startswith(("data_", "loop_")) and not first.endswith(".mrc"):
                in_head, wanted = False, []
            elif len(words) <= 2 and first.startswith("_"):
                labels = [*labels, first] if in_head else [first]
                wanted = [(place, label) for place, label in enumerate(labels) if label in _IMAGE_LABELS]
                in_head = True
                if first in _IMAGE_LABELS and len(words) == 2:  # A table of one row, without a loop.
                    yield number, first, words[1]
            else:
                in_head = False
                if len(words) == len(labels):
                    yield from ((number, label, words[place]) for place, label in wanted)


def find_stack(stack: str, star: str, row: str) -> str:
    beside = os.path.dirname(star)
    folders = [beside, os.getcwd(), *map(str, Path(os.path.abspath(star)).parent.parents)]
    places = [os.path.join(folder, stack) for folder in folders]  # An absolute path stays as it is.
    endings = [stack[slash.end() :] for slash in re.finditer("/+", stack)]
    for place in [*places, *(os.path.join(beside, ending) for ending in endings)]:
        if os.path.isfile(place):
            return place
    raise BadInput(
        f"{star} {row}: cannot find the stack {stack!r} beside the STAR file, from a folder above it, "
        "or from the working folder: os.chdir to the project's folder, and check that links lead somewhere"
    )
