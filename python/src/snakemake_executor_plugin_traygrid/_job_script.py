"""The script that a pack runs, for bash: it sets the scene, runs the steps and checks their outputs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from shlex import join, quote

from snakemake.io import is_flagged

from ._mirror import ROOT
from ._step import OWN_FOLDER, Step

# This folder comes back with the times of each step, and the names of the files that no rule declared.
NOTES = "notes"
UNDECLARED = f"{NOTES}/undeclared"
LOG_LINE = "[log {}] "

_FUNCTIONS = rf"""
set -e
pack=$PWD
mkdir {NOTES}
TIMEFORMAT='%R %U %S'

step() {{ # NUMBER THREADS SHELL COMMAND
  local status=0 file=$pack/step-$1.sh
  printf %s "$4" >"$file"
  {{ time env {{OMP,GOTO,OPENBLAS,MKL,NUMEXPR}}_NUM_THREADS="$2" VECLIB_MAXIMUM_THREADS="$2" \
    "$3" "$file" 2>&3 3>&- || status=$?; }} 3>&2 2>>"$pack/{NOTES}/$1"
  return "$status"
}}

# A link would lead nowhere on the user's machine, so it becomes a copy.
require() {{
  for output; do
    [ -e "$output" ] || {{ echo "The rule ended without writing its output $output" >&2; return 1; }}
    if [ -L "$output" ] || {{ [ -d "$output" ] && [ -n "$(cd -- "$output" && find . -type l)" ]; }}; then
      cp -RLp -- "$output" "$pack/copy" || true
      rm -rf -- "$output"
      mv -- "$pack/copy" "$output"
    fi
  done
}}

note_undeclared() {{ # The known names come on stdin.
  cd "$pack"
  {{ cat; echo; find {ROOT} -name .snakemake -prune -o -name __pycache__ -prune -o -type f -print; }} | awk '
    !listing {{ known[$0]; listing = $0 == ""; next }}
    {{ for (path = $0; !(path in known); ) if (!sub("/[^/]*$", "", path)) {{ print; next }} }}
  ' | head -n 5 >{UNDECLARED}
}}
"""

_ACTIVATE_CONDA = """
set +e
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do [ ! -e "$script" ] || . "$script"; done
set -e
"""


def job_script(stages: list[list[Step]], followed_logs: list[str], known_names: list[str]) -> str:
    """A pack that is stopped at a limit returns no files, so `followed_logs` are also copied to stderr."""
    steps = [step for stage in stages for step in stage]
    lines = [_FUNCTIONS, _ACTIVATE_CONDA, *_scene(steps)]
    for number, log in enumerate(followed_logs):
        mark = quote(f"s/^/{LOG_LINE.format(number)}/")
        lines.append(f"tail -n +1 -s 0.2 -F -- {quote(log)} 2>&- | sed -u {mark} >&2 &")
    for stage in stages:
        lines += _in_turn(stage[0]) if len(stage) == 1 else _side_by_side(stage)
    lines.append(f"printf '%s\\n' {join(known_names)} | note_undeclared || true\n")
    return "\n".join(lines)


def _scene(steps: list[Step]) -> Iterator[str]:
    mirror, workflow = steps[0].mirror, steps[0].job.dag.workflow
    python_path = [mirror.linked(folder) for step in steps for folder in sorted(step.mentions.module_folders)]
    if any("snakemake.zip" in step.own_files for step in steps):
        python_path.append(mirror.linked(f"{OWN_FOLDER}/snakemake.zip"))
    variables = {name: os.environ[name] for name in sorted(workflow.envvars)}
    if python_path:
        variables["PYTHONPATH"] = ":".join(dict.fromkeys(python_path))
    yield from (f"export {name}={quote(value)}" for name, value in variables.items())
    if mirror.needs_link:
        yield f'ln -sfn "$pack/{ROOT}" {mirror.link}'
        yield f"trap 'rm -f {mirror.link}' EXIT"
    workdir = quote(mirror.name("."))
    yield f"mkdir -p {workdir}"
    yield f"cd {workdir}"
    # The folders are made as they are spelt, so that a path such as a/../b leads somewhere.
    named = [file for step in steps for file in (*step.job.input, *step.job.products())]
    yield from _for_each(
        steps[0], "mkdir -p --", {os.path.dirname(file.rstrip("/")) or "." for file in named}
    )


def _in_turn(step: Step) -> list[str]:
    shell = os.path.basename(step.shell)
    outputs = [file for file in step.job.output if not is_flagged(file, "pipe")]
    return [
        *(
            join(["step", str(step.number), str(max(step.job.threads, 1)), shell, text])
            for text in step.commands
        ),
        *_for_each(step, "touch --", step.job.touch_output),
        *_for_each(step, "require", outputs),
    ]


def _side_by_side(stage: list[Step]) -> Iterator[str]:
    """The first failure ends the pack. Services run until the pack ends, when the worker kills them."""
    yield "trap 'exit 1' USR1; awaited=()"
    for step in stage:
        yield from _for_each(
            step, "mkfifo --", [file for file in step.job.output if is_flagged(file, "pipe")]
        )
    for step in sorted(stage, key=lambda step: not step.job.is_service):
        yield f"{{ {' && '.join(_in_turn(step))} || kill -USR1 $$; }} &"
        if step.job.is_service:
            yield from _for_each(
                step, "until ls -d --", step.job.output, ">/dev/null 2>&1; do sleep 0.1; done"
            )
        else:
            yield "awaited+=($!)"
    yield 'wait "${awaited[@]}"'


def _for_each(step: Step, command: str, paths: Iterable[str], ending: str = "") -> Iterator[str]:
    """Nothing, if there are no paths, and never so many at once that the system refuses them."""
    words = [
        f'"$pack"/{quote(step.mirror.name(path))}' if os.path.isabs(path) else quote(path)
        for path in sorted(map(str, paths))
        if step.mirror.travels(path)
    ]
    for start in range(0, len(words), 200):
        yield f"{command} {' '.join(words[start : start + 200])} {ending}".rstrip()
