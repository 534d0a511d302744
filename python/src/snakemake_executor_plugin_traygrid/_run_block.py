"""A rule's `run:` block, pickled with the values that it uses.

A worker that read the Snakefile anew would lack the files that it looks at, and so find other samples.
"""

from __future__ import annotations

import dis
import functools
import inspect
import io
import re
import sys
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import snakemake.workflow
from snakemake.checkpoints import Checkpoints
from snakemake.common import Rules
from snakemake.rules import RuleProxy
from snakemake.shell import shell

from traygrid import BadInput

from ._step import OWN_FOLDER, RUN_HERE, Step

_MAIN = "run_block.py"
_CACHED_FUNCTION = type(functools.cache(print))


def add_run_commands(step: Step) -> None:
    function = step.job.rule.run_func
    parameters = inspect.signature(function).parameters.values()
    arguments = {
        each.name: step.variables.get(each.name) for each in parameters if each.default is each.empty
    }
    content = io.BytesIO()
    pickler = _Pickler(content, step)
    try:
        pickler.dump((function, arguments, step.shell, shell._process_prefix, shell._process_suffix))
        pickler.dump({name: step.globals[name] for name in pickler.braced_names & step.globals.keys()})
    except Exception as error:
        raise BadInput(
            f"its run block uses something that cannot be sent to a worker ({error}): make that within the "
            f"block, or {RUN_HERE}"
        ) from None
    step.mentions.add_modules({"snakemake", "cloudpickle", *pickler.modules})
    step.own_files[_MAIN] = Path(__file__).with_name("_run_block_main.py").read_bytes()
    step.own_files[f"{step.number}.pickle"] = content.getvalue()
    for iteration in step.iterations:
        repeat = "" if iteration is None else iteration
        step.commands.append(f"exec python {OWN_FOLDER}/{_MAIN} {OWN_FOLDER}/{step.number}.pickle {repeat}\n")


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes what the block needs, and puts stand-ins for what cannot travel as it is."""

    def __init__(self, file: io.BytesIO, step: Step) -> None:
        super().__init__(file)
        self._step = step
        self.modules: set[str] = set()
        self.braced_names: set[str] = set()  # shell() looks these up among its caller's globals.

    def persistent_id(self, value: Any) -> object:
        """Pickle asks this of every object, even of a string. The answer is loaded in its place."""
        if isinstance(value, (str, PurePath)):
            moved = self._step.mirror.moved(value)
            is_marked = type(value).__module__.startswith("snakemake")  # Such a name refers to its rule.
            return moved if is_marked or moved != value else None
        if isinstance(value, CodeType):
            self._read(value)
        elif isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, (type, FunctionType)) or callable(value):
            self.modules.add(getattr(value, "__module__", None) or type(value).__module__)
        return _stand_in(value)

    def reducer_override(self, value: Any) -> Any:
        """What the main Snakefile defines has no module. Only its code can stand for it on a worker."""
        if isinstance(value, FunctionType) and value.__module__ is None:
            return self._dynamic_function_reduce(value)
        if isinstance(value, type) and value.__module__ is None:
            return cloudpickle.cloudpickle._dynamic_class_reduce(value)
        if isinstance(value, _CACHED_FUNCTION) and value.__module__ not in sys.modules:
            return functools.cache, (value.__wrapped__,)
        if isinstance(value, CodeType):  # cloudpickle leaves out the file's name, which a traceback needs.
            make, parts = self.dispatch_table[CodeType](value)
            return make, tuple(value.co_filename if part == "<dynamic-code>" else part for part in parts)
        return super().reducer_override(value)

    def _read(self, code: CodeType) -> None:
        self.modules.update(
            each.argval for each in dis.get_instructions(code) if each.opname == "IMPORT_NAME"
        )
        texts = {constant for constant in code.co_consts if isinstance(constant, str)}
        self._step.mentions.read_config(self._step.globals["config"], texts)
        for value in map(self._step.globals.get, code.co_names):
            if isinstance(value, (str, PurePath)):
                self._step.mentions.read_value(value)
        for text in texts:
            self._step.mentions.read_command(text)
            self.braced_names |= set(re.findall(r"{(\w+)", text)) - {*code.co_varnames, *code.co_freevars}


def _stand_in(value: Any) -> object:
    if isinstance(value, snakemake.workflow.Workflow):
        return SimpleNamespace(basedir=value.basedir, config=value.config, cores=value._cores)
    if isinstance(value, Rules):
        return SimpleNamespace(**value._rules)
    if isinstance(value, RuleProxy):
        rule = value.rule
        return SimpleNamespace(input=rule.input._plainstrings(), output=value.output, log=value.log)
    if isinstance(value, Checkpoints):
        raise TypeError("the checkpoints, which only an input function may ask")
    return None
