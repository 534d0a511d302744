"""Measures an iteration of MLEM on 160 x 160 x 64 voxels, on each compute path that has a device."""

import argparse

from support.programs import CORES, timed

BACKENDS = ("serial", "openmp", "cuda", "opencl")


def measure(backend: str, events: int) -> None:
    result = timed("pet", backend, 1 if backend == "serial" else CORES, events)
    if "problem" in result:
        print(f"{backend}: skipped, because {result['problem']}")
        return
    on_device = f", {1000 * result['kernel_seconds']:.1f} in kernels" if "kernel_seconds" in result else ""
    print(f"{backend} on {result['device']}: {1000 * result['seconds']:.1f} ms an iteration{on_device}")
    print(
        f"  {result['first_seconds']:.2f} s for the first, which loads the events; "
        f"{result['sensitivity_seconds']:.2f} s for the sensitivity"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=2_300_000)
    parser.add_argument("--only", nargs="+", choices=BACKENDS, default=BACKENDS)
    args = parser.parse_args()
    for backend in args.only:
        measure(backend, args.events)


if __name__ == "__main__":
    main()
