"""The manual's recipes for molecules, run as they stand."""

import re
import subprocess

import peptide
import pytest
from lab import BIN, ROOT

pytestmark = pytest.mark.sandbox("on")

RECIPE = re.compile(r"^#+ [^\n]*\bRecipe.*?^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
RECIPES = {
    f"{page.stem}-{number}": recipe
    for page in sorted((ROOT / "docs").glob("*.md"))
    for number, recipe in enumerate(RECIPE.findall(page.read_text()), 1)
}


def test_each_analysis_has_a_recipe():
    apps = [f"run {app} " for app in ("contacts", "dipole", "sasa", "surface", "ions", "ligands", "render")]
    for words in [*apps, "--method msm", "--correlate"]:
        assert any(words in recipe for recipe in RECIPES.values()), words


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_runs_and_leaves_a_preview(grid, name):
    peptide.write_files(grid.folder)
    env = grid.env | {"PATH": f"{BIN}:{grid.env['PATH']}"}
    subprocess.run(["bash", "-euc", RECIPES[name]], cwd=grid.folder, env=env, check=True)
    folders = re.findall(r"--out (\S+)", RECIPES[name])
    assert folders
    for folder in folders:
        assert (grid.folder / folder / "preview.png").read_bytes().startswith(b"\x89PNG")
