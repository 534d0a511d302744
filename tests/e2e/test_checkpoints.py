"""Packs that go on from where an earlier attempt was."""

import subprocess

import pytest
from api import ScriptedWorker
from lab import BIN, wait_until
from owner import Desk
from stored import stored_blobs

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
OFTEN = ["--checkpoint-every", "0.2s"]

# Like a simulation, it keeps its log open, saves now and then and at SIGTERM, and resumes from both.
# It takes each step that the test allows, and notes it in the journal.
SIMULATION = """
import os, signal, sys, time
journal, allowed, last = sys.argv[1], sys.argv[2], int(sys.argv[3])
stopping = []
signal.signal(signal.SIGTERM, lambda *_: stopping.append(1))
step = int(open("state").read().split()[0]) if os.path.exists("state") else 0
log = open("log", "r+" if step else "w")
log.truncate(4 * step)
log.seek(4 * step)

def save():
    log.flush()
    with open("state", "w") as state:
        state.write(f"{step} " * 3000)

while step < last and not stopping:
    if step >= int(open(allowed).read() or 0):
        time.sleep(0.01)
        continue
    step += 1
    log.write(f"{step:3}\\n")
    time.sleep(0.02)
    if step % 10 == 0:
        save()
    print(step, file=open(journal, "a"), flush=True)
time.sleep(0.1)
save()
"""


class Simulation:
    def __init__(self, lab, *options):
        self.lab = lab
        self.journal = lab.folder / "journal"
        self.journal.touch()
        (lab.folder / "simulation.py").write_text(SIMULATION)
        self.allow(0)
        files = [
            "--input",
            "simulation.py",
            "--checkpoint",
            "state",
            "--checkpoint",
            "log",
            "--collect",
            "log",
        ]
        command = f"python3 simulation.py {self.journal} {lab.folder}/allowed 60; echo ended"
        self.job = lab.submit("--retries", 0, *files, *options, "--", "sh", "-c", command)

    def allow(self, step):
        (self.lab.folder / "allowed").write_text(str(step))

    def steps(self):
        return [int(word) for word in self.journal.read_text().split()]

    def run_to(self, step):
        self.allow(step)
        wait_until(lambda: step in self.steps(), f"step {step}")

    def finish(self):
        self.allow(60)
        self.lab.run("wait", self.job, "--out", "r")
        assert (self.lab.folder / "r/1/log").read_text().split() == [str(n) for n in range(1, 61)]


def saved_blobs(lab):
    return [path.read_bytes() for path in stored_blobs(lab).values()]


def await_saved(lab, beginning):
    """Until that is the only blob left, so that it has replaced all before it."""

    def holds():
        try:
            return [blob.startswith(beginning) for blob in saved_blobs(lab) if b"import" not in blob] == [
                True
            ]
        except FileNotFoundError:
            return False

    wait_until(holds, f"the checkpoint {beginning}")


def holder_of(lab, job):
    return lab.ask("packs", job)[0]["worker"]


def test_a_run_that_is_taken_away_three_times_repeats_no_step(lab):
    lab.start_master()
    workers = {name: lab.start_worker(name, *ONE_SLOT) for name in ("w1", "w2")}
    run = Simulation(lab)
    for step in (7, 23):
        run.run_to(step)
        holder = holder_of(lab, run.job)
        lab.run("worker", "disable", holder)
        wait_until(lambda: holder_of(lab, run.job) != holder, "the other worker")  # noqa: B023
        lab.run("worker", "enable", holder)
    run.run_to(45)
    stopped = workers[holder_of(lab, run.job)]
    stopped.terminate()
    assert stopped.wait() == 0
    run.finish()
    assert run.steps() == list(range(1, 61))
    assert lab.ask("packs", run.job)[0]["attempts"] == 4


def test_a_lost_machine_costs_one_interval_and_old_checkpoints_go(lab):
    master = lab.start_master("--lease-timeout", "2s")
    worker = lab.start_worker("w1", *ONE_SLOT)
    run = Simulation(lab, *OFTEN)
    # The log counts as one only if it is seen open before the state is written.
    lab.start("follower", "traygrid", "logs", run.job, 1, "--follow")
    wait_until(lambda: "no checkpoint has been saved" in lab.log("follower"), "the log to be seen")
    for step in (15, 35):
        run.run_to(step)
        await_saved(lab, b"%d " % (step - 5))
    worker.kill()
    master.kill()
    master.wait()
    lab.start_master("--lease-timeout", "2s")
    lab.start_worker("w2", *ONE_SLOT)
    run.finish()
    assert run.steps() == [*range(1, 36), *range(31, 61)]
    wait_until(lambda: len(stored_blobs(lab)) == 1, "the checkpoint to go")


