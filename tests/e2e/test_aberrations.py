"""Images from a microscope with aberrations. RELION reconstructs them too, which checks the conventions."""

import shutil
import subprocess

import mrcfile
import numpy as np
import pytest
from particles import correlation, rotations
from scipy.spatial.transform import Rotation

BOX, PIXEL, COUNT = 32, 1.5, 300
WAVELENGTH, CS_MM, CONTRAST, WIDTH = 0.019687, 2.7, 0.1, 1.1
ATOMS = np.random.default_rng(1).uniform(-11, 11, (40, 3))
OPTICS = {
    "Voltage": 300,
    "SphericalAberration": CS_MM,
    "AmplitudeContrast": CONTRAST,
    "ImagePixelSize": PIXEL,
    "ImageSize": BOX,
    "ImageDimensionality": 2,
    "OpticsGroup": 1,
    "OpticsGroupName": "one",
}


def tilt(x, y):
    return -2 * np.pi * CS_MM * 1e4 * WAVELENGTH**2 * (x * x + y * y) * (3 * x - 2 * y)


def odd(x, y):
    """Shifts, trefoil and coma."""
    return 3 * y + 2 * x + 90 * (3 * x * x * y - y**3) + 4 * (3 * (x * x + y * y) - 2) * x


def even(x, y):
    """A constant, astigmatism, defocus and tetrafoil."""
    return 40.5 + 30 * 2 * x * y + 40 * (2 * (x * x + y * y) - 1) + 150 * (x**4 - 6 * x * x * y * y + y**4)


CASES = {
    "tilt": ({"BeamTiltX": 3, "BeamTiltY": -2}, {"odd_phase": tilt}),
    "odd": ({"OddZernike": "[3,2,90,0,4,0]"}, {"odd_phase": odd}),
    "even": ({"EvenZernike": "[40.5,30,40,0,0,0,0,0,150]"}, {"even_phase": even}),
    "magnification": (
        {"MagMat00": 1.07, "MagMat01": 0.08, "MagMat10": -0.02, "MagMat11": 0.95},
        {"matrix": [[1.07, 0.08], [-0.02, 0.95]]},
    ),
}


def table(name, columns):
    rows = zip(*map(np.atleast_1d, columns.values()), strict=True)
    lines = [f"_rln{label}" for label in columns] + [" ".join(map(str, row)) for row in rows]
    return f"# version 30001\ndata_{name}\n\nloop_\n" + "\n".join(lines) + "\n\n"


def spectrum(*frequencies, places):
    k = np.stack(frequencies, -1)
    return np.exp(-2 * (np.pi * WIDTH) ** 2 * (k * k).sum(-1)) * np.exp(-2j * np.pi * k @ places.T).sum(-1)


def save_project(folder, optics, odd_phase=None, even_phase=None, matrix=((1, 0), (0, 1)), envelopes=None):
    random = np.random.default_rng(2)
    angles = {
        "AngleRot": random.uniform(-180, 180, COUNT),
        "AngleTilt": np.degrees(np.arccos(random.uniform(-1, 1, COUNT))),
        "AnglePsi": random.uniform(-180, 180, COUNT),
    }
    defocus = random.uniform(500, 2500, COUNT)
    axis = np.fft.fftfreq(BOX, PIXEL)
    x, y = np.tensordot(matrix, np.meshgrid(axis, axis), 1)
    squared = x * x + y * y
    phases = np.pi * WAVELENGTH * squared * (defocus[:, None, None] - CS_MM * 5e6 * WAVELENGTH**2 * squared)
    ctfs = np.sin(phases + np.arcsin(CONTRAST) - (even_phase(x, y) if even_phase else 0))
    if envelopes:
        ctfs *= envelopes["CtfScalefactor"][:, None, None] * np.exp(
            -envelopes["CtfBfactor"][:, None, None] / 4 * squared
        )
    turns = rotations({f"rln{label}": values for label, values in angles.items()})
    spectra = np.array([spectrum(x, y, places=ATOMS @ turn[:2].T) for turn in turns])
    images = np.fft.ifft2(spectra * ctfs * np.exp(1j * (odd_phase(x, y) if odd_phase else 0)))
    truth = np.fft.ifftn(spectrum(*np.meshgrid(axis, axis, axis, indexing="ij"), places=ATOMS[:, ::-1]))
    mrcfile.write(folder / "p.mrcs", np.fft.fftshift(images.real, (1, 2)).astype(np.float32))
    mrcfile.write(folder / "truth.mrc", np.fft.fftshift(truth.real).astype(np.float32))
    particles = {"ImageName": [f"{i + 1}@p.mrcs" for i in range(COUNT)], "OpticsGroup": [1] * COUNT}
    particles |= {"DefocusU": defocus, "DefocusV": defocus} | (envelopes or {})
    particles |= {label: [0] * COUNT for label in ("DefocusAngle", "OriginXAngst", "OriginYAngst")}
    (folder / "p.star").write_text(table("optics", OPTICS | optics) + table("particles", particles | angles))
    return turns, defocus


