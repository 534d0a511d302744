"""contacts, dipole and sasa through the real programs."""

import numpy as np
import pandas as pd
import peptide
import pytest

pytestmark = pytest.mark.sandbox("on")


def test_replicas_agree_and_pandas_reads_the_tables(grid):
    grid.start_worker("w2", "--cpus", 1, "--backends", "serial", "--machine", "another")
    peptide.write_files(grid.folder)
    random = np.random.default_rng(4)
    atoms, positions = peptide.in_water(*peptide.helix(), random)
    frames = (positions + random.normal(0, 0.04, (4, *positions.shape))).astype(np.float32).astype(float)
    peptide.write_dcd(grid.folder / "split.dcd", (frames + 9) % peptide.CELL)
    common = ["split.dcd", "--frames", "1::2", "--replicas", 2]
    grid.run(
        "run", "contacts", *common, "--topology", "box.gro", "--exclude", "none", "--pairs", "--out", "c"
    )
    grid.run("run", "dipole", *common, "--topology", "box.pqr", "--select", "protein", "--out", "d")
    grid.run("run", "sasa", *common, "--topology", "box.gro", "--out", "s")

    def table(name):
        return pd.read_csv(grid.folder / name)

    apart = (frames[3, :, None] - frames[3] + peptide.CELL / 2) % peptide.CELL - peptide.CELL / 2
    close = np.argwhere(np.triu(np.linalg.norm(apart, axis=-1) <= 4.5, 1))
    assert table("c/pairs.csv").query("frame == 3")[["first", "second"]].to_numpy().tolist() == close.tolist()
    counts = table("c/contacts.csv")
    assert counts["frame"].tolist() == [1, 3]
    assert counts["hydrogen_bonds"].sum() == len(table("c/hydrogen_bond_atoms.csv"))
    assert table("c/occupancy.csv")["mean_pairs"].sum() == pytest.approx(counts["contacts"].mean())
    helix = table("c/hydrogen_bond_occupancy.csv").query("resid1 <= 8 and resid2 <= 8")
    assert set(helix["resid1"] - helix["resid2"]) == {4}

    charges = np.array([atom.charge for atom in atoms if atom.resname != "SOL"])
    protein = frames[1::2, : len(charges)]
    debyes = 4.8032047 * charges @ (protein - protein.mean(1, keepdims=True))
    assert table("d/dipole.csv")[["x", "y", "z"]].to_numpy() == pytest.approx(debyes, abs=2e-4)

    residues = table("s/residues.csv")
    assert residues["resid"].tolist() == list(range(1, 9))
    assert residues["area"].sum() == pytest.approx(table("s/sasa.csv")["area"].mean(), 1e-6)
    # FreeSASA 2.2.1 gives this for protein.pdb, by default.
    assert residues["area"].sum() == pytest.approx(802.3, 0.01)
