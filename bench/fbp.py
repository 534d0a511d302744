"""Measures filtered back-projection, filter included: on the processor beside ASTRA, and on the GPU.

GUPS is 10^9 updates a second, where an update adds one view to one pixel of the whole square.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from support.programs import CORES, timed

REPEATS = 3  # As in timing.hpp; the best counts.
CPU_SIZE, CPU_SLICES = 1024, 16
GPU_SIZE, GPU_SLICES = 2048, 64
FLOPS_IN_UPDATE = 4  # Two bins are weighted and added.
TOLERANCES = {"fast": 1e-3, "full": 1e-4}


def gups(size: int, slices: int, seconds: float) -> float:
    return size**3 * slices / seconds / 1e9


def measure(backend: str, way: str, size: int, slices: int, threads: int = 1) -> dict[str, Any]:
    result = timed("fbp", backend, threads, size, slices, way)
    if "error" in result and not result["error"] < TOLERANCES[way]:
        raise SystemExit(f"{backend} strays from the oracle: {result}")
    return result


def share_of_peak(rate: float, result: dict[str, Any]) -> str:
    peak = result["peak_gflops"]
    return f"{FLOPS_IN_UPDATE * rate / peak:.0%} of the {peak:,.0f} GFLOPS that bare multiply-adds reach"


def serial_gups(way: str, size: int, slices: int) -> float:
    return gups(size, slices, measure("serial", way, size, slices)["processor_seconds"])


def astra_seconds(size: int) -> float:
    """The processor time of ASTRA's CPU FBP for one slice. It uses one thread."""
    import astra  # Here, so that the other parts run without it.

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
    print("One core, by processor time; n x n slices from n views")
    peer = gups(CPU_SIZE, 1, astra_seconds(CPU_SIZE))
    print(f"  ASTRA, n = {CPU_SIZE}: {peer:.3f} GUPS")
    for way, size, slices in [
        ("full", CPU_SIZE, CPU_SLICES),
        ("full", CPU_SIZE, 1),
        ("fourier", CPU_SIZE, CPU_SLICES),
        ("fourier", 2 * CPU_SIZE, CPU_SLICES // 2),
    ]:
        result = measure("serial", way, size, slices)
        rate = gups(size, slices, result["processor_seconds"])
        method = "direct" if way == "full" else way
        print(f"  {method}, n = {size}, {slices} at once: {rate:.2f} GUPS, {rate / peer:.1f} x ASTRA")
        if method == "direct":
            print(f"    {share_of_peak(rate, result)}")


def report_threads() -> None:
    print(f"OpenMP on {CORES} cores, by wall time, beside as many serial runs at once")
    for way, size in [("full", CPU_SIZE), ("fourier", 2 * CPU_SIZE)]:
        with ThreadPoolExecutor(CORES) as pool:
            apart = sum(pool.map(serial_gups, [way] * CORES, [size] * CORES, [CPU_SLICES] * CORES))
        result = measure("openmp", way, size, CPU_SLICES, CORES)
        together = gups(size, CPU_SLICES, result["wall_seconds"])
        method = "direct" if way == "full" else way
        print(f"  {method}, n = {size}: {together:.0f} of {apart:.0f} GUPS, {together / apart:.0%}")


def report_gpu() -> None:
    print(f"{GPU_SLICES} slices of {GPU_SIZE} x {GPU_SIZE} from {GPU_SIZE} views")
    for backend, way in [("cuda", "fast"), ("cuda", "full"), ("opencl", "full")]:
        result = measure(backend, way, GPU_SIZE, GPU_SLICES)
        if "problem" in result:
            print(f"  {backend}: skipped, because {result['problem']}")
            continue
        on_device = gups(GPU_SIZE, GPU_SLICES, result["kernel_seconds"])
        in_all = gups(GPU_SIZE, GPU_SLICES, result["wall_seconds"])
        print(
            f"  {backend}, {way} precision: {on_device:,.0f} GUPS on the device, {in_all:,.0f} host to host, "
            f"error {result['error']:.1e} ({result['device']})"
        )
        if way == "full":
            print(f"    {share_of_peak(on_device, result)}")


def main() -> None:
    parts = {"cpu": report_cpu, "threads": report_threads, "gpu": report_gpu}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="measure only this")
    part = parser.parse_args().part
    for name in [part] if part else parts:
        parts[name]()


if __name__ == "__main__":
    main()