@pytest.mark.parametrize("case", CASES)
def test_the_aberrations_that_a_file_gives_are_corrected(lab, case):
    optics, model = CASES[case]
    save_project(lab.folder, optics, **model)
    plain = ["run", "reconstruct", "p.star", "--contrast", "white", "--no-normalise"]
    assert "--no-aberrations" in lab.run(*plain, "--out", "on").stderr
    lab.run(*plain, "--no-aberrations", "--out", "off")
    on, off = (correlation(lab.folder / out / "map.mrc", lab.folder / "truth.mrc") for out in ("on", "off"))
    assert on > 0.99 and off < 0.98


@pytest.mark.skipif(not shutil.which("relion_reconstruct"), reason="RELION is not installed")
@pytest.mark.parametrize("case", CASES)
def test_relion_means_the_same_by_them(tmp_path, case):
    optics, model = CASES[case]
    save_project(tmp_path, optics, **model)
    command = ["relion_reconstruct", "--i", "p.star", "--o", "map.mrc", "--ctf"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert correlation(tmp_path / "map.mrc", tmp_path / "truth.mrc") > 0.98


def test_each_image_has_the_envelope_that_its_file_gives_as_in_relion(lab):
    envelopes = {"CtfBfactor": np.linspace(20, 90, COUNT), "CtfScalefactor": np.linspace(0.9, 0.3, COUNT)}
    save_project(lab.folder, {}, envelopes=envelopes)
    plain = ["run", "reconstruct", "p.star", "--contrast", "white", "--no-normalise"]
    assert "--no-ctf-envelope" in lab.run(*plain, "--out", "on").stderr
    lab.run(*plain, "--no-ctf-envelope", "--out", "off")
    on, off, truth = (mrcfile.read(lab.folder / name) for name in ("on/map.mrc", "off/map.mrc", "truth.mrc"))
    assert np.linalg.norm(on - truth) < 0.15 * np.linalg.norm(truth) < 0.3 * np.linalg.norm(off - truth)
    subprocess.run(
        ["relion_reconstruct", "--i", "p.star", "--o", "map.mrc", "--ctf"],
        cwd=lab.folder,
        check=True,
        capture_output=True,
    )
    assert correlation(lab.folder / "map.mrc", lab.folder / "truth.mrc") > 0.98


FITTED = {
    "ctf/shift_A": (0.6, -0.4),
    "ctf/tilt_A": (6e4, -4e4),
    "ctf/trefoil_A": (1e5, 6e4),
    "ctf/tetra_A": (2e6, -1e6, 6e6, 4e6),
    "ctf/anisomag": (0.04, 0.03, -0.02, -0.03),
}


def fitted_odd(x, y):
    k = x + 1j * y
    shift, beam, trefoil = (
        complex(*FITTED[f"ctf/{name}_A"]).conjugate() for name in ("shift", "tilt", "trefoil")
    )
    return -2 * np.pi * (shift * k + WAVELENGTH**2 * (beam * k * abs(k) ** 2 + trefoil * k**3 / 3)).real


def fitted_even(x, y):
    k, (a, b, c, d) = x + 1j * y, FITTED["ctf/tetra_A"]
    return np.pi / 2 * WAVELENGTH**3 * (4 * (a - 1j * b) * k**2 * abs(k) ** 2 + (c - 1j * d) * k**4).real


def test_the_aberrations_of_a_cryosparc_file_are_corrected_and_passed_on_to_relion(lab):
    matrix = np.eye(2) + np.reshape(FITTED["ctf/anisomag"], (2, 2))
    turns, defocus = save_project(lab.folder, {}, fitted_odd, fitted_even, matrix)
    columns = {
        "blob/idx": np.arange(COUNT),
        "blob/psize_A": PIXEL,
        "ctf/df1_A": defocus,
        "ctf/df2_A": defocus,
    }
    columns |= {"ctf/accel_kv": 300, "ctf/cs_mm": CS_MM, "ctf/amp_contrast": CONTRAST, "ctf/df_angle_rad": 0}
    vectors = FITTED | {
        "alignments3D/pose": Rotation.from_matrix(turns).inv().as_rotvec(),
        "alignments3D/shift": (0, 0),
    }
    fields = [(name, "<f4") for name in columns] + [
        (name, "<f4", np.shape(values)[-1:]) for name, values in vectors.items()
    ]
    records = np.zeros(COUNT, [("blob/path", "S6"), *fields])
    for name, values in (columns | vectors | {"blob/path": "p.mrcs"}).items():
        records[name] = values
    with (lab.folder / "p.cs").open("wb") as file:
        np.save(file, records)

    plain = ["p.cs", "--contrast", "white", "--no-normalise"]
    lab.run("run", "reconstruct", *plain, "--out", "on")
    lab.run("run", "reconstruct", *plain, "--no-aberrations", "--out", "off")
    lab.run("run", "align", *plain, "--references", "truth.mrc", "--max-shift", 0.1, "--out", "aligned")
    command = ["relion_reconstruct", "--i", "aligned/aligned.star", "--o", "map.mrc", "--ctf"]
    subprocess.run(command, cwd=lab.folder, check=True, capture_output=True)
    on, off, theirs = (
        correlation(lab.folder / out / "map.mrc", lab.folder / "truth.mrc") for out in ("on", "off", ".")
    )
    assert on > 0.99 and theirs > 0.97 and off < 0.95
