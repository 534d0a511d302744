import hashlib
import random

import mrcfile
import pytest
from gate import Gate
from lab import wait_until
from phantom import Phantom
from processes import named
from proxies import Gateway, Tunnel
from stored import stored_blobs

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


def start_behind(lab, gateway):
    """A master, and a worker that knows no way to it but the gateway. The lab's commands go direct."""
    public = f"http://{gateway.address}"
    lab.start_master("--url", public)
    invite = lab.invite_file("admin").read_text()
    lab.env["TRAYGRID_INVITE"] = invite.replace(public, f"https://127.0.0.1:{lab.port}").strip()
    return lab.start_worker("w1", *ONE_SLOT)


def random_file(path, size):
    path.write_bytes(random.Random(0).randbytes(size))
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_workers_and_commands_tunnel_through_the_proxy(lab):
    with Tunnel(lab, login="ada:p@ss word") as proxy:
        lab.env["HTTPS_PROXY"] = f"http://ada:p%40ss%20word@{proxy.address}/"
        lab.start_master("--url", f"https://localhost:{lab.port}")
        lab.start_worker("w1", *ONE_SLOT)
        assert proxy.targets
        Phantom(columns=32, rows=2, views=32, center=15.5).save_scan(lab.folder / "scan.h5")
        lab.run("run", "fbp", "scan.h5", "--out", "r")
        assert mrcfile.read(lab.folder / "r/volume.mrc").shape == (2, 32, 32)
        assert set(proxy.targets) == {f"localhost:{lab.port}"}, "the planner must go direct"


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        ("127.0.0.1", "", False),
        ("127.0.0.1", "*", True),
        ("127.0.0.1", "lab.invalid, 127.0.0.1", True),
        ("127.0.0.1", "127.0.0.0/9", True),
        ("127.0.0.1", "127.128.0.0/9,0.0.1,::1,127.0.0.1/x", False),
        ("localhost", ".LocalHost", True),
        ("localhost", "host,,", False),
    ],
)
def test_no_proxy_names_the_hosts_that_are_reached_directly(lab, host, no_proxy, direct):
    lab.start_master("--url", f"https://{host}:{lab.port}")
    with Tunnel(lab) as proxy:
        lab.env |= {"https_proxy": proxy.address, "HTTPS_PROXY": "socks5://overruled", "NO_PROXY": no_proxy}
        lab.run("jobs")
        assert (not proxy.targets) == direct


def test_trouble_with_the_proxy_is_named_and_its_password_is_not(lab):
    lab.start_master()
    with Tunnel(lab, login="ada:right") as proxy:
        for setting, advice in [
            (f"ada:secret@{proxy.address}", "check the user and password in HTTPS_PROXY"),
            (f"socks5://ada:secret@{proxy.address}", "must begin with http://"),
            ("ada:secret@127.0.0.1:port", "is not like http://HOST:PORT"),
        ]:
            lab.env["HTTPS_PROXY"] = setting
            complaint = lab.run("jobs", status=None).stderr
            assert advice in complaint
            assert "secret" not in complaint


def test_work_goes_on_when_long_polls_are_cut(lab):
    lab.start_master("--lease-timeout", "10m")
    with Tunnel(lab, lifetime_s=1) as proxy:
        lab.start_worker("w1", *ONE_SLOT, under=["env", f"HTTPS_PROXY={proxy.address}"])
        gate = Gate(lab)
        job = lab.submit("--retries", 0, "--array", "1-2", *gate.command)
        gate.await_runs(1)
        wait_until(lambda: proxy.cuts >= 3, "polls to be cut")
        gate.open()
        lab.run("wait", job)
        assert gate.runs() == [1, 2]


@pytest.mark.parametrize("resets", [False, True])
@pytest.mark.disk
def test_a_large_result_passes_a_cap_in_smaller_blobs(lab, resets):
    digest = random_file(lab.folder / "big", 50_000_000)
    with Gateway(lab, max_body=1_000_000, resets=resets) as gateway:
        start_behind(lab, gateway)
        copy = ["--retries", 0, "--collect", "big", "--", "cp", lab.folder / "big", "."]
        lab.run("run", "--out", "first", *copy)
        refusals = len(gateway.refused)
        lab.run("run", "--out", "second", *copy)
        assert len(gateway.refused) == refusals > 0, "the worker must remember what passes"
    for out in ("first", "second"):
        assert hashlib.sha256((lab.folder / out / "1/big").read_bytes()).hexdigest() == digest


