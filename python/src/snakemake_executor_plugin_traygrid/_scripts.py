"""A rule's `script:` or `wrapper:`. Snakemake gives it its preamble here, and the worker only runs it."""

from __future__ import annotations

import importlib.util
import inspect
import io
import pickle
import re
import zipfile
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake import script, wrapper
from snakemake.sourcecache import LocalSourceFile, SourceFile
from snakemake.utils import format as snakemake_format

from traygrid import BadInput

from ._step import OWN_FOLDER, Step

_KINDS = {
    "python": script.PythonScript,
    "r": script.RScript,
    "rmarkdown": script.RMarkdown,
    "julia": script.JuliaScript,
    "rust": script.RustScript,
    "bash": script.BashScript,
    "xonsh": script.XonshScript,
    "hy": script.HyScript,
}
_KEY = re.compile(r"""["'$[]([\w.-]+)""")  # As in config["key"], config$key and config[key].
# A script in Python imports these, whatever its environment has. They are pure Python.
_LIBRARIES = (
    "snakemake",
    "snakemake_interface_common",
    "snakemake_interface_executor_plugins",
    "snakemake_interface_logger_plugins",
    "snakemake_interface_storage_plugins",
    "tenacity",
)


def add_script_commands(step: Step) -> None:
    path, source, language = _source_of(step.job)
    if language not in _KINDS:
        raise BadInput(f"Snakemake cannot tell the language of {path}: end its name in .py, .R, .jl or .sh")
    kind = _KINDS[language]
    step.mentions.add_file(step.mirror.full(path))
    step.mentions.read_config(step.globals["config"], set(_KEY.findall(source)))
    if issubclass(kind, script.PythonScript):
        step.mentions.add_modules(_modules_of((step.variables, step.globals["config"])))
        step.own_files["snakemake.zip"] = _libraries()
    known = step.variables | {
        "path": LocalSourceFile(step.mirror.linked(path)),
        "source": source,
        "input_": step.variables["input"],
        "config": step.mirror.moved(step.globals["config"]),
        "rulename": step.job.rule.name,
        "is_local": True,
    }
    for iteration in step.iterations:
        known["bench_iteration"] = iteration
        prepared = kind(**{name: known.get(name) for name in inspect.signature(kind).parameters})
        content = io.BytesIO()
        prepared.write_script(prepared.get_preamble(), content)
        name = f"{step.number}.{len(step.commands)}.{Path(path).name}"
        step.own_files[name] = content.getvalue()
        prepared._execute_cmd = partial(_note_command, step)
        prepared.execute_script(f"{OWN_FOLDER}/{name}")


def _modules_of(value: object) -> set[str]:
    """A script needs these to load its values. A number from a table is NumPy's, for example."""
    modules = set()

    class Noting(pickle.Pickler):
        def reducer_override(self, each: object) -> Any:
            modules.add(type(each).__module__ or "")
            return NotImplemented

    Noting(io.BytesIO()).dump(value)
    return {module for module in modules if module.partition(".")[0] not in _LIBRARIES}


def _note_command(step: Step, command: str, **words: object) -> None:
    step.add_command(snakemake_format(command, **step.mirror.moved(words) | {"py_exec": "python"}))


def _source_of(job: Any) -> tuple[str, str, str | None]:
    """Its path on this machine, which for a download is in Snakemake's cache; its text; and its language."""
    workflow = job.dag.workflow
    named, folder = job.rule.script, job.rule.basedir
    if job.is_wrapper:
        prefix = workflow.workflow_settings.wrapper_prefix
        named, folder = wrapper.get_script(job.rule.wrapper, workflow.sourcecache, prefix), None
        if not isinstance(named, SourceFile):
            raise BadInput(
                f"cannot get the wrapper {job.rule.wrapper}; check its name and the network: {named}"
            )
    file, source, language, is_local, cached = script.get_source(
        named if isinstance(named, SourceFile) else str(named),
        workflow.sourcecache,
        folder,
        job.wildcards,
        job.params,
    )
    return file.get_path_or_uri(secret_free=True) if is_local else cached, source, language


@cache
def _libraries() -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for module in filter(None, map(importlib.util.find_spec, _LIBRARIES)):
            folder = Path(module.origin or "").parent
            for file in sorted(folder.rglob("*.py")):
                name = file.relative_to(folder.parent).as_posix()
                archive.writestr(zipfile.ZipInfo(name), file.read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()
