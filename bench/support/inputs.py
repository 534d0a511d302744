"""Made-up inputs of any size, for the apps that have no simulator."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ATOMS_IN_A_CUBIC_ANGSTROM = 0.1  # As in water.
CARBON_EXPONENTS = (300.0, 45.0, 10.0, 3.0, 0.9, 0.3)
SHELL_SIZES = {"s": 1, "p": 3, "d": 5, "f": 7}


def scatter_atoms(count: int) -> tuple[NDArray[np.float64], float]:
    """With the edge of their cube."""
    edge = (count / ATOMS_IN_A_CUBIC_ANGSTROM) ** (1 / 3)
    return np.random.default_rng(1).uniform(0, edge, (count, 3)), edge


def write_pqr(path: Path, atoms: int) -> None:
    with path.open("w") as file:
        for index, (x, y, z) in enumerate(scatter_atoms(atoms)[0]):
            print(f"ATOM {index + 1} C ALA 1 {x:.3f} {y:.3f} {z:.3f} {index % 2 - 0.5} 1.7", file=file)


def write_dcd(path: Path, atoms: int, frames: int) -> None:
    """Those atoms, trembling."""

    def record(content: bytes) -> bytes:
        return struct.pack("<i", len(content)) + content + struct.pack("<i", len(content))

    places, edge = scatter_atoms(atoms)
    tremors = np.random.default_rng(2).normal(0, 0.5, (3, atoms + frames))
    has_cell, charmm_version = 1, 24
    head = struct.pack("<4s20i", b"CORD", frames, *[0] * 9, has_cell, *[0] * 8, charmm_version)
    cell = record(struct.pack("<6d", edge, 90, edge, 90, 90, edge))
    with path.open("wb") as file:
        file.write(record(head) + record(struct.pack("<i", 0)) + record(struct.pack("<i", atoms)))
        for frame in range(frames):
            rows = (places.T + tremors[:, frame : frame + atoms]).astype("<f4")
            file.write(cell + b"".join(record(row.tobytes()) for row in rows))


def write_molden(path: Path, atoms: int, orbitals: int) -> None:
    """Random orbitals, all occupied, in which every function has a share."""
    random = np.random.default_rng(1)
    lines = ["[Molden Format]", "[Atoms] Angs"]
    lines += [f"C {index + 1} 6 {x} {y} {z}" for index, (x, y, z) in enumerate(scatter_atoms(atoms)[0])]
    lines.append("[GTO]")
    for index in range(atoms):
        lines.append(f"{index + 1} 0")
        for shell, primitives in zip(SHELL_SIZES, (6, 3, 2, 1), strict=True):
            lines += [
                f"{shell} {primitives} 1.0",
                *(f"{each} 0.4" for each in CARBON_EXPONENTS[-primitives:]),
            ]
        lines.append("")
    lines += ["[5D7F]", "[MO]"]
    functions = atoms * sum(SHELL_SIZES.values())
    for orbital in range(orbitals):
        lines += [f"Ene= {orbital}", "Spin= Alpha", "Occup= 2"]
        lines += [
            f"{i + 1} {each:.6f}" for i, each in enumerate(random.normal(0, functions**-0.5, functions))
        ]
    path.write_text("\n".join(lines) + "\n")


def write_pet_scan(events: Path, crystals: Path, count: int) -> None:
    """Lines between crystals that roughly face each other, in YRT-PET's files."""
    rings, detectors, radius_mm, ring_mm = 64, 384, 122, 2
    ring, detector = np.divmod(np.arange(rings * detectors), detectors)
    angle = 2 * np.pi * detector / detectors
    normals = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    places = radius_mm * normals + np.outer(ring - (rings - 1) / 2, [0, 0, ring_mm])
    np.hstack([places, normals]).astype("<f4").tofile(crystals)

    random = np.random.default_rng(1)
    first = random.integers(detectors, size=count)
    second = (first + detectors // 2 + random.integers(-50, 51, count)) % detectors
    ends = [each + detectors * random.integers(rings, size=count) for each in (first, second)]
    np.column_stack([np.arange(count), *ends]).astype("<u4").tofile(events)
