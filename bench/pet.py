"""Measures an iteration of MLEM on 160 x 160 x 64 voxels, on each compute path that has a device.

The scenes are a ball in air, a cylinder of water with randoms and uneven crystals, and that cylinder with
times of flight.
"""

import argparse

from support.programs import CORES, timed

BACKENDS = ("serial", "openmp", "cuda", "opencl")
SCENES = ("ball", "water", "flight")


def measure(backend: str, events: int, scene: str) -> None:
    result = timed("pet", backend, 1 if backend == "serial" else CORES, events, scene)
    if "problem" in result:
        print(f"{backend}: skipped, because {result['problem']}")
        return
    on_device = f", {1000 * result['kernel_seconds']:.1f} in kernels" if "kernel_seconds" in result else ""
    print(
        f"{scene}, {backend} on {result['device']}: {1000 * result['seconds']:.1f} ms an iteration{on_device}"
    )
    print(
        f"  {result['first_seconds']:.2f} s for the first, which loads the events; "
        f"{result['sensitivity_seconds']:.2f} s for the sensitivity"
    )
    if "centre_and_rim" in result:
        centre, rim = result["centre_and_rim"]
        print(f"  {centre:.1%} of the true activity at the centre, and {rim:.1%} at the rim")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=2_300_000)
    parser.add_argument("--only", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    args = parser.parse_args()
    for backend in args.only:
        for scene in args.scenes:
            measure(backend, args.events, scene)


if __name__ == "__main__":
    main()
