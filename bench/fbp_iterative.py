"""Measures the iterative methods of `fbp` on 60 noisy views: `sirt` beside ASTRA's, and each one's error.

GUPS is 10^9 updates a second, where an update projects one pixel into one view, or back.
"""

import argparse
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from lab import Lab, Word
from support.programs import CORES, Options, whole_job

Floats = np.typing.NDArray[np.float32]
Ellipse = tuple[float, float, float, float, float, float]  # Density, half axes, middle, degrees.

VIEWS, ITERATIONS = 60, 100
REPEATS = 3  # The best counts.
SHEPP_LOGAN: list[Ellipse] = [
    (1, 0.69, 0.92, 0, 0, 0),
    (-0.8, 0.6624, 0.874, 0, -0.0184, 0),
    (-0.2, 0.11, 0.31, 0.22, 0, -18),
    (-0.2, 0.16, 0.41, -0.22, 0, 18),
    (0.1, 0.21, 0.25, 0, 0.35, 0),
    (0.1, 0.046, 0.046, 0, 0.1, 0),
    (0.1, 0.046, 0.046, 0, -0.1, 0),
    (0.1, 0.046, 0.023, -0.08, -0.605, 0),
    (0.1, 0.023, 0.023, 0, -0.606, 0),
    (0.1, 0.023, 0.046, 0.06, -0.605, 0),
]
FOAM: list[Ellipse] = [(1, 0.85, 0.85, 0, 0, 0)] + [
    (-1, size, size, 0.083 * k**0.5 * np.cos(2.4 * k), 0.083 * k**0.5 * np.sin(2.4 * k), 0)
    for k, size in enumerate(np.random.default_rng(1).uniform(0.02, 0.06, 80), 1)
]


def angles_of(views: int) -> np.typing.NDArray[np.float64]:
    return np.arange(views) * np.pi / views


def center_of(size: int) -> float:
    return (size - 1) / 2


