"""Mending a job on the page, and running it again."""

import re

from api import Api
from phantom import Phantom
from playwright.sync_api import expect


def edit(visitor, job):
    visitor.open(f"jobs/{job}")
    visitor.page.get_by_role("link", name="Edit and run again").click()
    expect(visitor.button("Submit the job")).to_be_visible()


def asked_of(lab, job):
    """Less the paths on the submitter's machine, which a browser cannot read."""
    return Api.as_role(lab, "admin").get(f"jobs/{job}/submission").json | {"origin": []}


def test_a_mended_script_runs_for_the_failed_rows_alone(grid, visitor):
    script = grid.folder / "src/fit.sh"
    for name, text in {
        "src/fit.sh": "case $1 in a) echo old;; d) ! echo out of paper;; *) ! echo no luck in $2;; esac",
        "sets.csv": "set\na\nb\nc\nd\n",
        **{f"data/{name}.txt": f"data of {name}\n" for name in "abcd"},
    }.items():
        (grid.folder / name).parent.mkdir(exist_ok=True)
        (grid.folder / name).write_text(text)
    inputs = ("--table", "sets.csv", "--input", "src", "--input", "data/{set}.txt", "--retries", 0)
    old = grid.submit(*inputs, "--", "sh", "-c", "sh src/fit.sh {set} {index} >&2")
    visitor.log_in()
    visitor.open(f"jobs/{old}")
    expect(visitor.card("Failures").locator("summary")).to_have_text(
        [re.compile("2 packs.*no luck in"), re.compile("1 pack.*out of paper")]
    )
    expect(visitor.field("The command")).to_have_text("sh -c 'sh src/fit.sh {set} {index} >&2'")
    expect(visitor.card("What it runs")).to_contain_text(
        re.compile("Retries0.*src/fit.sh.*data/d.txt", re.DOTALL)
    )
    visitor.sees_state("failed")

    edit(visitor, old)
    script.write_text("cat data/*\n")
    visitor.choose("Choose files", script)
    visitor.button("Replace it").click()
    expect(visitor.card("Files")).to_contain_text(re.compile("src/.*replaced.*data/.*kept"))
    visitor.field("Run only the 3 packs that failed").check()
    new = visitor.submit()
    visitor.sees_state("done")
    printed = [Api.as_role(grid, "admin").get(f"jobs/{new}/packs/{index}/stderr").body for index in (1, 2, 4)]
    assert printed == [b"old\n", b"data of b\n", b"data of d\n"]


def test_an_untouched_form_asks_for_the_same_job(lab, visitor):
    lab.start_master()
    for name in ("run.sh", "1/scan", "2/scan"):
        (lab.folder / name).parent.mkdir(exist_ok=True)
        (lab.folder / name).write_text(name)
    Phantom(columns=32, rows=2, views=45, center=16).save_scan(lab.folder / "scan.h5")
    first = lab.submit("fbp", "scan.h5", "--filter", "hann", "--center", 15.5, "--backend", "serial")
    options = f"""--name mine --array 1-2 --after {first} --memory 1500M --timeout 90.5s --max-failures 0
        --no-duplicates --network --os any --needs big --cpus 2
        --input run.sh --input {lab.folder}/{{index}}/scan --input job:{first}/volume.mrc"""
    words = ("echo", "it's", "", "a\r\nb", "$HOME")
    second = lab.submit(*options.split(), "--env", "TEXT= two\nlines ", "--collect", "a b*", "--", *words)
    visitor.log_in()
    for old in (first, second):
        edit(visitor, old)
        assert asked_of(lab, visitor.submit()) == asked_of(lab, old)

    edit(visitor, second)
    visitor.field("Numbers").fill("1-3")
    visitor.button("Submit the job").click()
    expect(visitor.card("The command")).to_contain_text("Pack 3 is new")

    edit(visitor, first)
    visitor.card("Files").get_by_role("button", name="Remove").click()
    visitor.choose("Choose files", (lab.folder / "scan.h5").rename(lab.folder / "other.h5"))
    expect(visitor.field("Scan (required)")).to_have_value("other.h5")
    expect(visitor.field("Filter")).to_have_value("hann")
    asked = asked_of(lab, visitor.submit())
    assert (asked["name"], [file["name"] for file in asked["inputs"]]) == ("fbp other.h5", ["other.h5"])


def test_a_job_of_functions_cannot_be_edited(lab, visitor):
    lab.start_master()
    job = (
        Api.as_role(lab, "admin")
        .post("jobs", {"app": "python_function", "params": {"argv": ["python"]}})
        .json["id"]
    )
    visitor.log_in()
    visitor.open(f"jobs/{job}")
    expect(visitor.card("What it runs")).to_contain_text("Calls of Python functions")
    expect(visitor.page.get_by_text("Edit and run again")).to_have_count(0)
    visitor.open(f"jobs/{job}/again")
    expect(visitor.page.locator("main")).to_contain_text("again from Python")
