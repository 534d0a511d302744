import os
import random

from lab import wait_until

SEED = int(os.environ.get("CHAOS_SEED", 1))

# Each run leaves a byte in the journal, which paces the blows. Packs wait during a restart, or the job would
# outrun the blows. Every tenth pack prints enough for a blob.
SCRIPT = """
while [ -e "$1" ]; do sleep 0.02; done
printf . >> "$0"
read word < input
echo $word {index} > out
printf %$(({index} % 10 ? 9 : 9000))s {index}
"""


def test_every_output_is_right_after_fifty_kills(lab):
    run_under_blows(lab, packs=5000, kills=50)


def run_under_blows(lab, packs, kills):
    def start(name):
        if name == "master":
            return lab.start_master("--lease-timeout", "5s")
        return lab.start_worker(name, "--cpus", 1, "--backends", "serial")

    programs = {name: start(name) for name in ("master", "w1", "w2", "w3")}
    journal, restarting = lab.folder / "journal", lab.folder / "restarting"
    journal.touch()
    (lab.folder / "input").write_text("pack\n")
    options = ["--array", f"1-{packs}", "--retries", 0, "--input", "input", "--collect", "out"]
    job = lab.submit(*options, "--", "sh", "-c", SCRIPT, journal, restarting)

    dice = random.Random(SEED)
    for moment in sorted(dice.sample(range(packs), kills)):
        wait_until(lambda runs=moment: journal.stat().st_size >= runs, f"{moment} runs")
        name = dice.choice(["master", *programs])
        assert programs[name].poll() is None, f"{name} ended by itself"
        programs[name].kill()
        restarting.touch()
        programs[name].wait()
        programs[name] = start(name)
        restarting.unlink()

    lab.run("wait", job, "--out", "r")
    assert lab.ask("show", job)["packs"]["done"] == packs
    for index in range(1, packs + 1):
        assert (lab.folder / f"r/{index}/out").read_text() == f"pack {index}\n"
        assert (lab.folder / f"r/{index}/stdout").read_text() == str(index).rjust(9 if index % 10 else 9000)
    assert len(lab.ask("workers")) == 3
    wait_until(lambda: not list(lab.folder.glob("w?/outbox/*")), "the workers to forget their results")
