"""Asks Nsight Compute how near each heavy CUDA kernel comes to the card's limits."""

import csv
import shutil
import subprocess
from collections import defaultdict

from lab import BIN

METRICS = {
    "sm__throughput.avg.pct_of_peak_sustained_elapsed": "arithmetic",
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": "memory",
}
TIME = "gpu__time_duration.sum"
LAUNCHES = 6
# A program of bench/, its arguments, and the kernels to watch.
CASES = [
    ("fbp", "2048 32 fast", "back_project"),
    ("fbp", "2048 16 full", "back_project"),
    ("cryoem", "search 256 400", "take_harmonics|sum_rings|find_peaks"),
    ("cryoem", "sirt 128 1000", "back_project"),
    ("fields", "100000 128", "coulomb"),
    ("rdf", "300000", "count_pairs"),
    ("pet", "600000 ball", "^project"),
    ("pet", "600000 ball", "back_project"),
]


def report(program: str, words: str, kernels: str) -> None:
    """Each kernel's shares are those of its longest launch."""
    options = ["--csv", "--print-units", "base", "--metrics", ",".join([TIME, *METRICS])]
    options += ["--kernel-name", f"regex:{kernels}", "--launch-count", str(LAUNCHES), "--kill", "yes"]
    command = ["ncu", *options, str(BIN / f"bench-{program}"), "cuda", "8", *words.split()]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    launches: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        launches[row["Kernel Name"]][row["ID"]][row["Metric Name"]] = float(
            row["Metric Value"].replace(",", "")
        )
    if not launches:
        print(f"{program} {words}: skipped, because no kernel ran: {lines[-1:]}")
    for kernel, runs in launches.items():
        longest = max(runs.values(), key=lambda run: run[TIME])
        shares = ", ".join(f"{longest[metric]:.0f} % of {name}" for metric, name in METRICS.items())
        print(f"{program} {words}, {kernel}: {shares}")


def main() -> None:
    if not shutil.which("ncu") or not shutil.which("nvidia-smi"):
        print("skipped: this needs an NVIDIA card, and ncu from the CUDA Toolkit")
        return
    for case in CASES:
        report(*case)


if __name__ == "__main__":
    main()
