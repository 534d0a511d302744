"""Compares `fbp --paganin` with the same scan, filtered by algotom and then reconstructed without it."""

import tempfile
from pathlib import Path

import h5py
import mrcfile
import numpy as np
from algotom.prep.filtering import fresnel_filter
from lab import Lab
from phantom import BEAM_COUNTS, DARK_COUNTS, Phantom

PHANTOM = Phantom(columns=256, rows=96, views=120, center=130.4)
ENERGY_KEV, DISTANCE_MM, PIXEL_UM = 25, 100, 1.6
METRES_AT_1_KEV = 1.239842e-9
PADDING = 200  # Done here: algotom's own would pad its window too, which changes the filter.
TOLERANCE = 1e-3


def save_filtered(scan: Path, target: Path, delta_over_beta: float) -> None:
    wavelength = METRES_AT_1_KEV / ENERGY_KEV
    ratio = np.pi * wavelength * DISTANCE_MM * 1e-3 * delta_over_beta / (PIXEL_UM * 1e-6) ** 2
    with h5py.File(scan) as file, h5py.File(target, "w") as filtered:
        transmission = (file["exchange/data"][:].astype(float) - DARK_COUNTS) / BEAM_COUNTS
        padded = (np.pad(view, PADDING, "edge") for view in transmission)
        views = np.array([fresnel_filter(view, ratio, dim=2, pad=0, apply_log=False) for view in padded])
        filtered["exchange/data"] = -np.log(views[:, PADDING:-PADDING, PADDING:-PADDING])
        filtered["exchange/theta"] = file["exchange/theta"][:]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:

        def reconstruct(out: str, *words: str | float) -> np.typing.NDArray[np.float32]:
            lab.run("run", "fbp", *words, "--center", PHANTOM.center, "--local", "--out", out)
            return np.asarray(mrcfile.read(lab.folder / out / "volume.mrc"))

        PHANTOM.save_scan(lab.folder / "scan.h5")
        beam: list[str | float] = [
            "--energy",
            ENERGY_KEV,
            "--distance",
            DISTANCE_MM,
            "--pixel-size",
            PIXEL_UM,
        ]
        for delta_over_beta in (10, 1000):
            save_filtered(lab.folder / "scan.h5", lab.folder / "algotom.h5", delta_over_beta)
            ours = reconstruct(f"ours-{delta_over_beta}", "scan.h5", "--paganin", delta_over_beta, *beam)
            theirs = reconstruct(f"theirs-{delta_over_beta}", "algotom.h5")
            difference = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
            print(f"delta/beta {delta_over_beta}: the volumes differ by {difference:.1e} in relative L2")
            if not difference < TOLERANCE:
                raise SystemExit(f"that is more than {TOLERANCE}")


if __name__ == "__main__":
    main()
