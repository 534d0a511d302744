"""Mending a job and running it again, and choosing several jobs at once."""

import json
import shutil
from pathlib import Path

import pytest
import traygrid
from api import Api, ScriptedWorker, command, inline
from test_plugins import ONE_SLOT, PATIENT, build_unruly, publish, start_grid_with_key
from test_python import connect, within_the_lab, write  # noqa: F401

FAILS_IF_EVEN = 'if [ $(($1 % 2)) = 0 ]; then echo "no model for row $1" >&2; exit 1; fi; echo old "$@"'
MENDED = 'echo new "$@"'


class CommandLine:
    def __init__(self, lab):
        self.lab = lab

    def submit(self, argv, **options):
        return self.lab.submit(*self.words(options), "--", *argv)

    def rerun(self, job, argv=(), failed=False, **options):
        words = [*self.words(options), *(["--failed"] if failed else []), *(["--", *argv] if argv else [])]
        done = self.lab.run("rerun", job, *words, status=None)
        if done.returncode == 2:
            raise traygrid.BadInput(done.stderr)
        return int(done.stdout)

    @staticmethod
    def words(options):
        for name, given in options.items():
            values = [f"{k}={v}" for k, v in given.items()] if isinstance(given, dict) else given
            for value in values if isinstance(values, list) else [values]:
                yield from ("--input" if name == "inputs" else f"--{name}", value)


class Python:
    def __init__(self, lab):
        self.grid = connect(lab)

    def submit(self, argv, **options):
        return self.grid.submit(argv, **options).id

    def rerun(self, job, argv=None, **options):
        return self.grid.job(job).rerun(argv, **options).id


@pytest.fixture(params=[CommandLine, Python])
def user(request, grid):
    return request.param(grid)


def printed(lab, job):
    return {pack.index: pack.stdout.strip() for pack in connect(lab).job(job).wait(check=False).packs()}


def test_failed_packs_run_with_the_mended_script_and_the_new_job_stays_whole_alone(lab):
    master = lab.start_master()
    worker = lab.start_worker("w", "--cpus", 2, "--backends", "serial")
    write("sim.sh", FAILS_IF_EVEN + "; seq 9000 > big.txt")
    options = ["--array", "3-9,11", "--input", "sim.sh", "--retries", 0, "--collect-optional", "big.txt"]
    old = lab.submit(*options, "--", "sh", "sim.sh", "{index}")
    assert "3 packs (4, 6, 8)" in lab.run("wait", old, status=1).stderr
    worker.terminate()
    worker.wait()

    write("sim.sh", MENDED)
    new = int(lab.run("rerun", old, "--failed").stdout)
    assert lab.ask("show", new)["packs"].items() >= {"total": 8, "done": 5, "waiting": 3}.items()
    lab.run("delete", old)
    master.kill()
    master.wait()
    lab.start_master()
    lab.start_worker("w", "--cpus", 2, "--backends", "serial")
    lab.run("wait", new, "--out", "out")
    assert printed(lab, new) == {n: f"{'old' if n % 2 else 'new'} {n}" for n in (*range(3, 10), 11)}
    assert Path("out/11/big.txt").read_text().split() == [str(n) for n in range(1, 9001)]
    assert "no failed packs" in lab.run("rerun", new, "--failed", status=2).stderr


@pytest.mark.parametrize(("first", "second"), [(CommandLine, Python), (Python, CommandLine)])
def test_either_client_reads_anew_what_the_other_has_sent_from_another_folder(grid, first, second):
    write("rows.csv", "n,name\n1,a\n2,b\n")
    write("sim.sh", FAILS_IF_EVEN)
    write("data/a", "A")
    write("data/b", "B")
    write("tools/bin/tool", "#!/bin/sh\necho old")
    Path("tools/bin/tool").chmod(0o755)
    argv = ["sh", "-c", "sh sim.sh {n} $(cat data/{name}) $(tool)"]
    options = {"table": "rows.csv", "inputs": ["sim.sh", "data/{name}"], "software": "tools", "retries": 0}
    old = first(grid).submit(argv, **options)
    assert printed(grid, old) == {1: "old 1 A old", 2: ""}

    write("sim.sh", MENDED)
    write("data/b", "mended")
    write("tools/bin/tool", "#!/bin/sh\necho new")
    write("elsewhere/sim.sh", "echo wrong")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("elsewhere")
        patch.setattr(grid, "folder", Path.cwd())
        patch.setattr(grid, "invite_file", lambda _: grid.env["TRAYGRID_INVITE"])
        new = second(grid).rerun(old, failed=True)
    assert printed(grid, new) == {1: "old 1 A old", 2: "new 2 mended new"}
    assert printed(grid, first(grid).rerun(new)) == {1: "new 1 A new", 2: "new 2 mended new"}


