"""scripts/job_options.py writes this file."""
# fmt: off
# ruff: noqa: E501

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypedDict

from .._quantities import Size, Time
from .option_types import JobOption, Jobs, Paths, Texts

JOB_OPTIONS = (
    JobOption('name', 'name', 'text', 'any', 'What to call the job; by default, what it runs'),
    JobOption('priority', 'priority', 'integer', 'any', 'Higher goes first; only admins go above 0'),
    JobOption('max_running', 'max_running', 'integer', 'any', 'Run at most so many packs at once, as a licence or a server may require'),
    JobOption('after', 'after', 'jobs', 'any', 'Begin only once these jobs are done'),
    JobOption('notify', 'notify', 'texts', 'any', 'Webhooks and mail addresses to tell when the job has ended, among those that the admin allows'),
    JobOption('collect', 'collect', 'texts', 'command', 'Patterns of the files to bring back; stdout and stderr always come back'),
    JobOption('collect_optional', 'collect_optional', 'texts', 'command', 'Patterns of the files to bring back if they are there'),
    JobOption('env', 'env', 'variables', 'command', "Variables for the pack's environment"),
    JobOption('cpus', 'needs.cpus', 'integer', 'any', 'Cores for each pack; by default one for a command, and what is free for an app'),
    JobOption('gpus', 'needs.gpus', 'integer', 'any', 'GPUs for each pack'),
    JobOption('gpu_maker', 'needs.gpu_maker', 'text', 'command', "Whose GPUs --gpus means; by default NVIDIA's"),
    JobOption('memory', 'needs.memory_bytes', 'size', 'any', 'Memory for each pack, such as 4G; a command may use no more'),
    JobOption('os', 'needs.os', 'text', 'any', "Run only on this system; by default a command runs on its submitter's, and an app on any"),
    JobOption('backend', 'needs.backend', 'text', 'app', "Force an app's compute path"),
    JobOption('needs', 'needs.tags', 'texts', 'any', 'Run only on workers with these tags'),
    JobOption('network', 'needs.network', 'flag', 'command', 'Let packs reach the network, on workers whose owners allow it'),
    JobOption('timeout', 'timeout', 'duration', 'any', 'Fail a pack that runs longer, such as 90s or 1h30m'),
    JobOption('retries', 'retries', 'integer', 'any', 'How often a failed pack is tried again'),
    JobOption('max_failures', 'max_failures', 'integer', 'any', 'Stop after so many failed packs; 0 for never, and by default 20 if none is done'),
    JobOption('replicas', 'replicas', 'integer', 'any', 'Run each pack on so many machines, and accept what most agree on'),
    JobOption('duplicates', 'duplicates', 'flag', 'any', 'Let an idle worker run a second copy of a slow pack'),
    JobOption('checkpoint', 'checkpoint', 'texts', 'command', 'Patterns of the files to save while a pack runs, and to restore for its next attempt'),
    JobOption('checkpoint_every', 'checkpoint_interval', 'duration', 'command', 'How often those files are saved'),
    JobOption('shared', 'needs.shares', 'shares', 'any', 'Read inputs under these folders in place, on workers that share them; :rw also lets packs write there'),
)


class CommandOptions(TypedDict, total=False):
    name: str | None
    priority: int | None
    max_running: int | None
    after: Jobs | None
    notify: Texts | None
    collect: Texts | None
    collect_optional: Texts | None
    env: Mapping[str, object] | None
    cpus: int | None
    gpus: int | None
    gpu_maker: Literal['nvidia', 'amd', 'intel', 'other'] | None
    memory: Size | None
    os: Literal['linux', 'windows', 'any'] | None
    needs: Texts | None
    network: bool | None
    timeout: Time | None
    retries: int | None
    max_failures: int | None
    replicas: int | None
    duplicates: bool | None
    checkpoint: Texts | None
    checkpoint_every: Time | None
    shared: Paths | None
