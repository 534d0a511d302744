"""`traygrid watch` and `Grid.watch`: a job for each file that arrives, once, and only when it is complete."""

import json
import os
import shutil
import sys

import pytest
import traygrid
from api import Api, command
from lab import ROOT, wait_until
from phantom import Phantom
from test_backups import on_disk, on_sqlite, run_master, stop

AT_ONCE = ["--settle", "0s"]
ODD_NAMES = ["two words.txt", 'it\'s "so".txt', "{index}{stem}.txt", "-n.txt", "$(touch hit); *.txt", "job:1"]
IN_PYTHON = """
import json, sys, traygrid
program, options = json.loads(sys.argv[1])
then = [traygrid.Step(words) for words in options.pop("then", [])]
traygrid.connect().watch("in", program, then=then, **options).run()
"""


class Client:
    """Runs the same watch of the folder `in` on the command line or in Python."""

    def __init__(self, lab, kind):
        self.lab = lab
        self.kind = kind
        self.folder = lab.folder / "in"
        self.folder.mkdir(exist_ok=True)
        lab.env["PYTHONPATH"] = str(ROOT / "python/src")

    def words(self, argv, then=(), **options):
        options = {"settle": "0s"} | options
        if self.kind == "python":
            return [sys.executable, "-c", IN_PYTHON, json.dumps([argv, options | {"then": then}])]
        words = ["traygrid", "watch", "in"]
        for keyword, value in options.items():
            words += [
                f"--{keyword.replace('_', '-').replace('inputs', 'input')}",
                *[value] * (value is not True),
            ]
        return [*words, "--", *argv, *(word for step in then for word in ("--then", "--", *step))]

    def start(self, argv, log="watch", **options):
        return self.lab.start(log, *self.words(argv, **options))

    def once(self, argv, **options):
        program, *words = self.words(argv, once=True, **options)
        return self.lab.run(*words, program=program).stderr

    def has_said(self, text):
        wait_until(lambda: text in self.lab.log("watch"), f"the watcher to say {text!r}")

    def put(self, name, text):
        """The file appears whole."""
        (self.lab.folder / "draft").write_text(text)
        (self.folder / name).parent.mkdir(exist_ok=True)
        os.replace(self.lab.folder / "draft", self.folder / name)

    def printed(self, name, out="out"):
        folder = self.lab.folder / out / name
        wait_until((folder / "packs.csv").exists, f"the results for {name}")
        return (folder / "1/stdout").read_text()


@pytest.fixture(params=["command line", "python"])
def client(grid, request):
    return Client(grid, request.param)


def names_of_jobs(lab):
    return sorted(job["name"] for job in lab.ask("jobs"))


def test_odd_names_stay_text_and_results_within_the_folder_make_no_jobs(client):
    for name in ODD_NAMES:
        client.put(name, name)
    script = """
        for name in x; do echo ${name}; done
        cat {file} "{file}" '{file}'
        echo "$(cat {file})" > ./{stem}.o"""
    for _ in range(2):
        client.once(["sh", "-c", script], collect="{stem}.o", out="in/out")
    for name in ODD_NAMES:
        assert client.printed(name, "in/out") == "x\n" + 3 * name
        assert (
            client.folder / "out" / name / "1" / f"{name.removesuffix('.txt')}.o"
        ).read_text() == f"{name}\n"
    assert len(names_of_jobs(client.lab)) == len(ODD_NAMES)


def test_nothing_half_written_is_taken(client):
    for name in [
        "a.txt.crdownload",
        ".b.txt.Xy12Ab",
        "c.txt.part",
        "c.txt",
        "scan/1.tif",
        "scan/.2.tif.Xy12Ab",
    ]:
        client.put(name, name)
    with (client.folder / "open.txt").open("w") as paused:
        print("half", file=paused, flush=True)
        client.start(["grep", "-rh", ""], out="out")
        for reason in ["open.txt open for writing", "c.txt.part lies beside it", "it holds .2.tif.Xy12Ab"]:
            client.has_said(reason)
        assert names_of_jobs(client.lab) == []
        print("whole", file=paused)
    os.replace(client.folder / "c.txt.part", client.folder / "c.txt")
    os.replace(client.folder / "scan/.2.tif.Xy12Ab", client.folder / "scan/2.tif")
    assert client.printed("open.txt") == "half\nwhole\n"
    assert client.printed("c.txt") == "c.txt.part\n"
    assert sorted(client.printed("scan").split()) == ["scan/.2.tif.Xy12Ab", "scan/1.tif"]
    assert names_of_jobs(client.lab) == ["grep c.txt", "grep open.txt", "grep scan"]


