"""What a pack has left: puts its files in their places, and tells the user how it went."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from pathlib import Path, PurePosixPath

from snakemake.benchmark import BenchmarkRecord, write_benchmark_records

from traygrid import Conflict, JobStatus, Pack
from traygrid._console import printable
from traygrid._parallel import for_each
from traygrid._results.file import File
from traygrid._results.names import why_unstorable
from traygrid._results.pack import stream_entry

from ._job_script import NOTES, UNDECLARED
from ._mirror import ROOT
from ._plan import Plan
from ._saving import save
from ._software import declared_software
from ._step import Step

_THREADS = 4
_SHOWN_LINES, _SHOWN_COLUMNS, _SHOWN_BYTES = 20, 400, 1 << 16
_FOLLOWED_LOG_LINE = re.compile(rb"\[log (\d+)\] (.*\n)")
_FRAME = re.compile(r'(?<=File ")([^"]+)", line (\d+)')


class Outcome:
    def __init__(self, plan: Plan, status: JobStatus, pack: Pack) -> None:
        self._plan = plan
        self._status = status
        self._pack = pack
        self._files = pack.files

    def bring_back(self) -> None:
        """A worker is someone else's machine, so it can write nothing here but what the rule declares."""
        plan, is_done = self._plan, self._status.state == "done"
        wants_outputs = is_done or plan.workflow.execution_settings.keep_incomplete
        wanted = {plan.mirror.name(file) for file in (*plan.logs, *plan.outputs * wants_outputs)}

        def is_wanted(name: str) -> bool:
            if reason := why_unstorable(name):
                raise Conflict(reason)
            return any(str(place) in wanted for place in (PurePosixPath(name), *PurePosixPath(name).parents))

        files = [file for name, file in self._files.items() if is_wanted(name)]
        for_each(files, lambda file: save(file, plan.mirror), _THREADS)
        if not is_done and not self._files:
            self._restore_logs()
        for step in plan.steps:
            if is_done and step.job.benchmark:
                self._write_benchmark(step)

    def _restore_logs(self) -> None:
        lines = _FOLLOWED_LOG_LINE.findall(self._pack.stderr_bytes)
        for number, log in enumerate(self._plan.logs):
            if content := b"".join(text for owner, text in lines if int(owner) == number):
                Path(self._plan.mirror.full(log)).write_bytes(content)

    def _write_benchmark(self, step: Step) -> None:
        job, records = step.job, []
        peak_bytes = self._pack.peak_memory_bytes
        for line in self._files[f"{NOTES}/{step.number}"].read_text().splitlines():
            elapsed_s, user_s, system_s = map(float, line.split())
            record = BenchmarkRecord(
                running_time=max(elapsed_s, 0.001),
                max_rss=peak_bytes / 2**20 if peak_bytes else "NA",
                cpu_time=user_s + system_s,
                cpu_usage=100 * (user_s + system_s),
                input=[file for file in job.input if os.path.exists(file)],
                **dict.fromkeys(("max_vms", "max_uss", "max_pss", "io_in", "io_out"), "NA"),
            )
            record.data_collected, record.jobid, record.rule_name = True, job.jobid, job.name
            record.wildcards, record.params = job.wildcards, job.params
            record.threads, record.resources = job.threads, step.variables["resources"]
            records.append(record)
        is_extended = self._plan.workflow.output_settings.benchmark_extended
        write_benchmark_records(records, self._plan.mirror.full(job.benchmark), is_extended)

    def show_streams(self) -> None:
        for name, target in (("stdout", sys.stdout), ("stderr", sys.stderr)):
            if text := self._end_of(name):
                print(text.removesuffix("\n"), file=target, flush=True)

    def warning(self) -> str | None:
        undeclared = self._files.get(UNDECLARED)
        if not undeclared or not undeclared.size or any(step.job.is_shadow for step in self._plan.steps):
            return None
        names = undeclared.read_text(errors="replace").splitlines()
        paths = [
            os.path.relpath("/" + name.removeprefix(f"{ROOT}/"), self._plan.mirror.workdir) for name in names
        ]
        return printable(
            f"{self._plan.title} also wrote {', '.join(paths)}. Only outputs and logs come back from the "
            "worker, so declare what you want to keep."
        )

    def failure(self) -> str:
        job, pack = self._status.id, self._pack
        if self._status.state == "cancelled":
            return f"{self._plan.title}: somebody cancelled its job {job} on the grid."
        lines = [printable(f"{self._plan.title} failed on {pack.worker}: {pack.error or self._status.error}")]
        ends = {f"its stderr (all of it: traygrid logs {job} 1)": self._end_of("stderr")}
        for log in self._plan.logs:
            with suppress(OSError), open(self._plan.mirror.full(log), "rb") as file:
                file.seek(max(os.fstat(file.fileno()).st_size - _SHOWN_BYTES, 0))
                ends[log] = self._readable(file.read())
        for name, text in ends.items():
            if text:
                lines += [
                    f"The end of {name}:",
                    *(f"  | {line[:_SHOWN_COLUMNS]}" for line in text.splitlines()[-_SHOWN_LINES:]),
                ]
        return "\n".join([*lines, *self._advice("".join(ends.values()))])

    def _advice(self, printed: str) -> list[str]:
        jobs = [step.job for step in self._plan.steps]
        if any(job.rule.conda_env and not declared_software(job) for job in jobs):
            return ["The rule's conda environment is used only with --sdm conda."]
        if re.search("command not found|No module named|there is no package", printed):
            return ["Workers lack your software: give the rule a conda environment, or traygrid_software."]
        if "SimpleNamespace' object has no attribute" in printed:
            return ["A run block has little of `workflow` and `rules`: pass it the value in `params`."]
        if re.search("No such file|FileNotFound|does not exist", printed):
            return ["A worker has only the files that the rule names: declare what it reads as its input."]
        return []

    def _end_of(self, stream: str) -> str:
        parts = stream_entry(self._pack._record, stream)["parts"]
        content = File(self._pack._session, {"name": stream, "parts": parts[-2:]}).read_bytes()
        content = _FOLLOWED_LOG_LINE.sub(b"", content) if stream == "stderr" else content
        before = f"[traygrid logs {self._status.id} 1 prints what came before]\n"
        return before * (len(content) > _SHOWN_BYTES) + self._readable(content[-_SHOWN_BYTES:])

    def _readable(self, content: bytes) -> str:
        """Paths are this machine's again, and a traceback has the Snakefile's own line numbers."""
        lines_of = self._plan.workflow.linemaps
        text = content.decode(errors="replace").replace(self._plan.mirror.link, "")
        text = _FRAME.sub(lambda at: f'{at[1]}", line {lines_of.get(at[1], {}).get(int(at[2]), at[2])}', text)
        return printable(text, kept="\t\r\n")