def test_given_options_override_and_the_others_stay(grid, user):
    write("a.txt", "a")
    write("other/b.txt", "b")
    argv = ["sh", "-c", "echo $X $Y $(cat *.txt)"]
    old = user.submit(argv, array="1-2", env={"X": 1, "Y": 2}, inputs="a.txt", timeout="90s", collect="a.txt")
    more = {"env": {"Y": 3}, "inputs": str(Path("other/b.txt").resolve()), "memory": "100M", "array": "5"}
    new = user.rerun(old, collect="b.txt", **more)
    assert printed(grid, new) == {5: "1 3 ab"}
    shown = grid.run("show", new).stdout
    for part in (
        "'echo $X $Y $(cat *.txt)'",
        "--collect b.txt --env X=1 --env Y=3 --memory 100M",
        "--timeout 90s",
    ):
        assert part in shown
    assert "--input a.txt" in shown
    assert "--collect a.txt" not in shown

    other = user.rerun(new, ["cat", "b.txt"])
    assert (printed(grid, other), grid.ask("show", other)["name"]) == ({5: "b"}, "cat b.txt")
    Path("a.txt").unlink()
    with pytest.raises(traygrid.BadInput, match="a.txt .* no longer is"):
        user.rerun(old)


def test_a_row_that_has_changed_is_not_inherited(grid, user):
    write("rows.csv", "n\n1\n2\n3\n")
    old = user.submit(["sh", "-c", FAILS_IF_EVEN, "sh", "{n}"], table="rows.csv", retries=0)
    printed(grid, old)
    write("rows.csv", "n\n1\n5\n7\n9\n")
    new = user.rerun(old, ["echo", "new", "{n}"], failed=True, table="rows.csv")
    assert printed(grid, new) == {1: "old 1", 2: "new 5", 3: "new 7", 4: "new 9"}


def test_paths_that_this_account_never_sent_are_not_read(grid, user):
    write("private.txt", "private")
    job = command("sh", "-c", "cat *.txt", array="1-2")
    job["inputs"] = [{"name": "private.txt", "parts": [inline("sent " * 9)]}]
    job["pack_inputs"] = {n: [{"name": "q.txt", "parts": [inline(n)]}] for n in "12"}
    job["origin"] = [{"option": "input", "path": "private.txt", "folder": str(grid.folder)}]
    old = Api.as_role(grid, "admin").submit(job)
    assert printed(grid, user.rerun(old)) == {n: "sent " * 9 + str(n) for n in (1, 2)}
    assert printed(grid, user.rerun(old, inputs="private.txt", array="2")) == {2: "private2"}


def test_results_of_other_jobs_are_taken_again(grid, user):
    source = user.submit(["echo", "made {index}"], array="1-3")
    inputs = [f"job:{source}/{{index}}/stdout", f"job:{source}/packs.csv"]
    old = user.submit(["grep", "[13]", "stdout"], array="1-3", inputs=inputs, retries=0)
    printed(grid, old)
    new = user.rerun(old, ["sh", "-c", "echo *"], failed=True)
    assert printed(grid, new) == {1: "made 1", 2: "packs.csv stdout", 3: "made 3"}


def test_an_app_reads_its_files_anew(grid, user):
    client = connect(grid)
    for count in (20, 30):
        client.submit_app("simulate", particles=count, box=16).wait().fetch(f"made-{count}")
    shutil.copytree("made-20", "project")
    old = client.submit_app("reconstruct", "project/particles.star", symmetry="C2").wait()
    shutil.copytree("made-30", "project", dirs_exist_ok=True)
    new = client.job(user.rerun(old.id, priority=-1)).wait().status()
    assert (new.figures["particles"], new.priority) == (30, -1)
    assert "--symmetry C2" in grid.run("show", new.id).stdout
    with pytest.raises(traygrid.BadInput, match="rerun all of job"):
        user.rerun(old.id, failed=True)


def test_a_plugin_is_rerun_in_its_newest_version(lab):
    start_grid_with_key(lab)
    lab.start_worker("w", *ONE_SLOT)
    publish(lab, build_unruly(lab))
    old = lab.submit("unruly", *PATIENT)
    publish(lab, build_unruly(lab, VERSION=2))
    for user in (CommandLine(lab), Python(lab)):
        lab.run("wait", user.rerun(old), "--out", "out")
        assert json.loads(Path("out/job.json").read_text())["versions"]["unruly"] == 2