def test_a_job_that_was_fetched_elsewhere_still_reaches_its_folder(client):
    client.put("a", "old")
    client.once(["cat"], out="out")
    client.put("a", "new")
    client.once(["cat"])
    client.lab.run("wait", 2)
    client.lab.run("fetch", 2, "--out", "elsewhere")
    client.once(["cat"], out="out", delete=True)
    assert (client.printed("a"), client.printed("a/replaced-1")) == ("new", "old")


def test_an_older_version_does_not_get_the_folder_back(client):
    for text in ["old", "new"]:
        client.put("a", text)
        client.once(["cat"], out="out")
    client.once(["cat"], out="out", delete=True)
    assert client.printed("a") == "new"
    assert not (client.lab.folder / "out/a/replaced-2").exists()


@on_sqlite
@on_disk
@pytest.mark.parametrize("kind", ["command line", "python"])
def test_a_running_watcher_makes_again_the_jobs_that_a_restore_has_lost(lab, kind):
    master = lab.start_master()
    run_master(lab, "backup", "safe")
    client = Client(lab, kind)
    client.put("a", "text")
    client.start(["cat"])
    wait_until(lambda: names_of_jobs(lab), "the job")
    stop(master)
    shutil.rmtree(lab.folder / "master")
    run_master(lab, "restore", "safe")
    lab.start_master()
    client.has_said("has forgotten")
    wait_until(lambda: names_of_jobs(lab) == ["cat a"], "the job again")


def test_only_new_contents_get_a_new_job_even_after_the_old_one_is_deleted(client):
    for name in ["renamed", "replaced", "copied", "linked"]:
        client.put(name, "old")
    client.once(["cat"], out="out", delete=True)
    assert names_of_jobs(client.lab) == []
    os.rename(client.folder / "renamed", client.folder / "new name")
    os.link(client.folder / "linked", client.folder / "twin")
    client.put("copied", "old")
    client.put("replaced", "new")
    assert "new name has had job" in client.once(["cat"], out="out", memory="1G")
    assert names_of_jobs(client.lab) == ["cat replaced", "cat twin"]
    assert (client.printed("replaced"), client.printed("replaced/replaced-1")) == ("new", "old")


def test_a_file_waits_for_its_marker_and_its_companion_and_old_files_can_be_skipped(client):
    options = {"match": "*/*.dat", "inputs": "{stem}.json", "wait_for": "{file}.done", "skip_existing": True}
    for name in ["old.dat", "old.json", "old.dat.done"]:
        client.put(f"day/{name}", name)
    client.once(["cat", "{file}", "{stem}.json"], **options)
    client.put("day/a.dat", "data")
    client.start(["cat", "{file}", "{stem}.json"], out="out", **options)
    client.has_said("a.dat.done is not there yet")
    client.put("day/a.dat.done", "")
    client.has_said("day/a.dat is refused for now")
    client.put("day/a.json", "{}")
    assert client.printed("day/a.dat") == "data{}"
    assert names_of_jobs(client.lab) == ["cat day/a.dat"]


def test_two_watchers_that_are_killed_with_the_master_make_each_step_once(lab):
    master = lab.start_master()
    lab.start_worker("w", "--cpus", 2, "--backends", "serial")
    clients = [Client(lab, "command line"), Client(lab, "python")]
    steps = {"then": [["sh", "-c", 'rev "$0/1/stdout"']], "out": "out"}
    names = [f"file {number}" for number in range(12)]
    watchers = [client.start(["cat"], **steps) for client in clients]
    for name in names[:8]:
        clients[0].put(name, f"{name}\n")
    wait_until(lambda: len(lab.ask("jobs")) > 2, "some jobs")
    for process in [master, *watchers]:
        process.kill()
        process.wait()
    for name in names[8:]:
        clients[0].put(name, f"{name}\n")
    clients[0].start(["cat"], **steps)
    lab.start_master()
    clients[1].start(["cat"], **steps)
    for name in names:
        assert clients[0].printed(f"{name}/step-2") == f"{name[::-1]}\n"
    assert names_of_jobs(lab) == sorted(f"{program} {name}" for name in names for program in ("cat", "sh"))


