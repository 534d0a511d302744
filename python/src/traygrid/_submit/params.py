"""An app's options, from Python's arguments, held against the app's description."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from .._errors import BadInput
from .._records import App, Json, Option
from .text import likely_meant, text_of, texts_of


def given_to(app: App, arguments: Sequence[object], keywords: Mapping[str, object]) -> dict[str, object]:
    """The values as they are, by the names of their options."""
    given = _positional(app, arguments)
    for keyword, value in keywords.items():
        option = _option_named(app, keyword)
        if option.name in given:
            raise BadInput(f"{app.name}: {option.keyword} is given twice")
        given[option.name] = value
    return given


def params_of(app: App, arguments: Sequence[object], keywords: Mapping[str, object]) -> Json:
    """None leaves an option at its default."""
    given = given_to(app, arguments, keywords)
    params = {}
    for option in app.options:
        if given.get(option.name) is not None:
            params[option.name] = _converted(f"{app.name}: {option.keyword}", option, given[option.name])
        elif option.required and option.fallback is None:
            raise BadInput(f"{app.name} needs {option.keyword}: {option.help}", f"params.{option.name}")
    return params


def _positional(app: App, arguments: Sequence[object]) -> dict[str, object]:
    options = [option for option in app.options if option.positional]
    names = [option.name for option in options]
    if len(arguments) > len(options) > 0 and options[-1].takes_several:
        arguments = [*arguments[: len(options) - 1], arguments[len(options) - 1 :]]
    if len(arguments) > len(names):
        raise BadInput(
            f"{app.name} takes {' and '.join(names) or 'nothing'} by position, not {len(arguments)} "
            "arguments: give the others by name"
        )
    return dict(zip(names, arguments))


def _option_named(app: App, keyword: str) -> Option:
    for option in app.options:
        if keyword in (option.keyword, option.name):
            return option
    keywords = [option.keyword for option in app.options]
    meant = likely_meant(keyword, keywords)
    advice = f"did you mean {meant}?" if meant else f"it has {', '.join(keywords)}"
    raise BadInput(f"{app.name} has no option '{keyword}'; {advice}")


def _as_typed(what: str, option: Option, value: Any) -> str:
    """Several numbers get commas between them, and a range or a slice gets colons."""
    if option.form == "range" and isinstance(value, (range, slice)):
        parts = [value.start or 0, value.stop, *([] if value.step in (None, 1) else [value.step])]
        return ":".join("" if part is None else text_of(what, part) for part in parts)
    is_list = isinstance(value, (list, tuple)) or getattr(value, "ndim", None) == 1
    # Where colons belong, [0, 5, 10] could mean a range or three of its members.
    is_plain = option.type == "text" and option.form == "plain"
    if is_list and is_plain and all(isinstance(each, numbers.Number) for each in value):
        return ",".join(texts_of(what, value))
    return text_of(what, value)


def _converted(what: str, option: Option, value: Any) -> object:
    def refusal(wanted: str) -> BadInput:
        return BadInput(f"{what} must be {wanted}, not {value!r}", f"params.{option.name}")

    is_truth = type(value).__name__ in ("bool", "bool_")
    if option.type == "flag":
        if not is_truth:
            raise refusal("True or False")
        return bool(value)
    if option.takes_several:
        if not (texts := texts_of(what, value)):
            raise refusal("one or more")
        return texts
    if option.type not in ("number", "integer"):
        text = _as_typed(what, option, value)
        if option.choices and text not in option.choices:
            raise refusal(f"one of {', '.join(option.choices)}")
        return text
    with suppress(ValueError):
        number = float(text_of(what, value))
        if math.isfinite(number) and (option.type == "number" or number.is_integer()):
            return number
    raise refusal("a number" if option.type == "number" else "a whole number")
