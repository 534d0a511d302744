"""Users who share real workers: a slot for whoever is below their share, caps, and a job's own limit."""

from api import Api, command
from lab import wait_until


def test_a_colleagues_echo_gets_past_packs_that_hold_every_slot_and_they_lose_nothing(grid):
    ada, bob = (Api.as_role(grid, "user", name) for name in ("ada", "bob"))
    script = f"echo begun >> {grid.folder}/starts; until [ -e {grid.folder}/end ]; do sleep 0.1; done"
    long = ada.submit(command("sh", "-c", script, array="1-3"))
    wait_until(lambda: grid.ask("show", long)["packs"]["running"] == 2, "both slots to be held")

    grid.run("wait", bob.submit(command("echo", "hello")))
    assert grid.ask("show", long)["packs"]["done"] == 0
    (grid.folder / "end").touch()
    grid.run("wait", long)
    assert (grid.folder / "starts").read_text().count("begun") == 3


def test_a_jobs_limit_and_its_owners_cap_each_keep_its_packs_apart_also_after_a_restart(lab):
    master = lab.start_master()
    ada = Api.as_role(lab, "user", "ada")
    lab.run("user", "set", "ada", "--max-cores", 1)

    def alone_in(folder):
        return ["sh", "-c", f"mkdir {lab.folder}/{folder} && sleep 0.1 && rmdir {lab.folder}/{folder}"]

    capped = ada.submit(command(*alone_in("capped"), array="1-6", retries=0))
    limited = lab.submit("--array", "1-6", "--max-running", 1, "--retries", 0, "--", *alone_in("limited"))
    too_wide = ada.submit(command(needs={"cpus": 2}))
    master.kill()
    master.wait()
    lab.start_master()
    lab.start_worker("w1", "--cpus", 4, "--backends", "serial")
    lab.run("wait", capped, limited)
    assert "capped ada at 1 core, and one pack needs 2" in lab.run("why", too_wide, status=None).stdout