def test_an_app_gets_each_scan_and_the_watcher_goes_on_after_one_that_it_refuses(grid):
    client = Client(grid, "command line")
    client.put("bad.h5", "no scan")
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(client.folder / "scan {1}.h5")
    app = ["watch", "in", "--once", *AT_ONCE, "--match", "*.h5", "fbp", "--center", 31]
    measure = [
        "--then",
        "--input",
        "job:{previous}/volume.mrc",
        "--out",
        "out",
        "--",
        "wc",
        "-c",
        "volume.mrc",
    ]
    watch = grid.run(*app, *measure, status=1)
    assert "bad.h5 is refused" in watch.stderr
    assert watch.stdout == "1\tscan {1}.h5\n2\tscan {1}.h5\n"
    size = (grid.folder / "out/scan {1}.h5/step-1/volume.mrc").stat().st_size
    assert client.printed("scan {1}.h5/step-2") == f"{size} volume.mrc\n"

    with traygrid.connect(grid.invite_file("admin")) as python:
        then = traygrid.Step(["wc", "-c", "volume.mrc"], inputs="job:{previous}/volume.mrc")
        out = grid.folder / "python"
        watcher = python.watch(
            client.folder, "fbp", match="s*", center=30, then=then, out=out, once=True, settle=0
        )
        (arrival,) = [each for each in watcher if each.jobs[0].id > 2]
    assert (arrival.name, [job.app for job in arrival.jobs]) == ("scan {1}.h5", ["fbp", "command"])
    assert (arrival.results / "step-2/1/stdout").read_text() == f"{size} volume.mrc\n"


def test_each_file_gets_all_packs_of_a_table(client):
    client.put("a", "text")
    (client.lab.folder / "rows.csv").write_text("n\n1\n3\n")
    client.once(["head", "-c", "{n}"], table="rows.csv", out="out")
    assert [(client.lab.folder / f"out/a/{index}/stdout").read_text() for index in (1, 2)] == ["t", "tex"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["absent", "--", "cat"], "absent is no folder"),
        ([".", "--out", ".", "--", "cat"], "would collide"),
        ([".", "--match", "../*", "--", "cat"], "within the folder"),
        ([".", "--input", "absent", "--", "cat"], "no such file"),
        ([".", "--array", "0-3", "--", "cat"], "counts from 1"),
        ([".", "--", "cat", "{previous}"], "names no step before step 1"),
        ([".", "--", "cat", "--then"], "step 2 names no app"),
        ([".", "fbp", "--bin", "many"], "bin must be"),
        ([".", "fbp", "scan.h5"], "would never see the new file"),
        ([".", "fbp", "--follow"], "nothing to --follow"),
    ],
)
def test_a_mistake_is_refused_before_any_file_arrives(lab, words, complaint):
    assert complaint in lab.run("watch", *words, status=2).stderr


def test_watches_and_graphs_show_nothing_of_other_people(lab):
    lab.start_master()
    admin = Api.as_role(lab, "admin")
    ada, bob = (Api.as_role(lab, "user", name) for name in ("ada", "bob"))
    hashes = dict.fromkeys(["stamp", "identity", "contents"], "b" * 64)
    watched = {"watch": "a" * 64, "folder": "/in", "name": "x", "fingerprint": hashes}
    first = ada.submit(command(watched=watched))
    assert ada.submit(command(watched=watched)) == first != bob.submit(command(watched=watched))
    second = ada.submit(command(job_inputs=[f"job:{first}"]))
    foreign = admin.submit(command(after=[second]))

    def graph(api):
        return [
            (link["source"], link["job"], link["kind"])
            for link in api.get(f"jobs/{first}/graph").json["links"]
        ]

    assert graph(admin) == [(first, second, "input"), (second, foreign, "after")]
    assert graph(ada) == [(first, second, "input")]
    assert [bob.get(f"jobs/{first}/{part}").status for part in ("graph", "watch")] == [404, 404]
    lab.run("delete", first)
    (remembered,) = ada.get(f"watches/{'a' * 64}/jobs").json["items"]
    assert (remembered["job"], remembered["name"], remembered["state"]) == (first, None, None)
    assert ada.get(f"jobs/{second}/graph").json["links"] == []
