"""What requirements and conda's files become, as people save them. Nothing is resolved here."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest
import tomllib

from traygrid import BadInput
from traygrid._environments import from_files, installed_from_index
from traygrid._environments.conda_file import add_conda_file
from traygrid._environments.likeness import recipes_like
from traygrid._environments.recipe import TOOLS, Recipe
from traygrid._environments.requirements_file import add_requirements


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))


def of_pip(text, encoding="utf-8"):
    save("requirements.txt", text, encoding)
    add_requirements(recipe := Recipe("linux"), "requirements.txt")
    return recipe


def of_conda(text, name="environment.yml", encoding="utf-8", system="linux"):
    save(name, text, encoding)
    add_conda_file(recipe := Recipe(system), Path(name))
    return recipe


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_untidy_file_gives_the_recipe_of_a_clean_one(encoding, ending):
    pip = ["# Für Jürgen", "", "  numpy==2.1.3  # pinned", "scipy\\", ">=1.11"]
    assert of_pip(ending.join(pip), encoding) == of_pip("numpy==2.1.3\nscipy>=1.11\n")
    conda = [
        "# Für Jürgen",
        "name: a",
        "dependencies:",
        "- numpy=2.10 # pinned",
        "-",
        "",
        "prefix: C:\\envs\\a",
    ]
    assert of_conda(ending.join(conda), encoding=encoding) == of_conda("dependencies: [numpy=2.10]")


def test_includes_and_constraints_are_found_beside_the_file_that_names_them():
    save("more/base.txt", "-c pins.txt\nscipy\n")
    save("more/pins.txt", "numpy<2\n")
    recipe = of_pip("-r more/base.txt\npandas\n")
    assert (recipe.requirements, recipe.constraints) == (["scipy", "pandas"], ["numpy<2"])


def test_what_pip_freeze_lists_of_its_own_machine_is_left_out():
    frozen = "traygrid==0.1.0\ntraygrid @ file:///gone.whl\npkg_resources==0.0.0\ntraygrid-tools==1\n"
    assert of_pip(frozen).requirements == ["traygrid-tools==1"]


def test_hashes_markers_and_indexes_are_kept(monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    text = "-i https://${TOKEN}@lab.example/simple --pre\nsix==1.16.0 \\\n  --hash=sha256:00\n"
    assert of_pip(text + 'pywin32; sys_platform == "win32"').requirements == [
        "--index-url https://abc@lab.example/simple",
        "--pre",
        "six==1.16.0 --hash=sha256:00",
        'pywin32; sys_platform == "win32"',
    ]


def test_a_local_project_is_made_again_when_its_sources_change_but_not_for_results():
    save("model.py", "a = 1")
    save("requirements.txt", "-e .[plots]")
    add_requirements(first := Recipe("linux"), "requirements.txt")
    assert first.requirements == [f"{Path.cwd().as_uri()}[plots]"]
    for name in "fits/packs.csv", "fits/1/stdout", "build/lib/model.py", ".git/HEAD":
        save(name, "")
    add_requirements(second := Recipe("linux"), "requirements.txt")
    save("model.py", "a = 22")
    add_requirements(third := Recipe("linux"), "requirements.txt")
    assert first == second != third


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("six\nnumpy=2.1", "line 2: 'numpy=2.1' is no requirement: pip writes a version after =="),
        ("numpy scipy", "a line names one package"),
        ("-r requirements.txt", "includes itself"),
        ("-r absent.txt", "line 1: cannot read absent.txt"),
        ("--frobnicate", "no option of a requirements file"),
        ("six @ file:///croot/six_1644875935023/work", "pip list --format=freeze"),
        ("six=1.16.0=pyh6c4a22f_0", "give the file as conda"),
        ("name: analysis\ndependencies:\n- six", "give the file as conda"),
    ],
)
def test_a_faulty_requirement_is_named_with_the_way_out(text, message):
    with pytest.raises(BadInput, match=message):
        of_pip(text)


def test_an_environment_has_channels_selectors_and_a_pip_section():
    save("envs/more.txt", "cowsay")
    text = """