@pytest.mark.parametrize("resets", [False, True])
@pytest.mark.disk
def test_large_inputs_pass_a_cap_in_smaller_blobs(lab, resets):
    digest = random_file(lab.folder / "big", 20_000_000)
    with Gateway(lab, max_body=1_000_000, resets=resets) as gateway:
        lab.start_master("--url", f"http://{gateway.address}")
        lab.start_worker("w1", *ONE_SLOT)
        lab.run("run", "--input", "big", "--out", "r", "--", "sha256sum", "big")
        assert gateway.refused
    assert (lab.folder / "r/1/stdout").read_text().startswith(digest)


def test_a_job_that_cannot_pass_a_cap_is_refused_with_advice(lab):
    (lab.folder / "many").mkdir()
    for number in range(800):
        (lab.folder / f"many/{number}").write_text(str(number))
    with Gateway(lab, max_body=40_000) as gateway:
        lab.start_master("--url", f"http://{gateway.address}")
        assert "split the job" in lab.run("submit", "--input", "many", "--", "true", status=2).stderr
        assert gateway.refused[0].endswith("missing-blobs")
        assert lab.ask("jobs") == []


def test_a_backlog_of_small_results_passes_a_cap(lab):
    with Gateway(lab, max_body=100_000) as gateway:
        start_behind(lab, gateway)
        script = "for i in 1 2 3 4 5 6 7 8 9; do printf %4000s {index} > $i; done"
        lab.run(
            "run",
            "--retries",
            0,
            "--array",
            "1-300",
            "--collect",
            "*",
            "--out",
            "r",
            "--",
            "sh",
            "-c",
            script,
        )
    assert all((lab.folder / f"r/{index}/9").read_text() == f"{index:4000}" for index in range(1, 301))


def test_a_result_that_can_never_pass_fails_its_pack_and_holds_up_no_other(lab):
    with Gateway(lab, max_body=50_000) as gateway:
        start_behind(lab, gateway)
        hopeless = lab.submit("--retries", 0, "--collect", "*", "--", "sh", "-c", "seq 3000 | xargs touch")
        lab.run("run", "--out", "r", "--", "true")
        lab.run("wait", hopeless, status=1)
    assert "put them in an archive" in lab.ask("packs", hopeless)[0]["error"]


@pytest.mark.disk
def test_a_download_that_stalls_and_breaks_resumes(lab):
    digest = random_file(lab.folder / "input", 3_500_000)
    with Gateway(lab, max_reply=1_000_000, stalls=True) as gateway:
        start_behind(lab, gateway)
        lab.run("run", "--retries", 0, "--input", "input", "--out", "r", "--", "sha256sum", "input")
        assert gateway.ranges == ["bytes=1000000-", "bytes=2000000-", "bytes=3000000-"]
    assert (lab.folder / "r/1/stdout").read_text().startswith(digest)


def begin_without_inputs(lab, gateway):
    """Returns a job whose first pack runs, though its worker has none of the scan."""
    Phantom(columns=64, rows=4, views=64, center=31.5).save_scan(lab.folder / "scan.h5")
    worker = start_behind(lab, gateway)
    wait_until(lambda: not named("traygrid-app-runner", worker), "the survey of devices to end")
    gateway.passes_blobs.clear()
    job = lab.submit("fbp", "scan.h5", "--retries", 0)
    wait_until(lambda: named("traygrid-app-runner", worker), "a pack to begin")
    return job


@pytest.mark.disk
@pytest.mark.sandbox("on")
def test_an_apps_pack_begins_while_its_inputs_are_on_their_way(lab):
    with Gateway(lab) as gateway:
        job = begin_without_inputs(lab, gateway)
        gateway.passes_blobs.set()
        lab.run("wait", job)
    lab.run("fetch", job, "--out", "late")
    lab.run("run", "--local", "fbp", "scan.h5", "--backend", "serial", "--out", "local")
    late, local = (mrcfile.read(lab.folder / out / "volume.mrc") for out in ("late", "local"))
    assert late == pytest.approx(local, abs=1e-6)


@pytest.mark.disk
def test_an_input_that_never_arrives_fails_the_pack_and_is_not_blamed_on_the_file(lab):
    with Gateway(lab) as gateway:
        job = begin_without_inputs(lab, gateway)
        blob = stored_blobs(lab)[hashlib.sha256((lab.folder / "scan.h5").read_bytes()).hexdigest()]
        blob.write_bytes(blob.read_bytes()[::-1])
        gateway.passes_blobs.set()
        lab.run("wait", job, status=1)
        assert "scan.h5 is damaged or missing on the master" in lab.ask("packs", job)[0]["error"]
        lab.run("run", "--out", "r", "--", "true")
