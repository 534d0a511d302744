"""What a running pack prints, as it prints it."""

import base64
import subprocess

from api import Api
from lab import BIN, wait_until


def await_file(number):
    return f'until [ -e "$0/{number}" ]; do sleep 0.02; done'


def test_logs_follow_shows_each_byte_once_from_before_the_start_to_the_end_across_a_restart(lab):
    master = lab.start_master()
    script = (
        f"echo one; {await_file(1)}; echo two >&2; {await_file(2)}; echo three; {await_file(3)}; printf end"
    )
    job = lab.submit("--", "sh", "-c", script, lab.folder)
    command = [BIN / "traygrid", "logs", str(job), "1", "--follow"]
    follower = subprocess.Popen(command, env=lab.env, stdout=subprocess.PIPE, text=True)
    lab.processes.append(follower)
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    for number, line in enumerate(["one\n", "two\n", "three\n"], 1):
        assert follower.stdout.readline() == line
        if number == 2:
            master.kill()
            master.wait()
            lab.start_master()
        (lab.folder / str(number)).touch()
    assert follower.stdout.read() == "end"
    assert follower.wait() == 0


def test_a_flood_shows_its_end_and_only_to_its_owner(grid):
    ada, bob = Api.as_role(grid, "user", "ada"), Api.as_role(grid, "user", "bob")
    argv = ["sh", "-c", "head -c 50000000 /dev/zero; echo last; sleep 60"]
    job = ada.post("jobs", {"app": "command", "params": {"argv": argv}}).json["id"]

    def ending():
        stream = ada.get(f"jobs/{job}/packs/1/live?wait_ms=1000").json["stdout"]
        data = base64.b64decode(stream["data"])
        return data.endswith(b"last\n") and (stream["offset"] + len(data), len(data))

    assert wait_until(ending, "the last line") == (50_000_005, 256 << 10)
    assert bob.get(f"jobs/{job}/packs/1/live").status == 404
    assert ada.get(f"jobs/{job}/packs/2/live").status == 404
