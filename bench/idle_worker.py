"""Measures the memory and the processor time of a worker that waits for work on a desktop."""

import argparse
import tempfile
import time
from pathlib import Path

from buses import Logind
from lab import Lab, wait_until

LIMIT_MB = 15
LIMIT_PERCENT = 0.1


def family_of(pid: int) -> list[Path]:
    folder = Path(f"/proc/{pid}")
    children = [child for each in folder.glob("task/*/children") for child in each.read_text().split()]
    return [folder, *(member for child in children for member in family_of(int(child)))]


def name_of(process: Path) -> str:
    """The two sensors differ only in their argument."""
    name = (process / "comm").read_text().strip()
    return f"{name} {(process / 'cmdline').read_text().split(chr(0))[1]}" if "sensor" in name else name


def megabytes(process: Path, kind: str) -> float:
    lines = (process / "smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{kind}:")) * 1024 / 1e6


def processor_seconds(process: Path) -> float:
    clock_of_process = (~int(process.name) << 3) | 2  # As clock_getcpuclockid(3) makes it.
    return time.clock_gettime(clock_of_process)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        logind = Logind(lab)
        logind.log_in("x11")["IdleHint"] = ("b", True)
        lab.start_master()
        rules = ("--when", "idle", "--idle-after", "1s", "--max-load", "100%", "--disk-reserve", 0)
        worker = lab.start_worker("desk", *rules)
        wait_until(lambda: lab.ask("workers")[0]["state"] == "ready", "the worker")
        wait_until(lambda: logind.held_locks("delay"), "the sensor of sleep")
        family = family_of(worker.pid)
        before = [processor_seconds(process) for process in family]
        time.sleep(args.seconds)
        rows = {
            name_of(process): (
                megabytes(process, "Rss"),
                megabytes(process, "Pss"),
                100 * (processor_seconds(process) - start) / args.seconds,
            )
            for process, start in zip(family, before, strict=True)
        }

    resident, own, percent = map(sum, zip(*rows.values(), strict=True))
    print(f"{'':27}{'RSS, MB':>9}{'PSS, MB':>9}{'% of a core':>13}")
    for name, row in (rows | {"together": (resident, own, percent)}).items():
        print(f"{name:27}{row[0]:9.1f}{row[1]:9.1f}{row[2]:13.3f}")
    if resident > LIMIT_MB or percent > LIMIT_PERCENT:
        raise SystemExit(f"The targets are {LIMIT_MB} MB (RSS) and {LIMIT_PERCENT} % of a core.")


if __name__ == "__main__":
    main()
