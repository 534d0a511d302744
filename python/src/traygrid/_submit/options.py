"""The options that jobs have, as keywords of `Grid.submit` and `Grid.submit_app`."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from .._errors import BadInput
from .._quantities import bytes_of, seconds_of
from .._records import Json
from .option_table import JOB_OPTIONS
from .option_types import JobOption
from .sharing import Share
from .text import text_of, texts_of

Method = TypeVar("Method", bound=Callable[..., object])


def whole_number(what: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise BadInput(f"{what} must be a whole number, not {value!r}") from None


def _jobs_of(what: str, jobs: object) -> list[int]:
    return [
        whole_number(what, getattr(job, "id", job))
        for job in (jobs if isinstance(jobs, Iterable) else [jobs])
    ]


_READERS: dict[str, Callable[[str, Any], object]] = {
    "text": text_of,
    "integer": whole_number,
    "size": bytes_of,
    "duration": seconds_of,
    "flag": lambda _, value: bool(value),
    "texts": texts_of,
    "variables": lambda what, env: {name: text_of(f"{what}['{name}']", value) for name, value in env.items()},
    "jobs": _jobs_of,
    "shares": lambda what, paths: [Share.parse(text) for text in texts_of(what, paths)],
}


def options_for(scope: str) -> dict[str, JobOption]:
    return {option.keyword: option for option in JOB_OPTIONS if option.scope in ("any", scope)}


def members_of(scope: str, keywords: Mapping[str, object]) -> Json:
    """Gives the members of a submission, but with a list of `Share`. The master fills in what is None."""
    options = options_for(scope)
    members: Json = {"needs": {}}
    for keyword, value in keywords.items():
        if keyword not in options:
            raise TypeError(f"a job got an unexpected keyword argument {keyword!r}")
        outer, _, name = options[keyword].member.rpartition(".")
        if value is not None:
            (members[outer] if outer else members)[name] = _READERS[options[keyword].type](keyword, value)
    return members


def with_job_options(scope: str) -> Callable[[Method], Method]:
    """Spells the options out in the signature and the docstring of a method that ends with `**keywords`."""

    def describe(method: Method) -> Method:
        options = options_for(scope).values()
        signature = inspect.signature(method)
        *own, others = signature.parameters.values()
        added = [
            inspect.Parameter(each.keyword, inspect.Parameter.KEYWORD_ONLY, default=None) for each in options
        ]
        listed = signature.replace(parameters=[*own, *added, *([others] if scope == "app" else [])])
        method.__signature__ = listed  # type: ignore[attr-defined]
        lines = [f"{option.keyword}: {option.help}." for option in options]
        method.__doc__ = "\n".join([inspect.cleandoc(method.__doc__ or ""), *lines])
        return method

    return describe