channels: [conda-forge]
dependencies:
  - python=3.10
  - pywin32  # [win]
  - pip:
      - -r more.txt
      - six==1.16.0
"""
    recipe = of_conda(text, "envs/a.yaml")
    assert (recipe.channels, recipe.conda, recipe.is_export) == (["conda-forge"], ["python=3.10"], False)
    assert recipe.requirements == ["cowsay", "six==1.16.0"]
    assert of_conda(text, "envs/a.yaml", system="windows").conda == ["python=3.10", "pywin32"]


@pytest.mark.parametrize(
    ("dependencies", "is_export"),
    [
        ("jq=1.8.2=h280c20c_1, zlib=1.3.2=h25fd6f3_3", True),
        ("jq=1.8.2, zlib=1.3.2", True),
        ("jq=1.8, python=3.12, numpy", False),
    ],
)
def test_an_export_is_told_from_a_list_of_wishes(dependencies, is_export):
    assert of_conda(f"dependencies: [{dependencies}]\nprefix: /home/a/envs/b").is_export == is_export


def test_both_of_the_lists_that_conda_prints_are_read():
    channel = "https://conda.anaconda.org/conda-forge"
    explicit = f"""# platform: linux-64
@EXPLICIT
{channel}/linux-64/ld_impl_linux-64-2.40-hf3520f5_7.conda#b80f2f396ca2c28b8c14c437a4ed1e74
{channel}/noarch/six-1.16.0-pyh6c4a22f_0.tar.bz2
"""
    exported = "# platform: linux-64\nld_impl_linux-64=2.40=hf3520f5_7\nsix=1.16.0=pyh6c4a22f_0\n"
    recipe = of_conda(exported, "list.txt")
    assert (recipe.conda, recipe.is_export) == (exported.split()[3:], True)
    assert of_conda(explicit, "list.txt") == replace(recipe, channels=[channel])
    assert of_conda(exported + "cowsay=6.1=pypi_0", "list.txt").requirements == ["cowsay==6.1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dependencies:\n\t- numpy", "line 2 is not valid YAML"),
        ("name: a\nchannels: [conda-forge]", "it needs a list under `dependencies:`"),
        ("", "it needs a list under `dependencies:`"),
        ("dependencies:\n- numpy: 2", "neither like `- numpy=2.1`"),
        ("dependencies:\n- pip: six", "pip must be a list"),
    ],
)
def test_a_faulty_environment_is_named_with_the_way_out(text, message):
    with pytest.raises(BadInput, match=message):
        of_conda(text)


@pytest.mark.parametrize(
    ("requirements", "conda", "system", "message"),
    [
        ("numpy", None, "linux", "packages go in a list"),
        ("pyproject.toml", None, "linux", "with the project's folder as a line"),
        ({"numpy": "2"}, None, "linux", "a list such as"),
        (None, ["numpy"], "linux", "path of an environment.yml"),
        (["numpy"], None, "any", "must be linux or windows"),
    ],
)
def test_arguments_of_the_wrong_kind_are_refused(requirements, conda, system, message):
    with pytest.raises(BadInput, match=message):
        from_files(requirements, conda, system, None)


def test_a_module_is_traced_to_its_distribution_unless_it_is_the_users_own(monkeypatch):
    save("own_model.py", "")
    monkeypatch.syspath_prepend(Path.cwd())
    modules = ["yaml", "numpy.linalg", "json", "sys", "own_model", "traygrid"]
    assert list(map(installed_from_index, modules)) == [["pyyaml"], ["numpy"], [], [], None, None]


def test_a_function_gets_the_installed_versions_of_its_packages_and_of_theirs():
    (recipe,) = recipes_like(["Pandas"], "windows")
    assert recipe.requirements == [f"pandas=={version('pandas')}"]
    assert f"numpy=={version('numpy')}" in recipe.constraints
    with pytest.raises(BadInput, match="absent is not installed here"):
        recipes_like(["absent"], "linux")


def test_the_tools_that_the_command_fetches_are_the_dependencies_of_the_package():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert set(TOOLS.values()) <= set(project["dependencies"])