def draw(ellipses: list[Ellipse], size: int) -> Floats:
    """Each pixel is the mean of 3 x 3 points. The detector's half width is the unit of length."""
    line = ((np.arange(3 * size) - 1) / 3 - size // 2) * 2 / size
    fine = np.zeros((3 * size, 3 * size), np.float32)
    for density, a, b, x, y, degrees in ellipses:
        rows, columns = (np.flatnonzero(abs(line - middle) < max(a, b)) for middle in (y, x))
        place = (line[columns] - x + 1j * (line[rows, None] - y)) * np.exp(-1j * np.radians(degrees))
        fine[np.ix_(rows, columns)] += density * ((place.real / a) ** 2 + (place.imag / b) ** 2 < 1)
    return np.asarray(fine.reshape(size, 3, size, 3).mean((1, 3)) * 2 / size)


def scan(ellipses: list[Ellipse], size: int, photons: float, rows: int = 1, views: int = VIEWS) -> Floats:
    """Exact line integrals as [view][row][column], with the noise of so many photons a pixel."""
    angles = angles_of(views)[:, None]
    integrals = np.zeros((views, size))
    for density, a, b, x, y, degrees in ellipses:
        turned = angles + np.radians(degrees)
        reach = (a * np.cos(turned)) ** 2 + (b * np.sin(turned)) ** 2
        offset = (np.arange(size) - center_of(size)) * 2 / size - x * np.cos(angles) + y * np.sin(angles)
        integrals += 2 * density * a * b * np.sqrt(np.maximum(reach - offset**2, 0)) / reach
    counts = np.random.default_rng(0).poisson(photons * np.exp(-integrals[:, None]), (views, rows, size))
    return np.asarray(-np.log(counts / photons), np.float32)


def save(folder: Path, views: Floats) -> None:
    with h5py.File(folder / "scan.h5", "w") as file:
        file["exchange/data"] = views
        file["exchange/theta"] = np.degrees(angles_of(len(views)))


def reconstruct(lab: Lab, size: int, *words: Word) -> Floats:
    plain: list[Word] = [
        "--center",
        center_of(size),
        "--format",
        "h5",
        "--local",
        "--out",
        "out",
        "--overwrite",
    ]
    lab.run("run", "fbp", "scan.h5", *words, *plain)
    with h5py.File(lab.folder / "out" / "volume.h5") as file:
        return np.asarray(file["volume"][0])


def job_options(size: int, method: str) -> Options:
    return {"scan": "scan.h5", "center": center_of(size), "method": method, "iterations": ITERATIONS}


def astra_sirt(sinogram: Floats, is_bounded: bool) -> tuple[Floats, float]:
    """Its slice, and the processor time of its iterations. It uses one thread."""
    import astra  # Here, so that the other parts run without it.

    size = sinogram.shape[1]
    near, far = size // 2 + 0.5, size - size // 2 - 0.5  # This puts the axis through the pixel size // 2.
    volume = astra.create_vol_geom(size, size, -near, far, -far, near)
    geometry = astra.create_proj_geom("parallel", 1.0, size, angles_of(len(sinogram)))
    settings = astra.astra_dict("SIRT")
    settings["ProjectorId"] = astra.create_projector("linear", geometry, volume)
    settings["ProjectionDataId"] = astra.data2d.create("-sino", geometry, sinogram)
    settings["ReconstructionDataId"] = astra.data2d.create("-vol", volume)
    settings["option"] = {"MinConstraint": 0} if is_bounded else {}
    algorithm = astra.algorithm.create(settings)
    start = time.process_time()
    astra.algorithm.run(algorithm, ITERATIONS)
    seconds = time.process_time() - start
    return astra.data2d.get(settings["ReconstructionDataId"]), seconds


def relative_error(values: Floats, truth: Floats) -> float:
    return float(np.linalg.norm(values - truth) / np.linalg.norm(truth))


def report_sirt(lab: Lab) -> None:
    print(
        f"sirt, {ITERATIONS} iterations, on one core by processor time: the whole job, and ASTRA's iterations"
    )
    for size, bound in [(256, "no"), (512, "yes")]:
        views = scan(SHEPP_LOGAN, size, 1e4, rows=16)
        expected, peer = astra_sirt(np.ascontiguousarray(views[:, 0]), bound == "yes")
        save(lab.folder, views)
        ours = reconstruct(lab, size, "--method", "sirt", "--bound", bound, "--rows", "0:1")
        print(
            f"  n = {size}, --bound {bound}: {relative_error(ours, expected):.1e} from ASTRA's (target: 0.02)"
        )
        print(f"    ASTRA: {peer:.2f} s a slice")
        for slices in (1, 16):
            options = job_options(size, "sirt") | {"bound": bound, "rows": f"0:{slices}"}
            runs = (whole_job("serial", 1, lab.folder, "fbp", options) for _ in range(REPEATS))
            each = min(run["processor"] for run in runs) / slices
            print(f"    {slices} at once: {each:.3f} s a slice, {peer / each:.1f} x ASTRA (target: 10)")


def report_errors(lab: Lab) -> None:
    print("Relative L2 error within the field of view, with the defaults (target: tv has half of direct's)")
    for name, ellipses, size, photons in [
        ("Shepp-Logan", SHEPP_LOGAN, 256, 1e5),
        ("Shepp-Logan", SHEPP_LOGAN, 256, 1e3),
        ("Shepp-Logan", SHEPP_LOGAN, 512, 1e4),
        ("foam", FOAM, 256, 1e4),
    ]:
        save(lab.folder, scan(ellipses, size, photons))
        truth = draw(ellipses, size)
        seen = np.hypot(*(np.mgrid[:size, :size] - size // 2)) < size / 2 - 1
        errors = (
            f"{method} {relative_error(reconstruct(lab, size, '--method', method)[seen], truth[seen]):.3f}"
            for method in ("direct", "sirt", "cgls", "tv")
        )
        print(f"  {name}, n = {size}, {photons:,.0f} photons: {', '.join(errors)}")


def report_devices(lab: Lab) -> None:
    print(f"The packs of {ITERATIONS} iterations of sirt, by wall time")
    for size, views, slices in [(512, VIEWS, 32), (1024, 240, 8)]:
        save(lab.folder, scan(SHEPP_LOGAN, size, 1e4, slices, views))
        for backend in ("cuda", "opencl", "openmp"):
            result = whole_job(backend, CORES, lab.folder, "fbp", job_options(size, "sirt"))
            rate = 2 * ITERATIONS * size**2 * views * slices / result.get("packs", np.inf) / 1e9
            outcome = f"skipped, because {result['problem']}" if "problem" in result else f"{rate:,.0f} GUPS"
            print(f"  {slices} slices of {size} x {size} from {views} views, {backend}: {outcome}")


def main() -> None:
    parts = {"sirt": report_sirt, "errors": report_errors, "devices": report_devices}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="measure only this")
    part = parser.parse_args().part
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        for name in [part] if part else parts:
            parts[name](lab)


if __name__ == "__main__":
    main()
