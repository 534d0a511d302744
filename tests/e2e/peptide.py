"""A made-up helix of eight residues in a box of water, in the files that the manual's recipes name."""

import struct
from collections import namedtuple

import mrcfile
import numpy as np

CELL = 24.0
RADII = {"C": 1.7, "N": 1.55, "O": 1.52, "H": 1.2}
CHARGES = {"N": -0.4, "H": 0.3, "CA": 0.1, "C": 0.5, "O": -0.5, "OD1": -0.5, "OD2": -0.5}

# Each atom follows three others, at a length, an angle and a dihedral. A minus sign names the residue before.
BACKBONE = [
    ("N", "-N -CA -C", 1.33, 116, -47),
    ("CA", "-CA -C N", 1.46, 122, 180),
    ("C", "-C N CA", 1.52, 111, -57),
    ("O", "N CA C", 1.23, 121, 133),
    ("H", "-C CA N", 1.0, 119, 180),
    ("CB", "C N CA", 1.53, 110, -122),
]
CARBOXYLATE = [
    ("CG", "N CA CB", 1.52, 113, -70),
    ("OD1", "CA CB CG", 1.25, 119, -15),
    ("OD2", "CA CB CG", 1.25, 119, 165),
]

Atom = namedtuple("Atom", "name resname resid charge")


def unit(vector):
    return vector / np.linalg.norm(vector)


def following(first, second, third, length, angle, dihedral):
    along = unit(third - second)
    normal = unit(np.cross(second - first, along))
    angle, dihedral = np.radians([angle, dihedral])
    aside = np.cos(dihedral) * np.cross(normal, along) + np.sin(dihedral) * normal
    return third + length * (np.sin(angle) * aside - np.cos(angle) * along)


def helix():
    atoms, positions = [], []
    places = {"N": np.array([-0.5, 1.4, 0]), "CA": np.zeros(3), "C": np.array([1.5, 0, 0])}
    for resid, resname in enumerate(["ALA", "ASP", "ALA", "ALA", "ALA", "ASP", "ALA", "ALA"], 1):
        places = {f"-{name}": place for name, place in places.items()}
        for name, others, *shape in BACKBONE + (CARBOXYLATE if resname == "ASP" else []):
            places[name] = following(*(places[other] for other in others.split()), *shape)
            atoms.append(Atom(name, resname, resid, CHARGES.get(name, 0)))
            positions.append(places[name])
    return atoms, positions - np.mean(positions, axis=0) + CELL / 2


def in_water(atoms, positions, random):
    atoms, waters = list(atoms), []
    for oxygen in (np.array(list(np.ndindex(7, 7, 7))) + 0.5) * CELL / 7:
        if np.linalg.norm(positions - oxygen, axis=1).min() < 3:
            continue
        hydrogen = oxygen + 0.96 * unit(random.normal(size=3))
        waters += [oxygen, hydrogen, following(random.normal(size=3), hydrogen, oxygen, 0.96, 104.5, 0)]
        resid = atoms[-1].resid + 1
        atoms += [Atom(name, "SOL", resid, q) for name, q in (("OW", -0.834), ("HW1", 0.417), ("HW2", 0.417))]
    return atoms, np.vstack([positions, waters])


def write_records(path, atoms, positions, heading=""):
    with path.open("w") as file:
        file.write(heading)
        for serial, (atom, (x, y, z)) in enumerate(zip(atoms, positions, strict=True), 1):
            file.write(
                f"ATOM  {serial:5}  {atom.name:3} {atom.resname} A{atom.resid:4}    {x:8.3f}{y:8.3f}{z:8.3f}"
            )
            is_pqr = path.suffix == ".pqr"
            file.write(f" {atom.charge:7.4f} {RADII[atom.name[0]]:6.4f}\n" if is_pqr else "  1.00  0.00\n")


def write_gro(path, atoms, positions):
    lines = [
        f"{atom.resid:5}{atom.resname:5}{atom.name:>5}{serial:5}{x:8.3f}{y:8.3f}{z:8.3f}\n"
        for serial, (atom, (x, y, z)) in enumerate(zip(atoms, positions / 10, strict=True), 1)
    ]
    path.write_text(f"A helix in water\n{len(atoms)}\n{''.join(lines)}{f'{CELL / 10:10.5f}' * 3}\n")


def write_dcd(path, frames):
    records = [
        struct.pack("<4s9if10i", b"CORD", len(frames), 0, 1, *[0] * 6, 1.0, 1, *[0] * 8, 24),
        struct.pack("<i80s", 1, b"A helix in water"),
        struct.pack("<i", frames.shape[1]),
    ]
    for frame in frames.astype("<f4"):
        records += [struct.pack("<6d", CELL, 90, CELL, 90, 90, CELL), *(axis.tobytes() for axis in frame.T)]
    path.write_bytes(
        b"".join(struct.pack(f"<i{len(each)}si", len(each), each, len(each)) for each in records)
    )


def write_map(path, positions):
    points = np.stack(np.indices([int(CELL)] * 3)[::-1], -1)
    squares = ((points[..., None, :] - positions) ** 2).sum(-1)
    mrcfile.write(path, np.exp(-squares / 8).sum(-1).astype(np.float32), voxel_size=1)


def write_files(folder):
    random = np.random.default_rng(4)
    protein = helix()
    atoms, positions = in_water(*protein, random)
    write_records(folder / "protein.pdb", *protein)
    write_records(folder / "protein.pqr", *protein)
    write_records(folder / "box.pqr", atoms, positions, f"CRYST1{f'{CELL:9.3f}' * 3}{'  90.00' * 3} P 1\n")
    write_gro(folder / "box.gro", atoms, positions)
    write_dcd(folder / "md.dcd", positions + random.normal(0, 0.04, (6, *positions.shape)))
    write_map(folder / "map.mrc", protein[1])