def test_an_owner_who_needs_the_room_gets_it_and_the_run_goes_on_later(lab):
    desk = Desk(lab)
    desk.start()
    desk.tell("set", "cpus", 2)
    run = Simulation(lab, "--cpus", 2)
    run.run_to(13)
    desk.tell("pause")
    desk.await_frozen()
    desk.tell("reset")
    await_saved(lab, b"13 ")
    desk.tell("set", "cpus", 2)
    desk.tell("resume")
    run.finish()
    assert run.steps() == list(range(1, 61))


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param("(echo half; touch $0; sleep 60) > state", id="cut short by the signal"),
        pytest.param(
            "trap 'date >> log; exit' TERM; (echo half; date >> log; touch $0; sleep 60) > state & wait",
            id="beside a log",
        ),
        pytest.param(
            "trap '(echo half; sleep 60) > state' TERM; touch $0; sleep 60 & wait", id="too slow for its time"
        ),
        pytest.param("trap 'echo half > state; kill -SEGV $$' TERM; touch $0; sleep 60 & wait", id="a crash"),
    ],
)
def test_a_half_written_checkpoint_never_replaces_a_good_one(grid, spoil):
    begun, allowed = grid.folder / "begun", grid.folder / "allowed"
    good = "yes good | head -c 9000 > state; until [ -e $1 ]; do sleep 0.02; done"
    script = f"if [ -e state ]; then head -1 state; else {good}; {spoil}; fi"
    job = grid.submit(
        "--checkpoint", "state", "log", *OFTEN, "--retries", 0, "--", "bash", "-c", script, begun, allowed
    )
    await_saved(grid, b"good")
    allowed.touch()
    wait_until(begun.exists, "the spoiling")
    grid.run("worker", "disable", "w1")
    grid.run("worker", "enable", "w1")
    grid.run("wait", job)
    assert grid.run("logs", job, 1).stdout == "good\n"


@pytest.mark.sandbox("on")
def test_in_the_sandbox_each_pack_gets_its_own_checkpoint_in_place_of_an_input(grid):
    (grid.folder / "s1").write_text("fresh")
    script = (
        "if grep -q saved s{index}; then head -1 s{index}; exit; fi; "
        'trap "yes saved {index} | head -c 9000 > s{index}; exit 0" TERM; echo ready; sleep 60 & wait'
    )
    job = grid.submit("--array", "1-2", "--input", "s1", "--checkpoint", "s{index}", "--", "sh", "-c", script)
    followers = [
        subprocess.Popen(
            [BIN / "traygrid", "logs", str(job), index, "-f"], env=grid.env, stdout=subprocess.PIPE
        )
        for index in "12"
    ]
    for follower in followers:
        while follower.stdout.readline() != b"ready\n":
            pass
    grid.run("worker", "disable", "w1")
    grid.run("worker", "enable", "w1")
    assert [follower.communicate()[0][-8:] for follower in followers] == [b"saved 1\n", b"saved 2\n"]


def test_only_the_holder_saves_and_only_what_it_has_uploaded(lab):
    lab.start_master()
    holder, other = ScriptedWorker(lab, "holder"), ScriptedWorker(lab, "other")
    lab.submit("--checkpoint", "state", "--", "true")
    attempt = holder.sync()["leases"][0]["attempt"]

    def save(worker, **file):
        return worker.api.post("worker/checkpoint", {"attempt": attempt, "files": [{"name": "state"} | file]})

    assert save(other).json == {"wanted": False}
    for bad in ({"name": "../x"}, {"path": "/etc/passwd"}, {"parts": [{"sha256": "0" * 64, "size": 1}]}):
        assert save(holder, **bad).status == 400
    assert save(holder).json == {"wanted": True}


def test_options_that_cannot_work_are_refused(lab):
    for options, words in [
        (["--checkpoint", "../x"], "within the pack's working folder"),
        (["--checkpoint-every", "1m"], "needs --checkpoint"),
        (["--checkpoint", "x", "--replicas", 3], "one or the other"),
    ]:
        assert words in lab.run("run", *options, "--out", "r", "--", "true", status=2).stderr


def test_of_two_copies_the_one_that_has_come_further_keeps_the_checkpoint(lab):
    lab.start_master("--lease-timeout", "1s")
    original, copy = ScriptedWorker(lab, "original"), ScriptedWorker(lab, "copy")
    lab.submit("--checkpoint", "state", "--", "true")
    first = original.sync()["leases"][0]["attempt"]

    def saves(worker, attempt, runtime):
        body = {"attempt": attempt, "runtime": runtime, "files": [{"name": "state"}]}
        return worker.api.post("worker/checkpoint", body).json["wanted"]

    assert saves(original, first, 100)
    second = wait_until(lambda: copy.sync().get("leases"), "the first to lapse")[0]["attempt"]
    assert saves(copy, second, 20)
    assert not saves(original, first, 110)
    assert saves(original, first, 130)
    assert not saves(copy, second, 25)


def test_a_pack_is_told_when_its_checkpoint_is_never_saved(grid):
    script = "exec 3> state1; until grep -qs . $0; do sleep 0.02; done"
    options = ["--array", "1-2", "--checkpoint", "state{index}", *OFTEN]
    job = grid.submit(*options, "--", "sh", "-c", script, grid.folder / "end")
    for index, words in [(1, "state1 is open for writing"), (2, "no file matches --checkpoint")]:
        follower = grid.start(f"follower{index}", "traygrid", "logs", job, index, "--follow")
        wait_until(lambda: words in grid.log(f"follower{index}"), words)  # noqa: B023
    (grid.folder / "end").write_text("now")
    assert follower.wait() == 0
