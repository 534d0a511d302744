"""Jobs that take the results of other jobs as their inputs."""

import json
import os

import mrcfile
import numpy as np
import traygrid
from api import Api
from gate import Gate
from lab import wait_until
from stored import count_rows

MAKE_PART = ["--collect", "part.txt", "--", "sh", "-c", "seq {index}000 > part.txt"]


def printed(lab, folder):
    return {path.parent.name: path.read_text().strip() for path in (lab.folder / folder).glob("*/stdout")}


def held(lab, index):
    """A source whose pack `index` waits for the file `go`."""
    script = f'[ {{index}} != {index} ] || until [ -e "$0" ]; do sleep 0.02; done; echo made {{index}}'
    return lab.submit("--array", "1-4", "--no-duplicates", "--", "sh", "-c", script, lab.folder / "go")


def test_three_commands_are_chained_before_any_worker_is_there(lab):
    lab.start_master()
    a = lab.submit("--array", "1-5", *MAKE_PART)
    b = lab.submit("--array", "1-5", "--input", f"job:{a}/{{index}}/part.txt", "--", "wc", "-l", "part.txt")
    c = lab.submit(
        "--input", f"job:{b}", "--", "sh", "-c", f"cat job-{b}/*/stdout; wc -l < job-{b}/packs.csv"
    )
    assert f"wait for those of job {a}" in lab.run("why", b).stdout
    lab.start_worker("w", "--cpus", 2, "--backends", "serial")
    lab.run("wait", c, "--out", "total")
    assert printed(lab, "total")["1"].splitlines() == [f"{n}000 part.txt" for n in range(1, 6)] + ["6"]


def test_a_pack_waits_only_for_its_own_and_that_survives_a_killed_master(lab):
    master = lab.start_master()
    lab.start_worker("w", "--cpus", 2, "--backends", "serial")
    a = held(lab, 1)
    b = lab.submit("--array", "1-4", "--input", f"job:{a}/{{index}}", "--", "cat", "{index}/stdout")
    wait_until(lambda: lab.ask("show", b)["packs"]["done"] == 3, "the packs that need not wait")
    master.kill()
    master.wait()
    lab.start_master()
    assert lab.ask("show", b)["state"] == "waiting"
    (lab.folder / "go").touch()
    lab.run("wait", b, "--out", "b")
    assert printed(lab, "b") == {str(n): f"made {n}" for n in range(1, 5)}


def test_a_failed_pack_costs_only_its_own_successor_until_both_are_retried(grid):
    script = '[ {index} != 2 ] || [ -e "$0" ] || exit 1; echo {index}'
    a = grid.submit("--array", "1-4", "--retries", 0, "--", "sh", "-c", script, grid.folder / "mended")
    b = grid.submit("--array", "1-4", "--input", f"job:{a}/{{index}}/stdout", "--", "cat", "stdout")
    whole = grid.submit("--input", f"job:{a}", "--", "true")
    for job in (b, whole):
        assert f"job {a}, which did not succeed" in grid.run("wait", job, status=1).stderr
    assert grid.ask("show", b)["packs"]["done"] == 3
    assert "retry that first" in grid.run("retry", whole, status=None).stderr

    (grid.folder / "mended").touch()
    for job in (a, b, whole):
        grid.run("retry", job)
    grid.run("wait", whole)
    grid.run("wait", b, "--out", "b")
    assert printed(grid, "b") == {str(n): str(n) for n in range(1, 5)}


def test_a_deleted_source_stays_until_it_has_been_taken(grid):
    a = grid.submit("--array", "2-3", *MAKE_PART)
    gate = Gate(grid)
    first = grid.submit(*gate.command)
    waiting = ["--after", first, "--after", a, "--array", "2-3"]
    inputs = ["--input", f"job:{a}/{{index}}/part.txt", "--input", f"job:{a}/3/"]
    b = grid.submit(*waiting, *inputs, "--", "sh", "-c", "cat part.txt 3/part.txt | wc -l")
    grid.run("wait", a, "--out", "a", "--delete")
    grid.run("delete", grid.submit("--needs", "nothing", "--", "true"))
    wait_until(lambda: count_rows(grid, "jobs") == 3, "the other deleted job to go")
    gate.open()
    grid.run("wait", b, "--out", "b")
    assert printed(grid, "b") == {"2": "5000", "3": "6000"}
    wait_until(lambda: count_rows(grid, "jobs") == 2, "the source to go")
    grid.run("delete", b)
    grid.run("delete", first)
    wait_until(lambda: grid.ask("storage")["used_bytes"] == 0, "the room to come back")


