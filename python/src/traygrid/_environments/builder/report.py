"""What the builder tells the process that started it."""

from __future__ import annotations

import json
import re

from ..._errors import BadInput, Error
from ..recipe import Recipe

# A URL's user and password, and the token in a conda channel's.
_SECRETS = re.compile(r"(://)[^/\s]+(?=@)|(://[^/\s]+/t/)[\w-]+(?=/)")


def progress(share: float, note: str) -> None:
    _send("progress", share, 1, note)


def note(text: str) -> None:
    _send("note", _without_secrets(text))


def failure(error: Error) -> None:
    _send(type(error).__name__, _without_secrets(str(error)))


def unresolved(recipe: Recipe, cause: str, way_out: str) -> BadInput:
    what = f"the packages of {' and '.join(recipe.sources)}" if recipe.sources else "the function's packages"
    if not recipe.sources:
        way_out = (
            "They are asked for in the versions that are installed here. If one came from an index of your "
            "own, name that in PIP_EXTRA_INDEX_URL. Otherwise say what workers are to have, with "
            "requirements=[...], conda=FILE or software=ARCHIVE."
        )
    indented = "\n".join(f"  {line}" for line in cause.strip().splitlines())
    return BadInput(f"{what} cannot be resolved for workers with {recipe.system}:\n{indented}\n{way_out}")


def _without_secrets(text: str) -> str:
    return _SECRETS.sub(r"\1\2***", text)


def _send(*message: object) -> None:
    print(json.dumps(message), flush=True)
