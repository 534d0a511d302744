"""Times `traygrid run --local` from its start to that of its first pack."""

import statistics
import tempfile
import time
from pathlib import Path

from lab import Lab

RUNS = 15

if __name__ == "__main__":
    waits = []
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        for run in range(RUNS):
            start = time.time()
            lab.run("run", "--local", "--out", run, "--", "date", "+%s.%N")
            waits.append(float((lab.folder / f"{run}/1/stdout").read_text()) - start)
    print(f"to the first pack: {1000 * statistics.median(waits):.0f} ms, the median of {RUNS}")
