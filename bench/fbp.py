"""Measures filtered back-projection, filter included: on the processor beside ASTRA, and on the GPU.

GUPS is 10^9 updates a second, where an update adds one view to one pixel of the whole square.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "bin" / "bench-fbp"
REPEATS = 3  # As in timing.hpp; the best counts.
CPU_SIZE, CPU_SLICES = 1024, 16
GPU_SIZE, GPU_SLICES = 2048, 64


def gups(size: int, slices: int, seconds: float) -> float:
    return size**3 * slices / seconds / 1e9


def measure(backend: str, size: int, slices: int, threads: int = 1) -> dict[str, Any]:
    command = [str(PROGRAM), backend, str(threads), str(size), str(slices)]
    result: dict[str, Any] = json.loads(subprocess.check_output(command))
    if "problem" not in result and not abs(result["middle_over_truth"] - 1) < 1e-3:
        raise SystemExit(f"{backend} reconstructed the disc wrongly: {result}")
    return result


def astra_seconds(size: int) -> float:
    """The processor time of ASTRA's CPU FBP for one slice. It uses one thread."""
    import astra  # Here, so that the GPU part runs without it.

    volume = astra.create_vol_geom(size, size)
    scan = astra.create_proj_geom("parallel", 1.0, size, np.linspace(0, np.pi, size, endpoint=False))
    settings = astra.astra_dict("FBP")
    settings["ProjectorId"] = astra.create_projector("linear", scan, volume)
    settings["ProjectionDataId"] = astra.data2d.create("-sino", scan, 1.0)
    settings["ReconstructionDataId"] = astra.data2d.create("-vol", volume)
    algorithm = astra.algorithm.create(settings)
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        astra.algorithm.run(algorithm)
        times.append(time.process_time() - start)
    return min(times)


def report_cpu() -> None:
    print(f"Slices of {CPU_SIZE} x {CPU_SIZE} from {CPU_SIZE} views")
    peer = gups(CPU_SIZE, 1, astra_seconds(CPU_SIZE))
    print(f"  ASTRA, one core, processor time: {peer:.3f} GUPS")
    for slices in (CPU_SLICES, 1):
        result = measure("serial", CPU_SIZE, slices)
        rate = gups(CPU_SIZE, slices, result["processor_seconds"])
        print(f"  serial, {slices} at once, processor time: {rate:.2f} GUPS, {rate / peer:.1f} x ASTRA")
    threads = len(os.sched_getaffinity(0))
    result = measure("openmp", CPU_SIZE, CPU_SLICES, threads)
    rate = gups(CPU_SIZE, CPU_SLICES, result["wall_seconds"])
    print(f"  openmp, {threads} threads, wall time: {rate:.1f} GUPS ({result['device']})")


def report_gpu() -> None:
    print(f"{GPU_SLICES} slices of {GPU_SIZE} x {GPU_SIZE} from {GPU_SIZE} views")
    for backend in ("cuda", "opencl"):
        result = measure(backend, GPU_SIZE, GPU_SLICES)
        if "problem" in result:
            print(f"  {backend}: skipped, because {result['problem']}")
            continue
        on_device = gups(GPU_SIZE, GPU_SLICES, result["kernel_seconds"])
        in_all = gups(GPU_SIZE, GPU_SLICES, result["wall_seconds"])
        device = result["device"]
        print(f"  {backend}: {on_device:,.0f} GUPS on the device, {in_all:,.0f} host to host ({device})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["cpu", "gpu"], help="measure only this")
    part = parser.parse_args().part
    if part != "gpu":
        report_cpu()
    if part != "cpu":
        report_gpu()


if __name__ == "__main__":
    main()