def test_the_api_reruns_with_changes_and_only_what_the_caller_sees(grid):
    ada, bob = Api.as_role(grid, "user"), Api.as_role(grid, "user", "bob")
    script = ada.post("files?name=sim.sh", (FAILS_IF_EVEN + " #" * 5000).encode()).json
    old = ada.run(command("sh", "sim.sh", "{index}", array="1-3", inputs=[script], retries=0))
    assert ada.get(f"jobs/{old}/submission").json["inputs"][0]["parts"] == script["parts"]
    changes = {"params": {"argv": ["sh", "sim.sh", "7"]}}
    new = ada.post(f"jobs/{old}/rerun?failed=true", changes).json["id"]
    assert printed(grid, new) == {1: "old 1", 2: "old 7", 3: "old 3"}
    assert ada.post(f"jobs/{old}/rerun", {"retrys": 1}).status == 400
    assert [bob.get(f"jobs/{old}/{route}").status for route in ("submission", "table")] == [404, 404]
    assert bob.post(f"jobs/{old}/rerun").status == 404
    assert bob.post("jobs", command(array="1-3", inherits=old)).status == 404
    late = ada.run(command(array="90000000"))
    assert "job of their own" in ada.post("jobs", command(array="1-90000000", inherits=late)).json["detail"]
    waiting = ada.submit(command(needs={"tags": ["absent"]}))
    assert "cancel it first" in ada.post(f"jobs/{waiting}/rerun?failed=true").json["detail"]


def test_failures_are_grouped_by_what_they_printed_last(grid):
    script = r"""echo starting >&2; case {index} in
      [1-3]) printf '\033[31mno model for alpha=-0.{index}\033[0m\n\n' >&2;;
      *) echo 'out of range' >&2;;
    esac; exit 1"""
    job = connect(grid).submit(["sh", "-c", script], array="1-5", retries=0)
    with pytest.raises(traygrid.JobFailed, match="2 packs: .*: out of range"):
        job.wait()
    common, rare = job.failures()
    assert (sorted(common.indices), common.last_line[:-1]) == ([1, 2, 3], "no model for alpha=-0.")
    assert (rare.count, rare.last_line, rare.exit_code) == (2, "out of range", 1)
    assert [cause["count"] for cause in grid.ask("show", job.id)["failures"]] == [3, 2]
    assert "2 packs (4, 5)" in grid.run("show", job.id).stdout


def test_a_browsers_job_goes_to_the_only_system_of_the_grid(grid):
    api = Api.as_role(grid, "admin")

    def system_for(agent):
        job = api.post("jobs", command(), headers={"User-Agent": agent}).json["id"]
        return api.get(f"jobs/{job}/submission").json["needs"]["os"]

    browser = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"
    assert (system_for(browser), system_for("traygrid (Windows)")) == ("linux", "windows")
    ScriptedWorker(grid, "desktop", system="windows")
    assert system_for(browser) == "windows"


def test_jobs_are_chosen_by_several_ids_or_by_state_name_and_user(lab):
    lab.start_master()
    a, b, c = (lab.submit("--name", name, "--", "true") for name in ("sweep-1", "sweep-2", "other [1]"))
    adas = Api.as_role(lab, "user").submit(command(name="sweep-3"))

    def listed(*words):
        return sorted(job["id"] for job in lab.ask("jobs", *words))

    assert listed(a, c) == [a, c]
    assert listed("--name", "sweep-*") == [a, b, adas]
    assert listed("--name", "other [1]") == [c]
    assert [job.id for job in connect(lab).jobs(name="sweep-?", user="ada")] == [adas]
    assert "--state" in lab.run("delete", status=2).stderr
    lab.run("cancel", a, 999, status=2)
    assert listed("--state", "cancelled") == []
    assert "1 job of other users" in lab.run("cancel", "--name", "sweep-*").stderr
    assert listed("--state", "cancelled,failed") == [a, b]

    lab.start_worker("w", "--cpus", 1, "--backends", "serial")
    ended = json.loads(lab.run("wait", a, c, adas, "--out", "all", "--json", status=1).stdout)
    assert [job["state"] for job in ended] == ["cancelled", "done", "done"]
    assert Path(f"all/job-{adas}/1/stdout").exists()
    for option in ("--name", "--user"):
        assert "must not be empty" in lab.run("delete", "--state", "done", option, "", status=2).stderr
    lab.run("delete", "--state", "done", "--user", "ada")
    lab.run("delete", a, b)
    assert listed() == [c]