def test_what_cannot_be_had_is_named(grid):
    a = grid.submit("--array", "1-2", *MAKE_PART)
    grid.run("wait", a)

    def refusal(*words, status=2):
        return grid.run("submit", *words, "--", "true", status=status).stderr

    assert "1/part.txt" in refusal("--input", f"job:{a}/1/parts.txt")
    assert f"job:{a}/1/stdout" in refusal("--input", f"job:{a}/part.txt")
    assert "has no pack 3" in refusal("--array", "1-3", "--input", f"job:{a}/{{index}}/stdout")
    assert "both arrive as 'stdout'" in refusal(
        "--input", f"job:{a}/1/stdout", "--input", f"job:{a}/2/stdout"
    )
    assert "without '..'" in refusal("--input", f"job:{a}/../x")
    assert "no job 99" in refusal("--input", "job:99", status=None)
    assert (
        "no other jobs"
        in grid.run("run", "--local", "--input", f"job:{a}", "--out", "x", "--", "true", status=2).stderr
    )
    stolen = {"app": "command", "params": {"argv": ["true"]}, "job_inputs": [f"job:{a}"]}
    assert Api.as_role(grid, "user").post("jobs", stolen).status == 404

    (grid.folder / "t.csv").write_text("file\npart.txt\nabsent\n")
    by_row = ["--table", "t.csv", "--input", f"job:{a}/2/{{file}}", "--out", "rows"]
    assert f"no job:{a}/2/absent" in grid.run("run", *by_row, "--", "ls", status=1).stderr
    assert printed(grid, "rows")["1"] == "part.txt"
    late = grid.submit("--input", f"job:{held(grid, 1)}/1/absent", "--", "true")
    (grid.folder / "go").touch()
    assert "1/absent" in grid.run("wait", late, status=1).stderr


def test_apps_and_a_command_run_from_immediate_submissions_through_a_killed_master(lab):
    master = lab.start_master()
    lab.start_worker("w", "--cpus", 2, "--backends", "openmp")
    made = lab.submit("simulate", "--box", 32, "--particles", 200, "--snr", 1)
    start = ["--reference", f"job:{made}/true_map.mrc", "--iterations", 3]
    refined = lab.submit("refine", f"job:{made}/particles.star", *start)
    again = lab.submit("reconstruct", f"job:{refined}/refined.star")
    shown = lab.submit("--input", f"job:{refined}/job.json", "--", "cat", "job.json")
    wait_until(lambda: lab.ask("show", refined)["packs"]["done"] > 0, "the refinement to begin")
    master.kill()
    master.wait()
    lab.start_master()

    lab.run("wait", shown, "--out", "shown")
    assert json.loads(printed(lab, "shown")["1"])["resolution_angstroms"] > 0
    lab.run("fetch", made, "--out", "made")
    lab.run("wait", again, "--out", "again")
    maps = [mrcfile.read(lab.folder / name).ravel() for name in ("made/true_map.mrc", "again/map.mrc")]
    assert np.corrcoef(*maps)[0, 1] > 0.8

    lab.run("run", "refine", "made/particles.star", *start, "--out", "mixed")
    lab.run("run", "reconstruct", f"job:{shown + 1}/refined.star", "--out", "from-mixed")


def test_python_and_the_page_take_results_too(grid, visitor):
    client = traygrid.connect(grid.invite_file("admin"))
    sources = [client.submit(["head", "-c", size, "/dev/urandom"]) for size in ("9000", "7")]
    (grid.folder / "own").write_bytes(os.urandom(5))
    inputs = [f"job:{sources[0].id}/{{index}}/stdout", grid.folder / "own"]
    job = client.submit(["sh", "-c", "cat stdout own | wc -c"], inputs=inputs, after=sources)
    grid.run("wait", job.id, "--out", "python")
    assert printed(grid, "python") == {"1": "9005"}

    visitor.log_in(grid.invite_file("admin").read_text().strip())
    visitor.open("submit")
    visitor.field("Command (required)").fill("wc -c stdout")
    visitor.field("Results of other jobs").fill(f"job:{sources[1].id}/1/stdout")
    grid.run("wait", visitor.submit(), "--out", "page")
    assert printed(grid, "page") == {"1": "7 stdout"}
