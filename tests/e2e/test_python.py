"""The Python package, against the real programs."""

import filecmp
import hashlib
import os
import pickle
import random
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import pytest
import traygrid
import zarr
from lab import wait_until
from phantom import Phantom
from proxies import Gateway, Tunnel
from stored import count_rows, stored_blobs
from test_clocks import WallClock
from traygrid._console import Progress
from traygrid._net.session import Session
from traygrid._submit import hashing

UNTIL_GO = 'until [ -e "$GO" ]; do sleep 0.02; done'


@pytest.fixture(autouse=True)
def within_the_lab(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    for name in set(os.environ) - set(lab.env):
        monkeypatch.delenv(name)
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, lab.env[name])


@pytest.fixture
def client(grid):
    return connect(grid)


def connect(lab, **options):
    return traygrid.connect(lab.invite_file("admin"), **options)


def behind(lab, gateway):
    return traygrid.connect(f"http://{gateway.address}/#token={lab.token('admin')}")


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_mode) for path in files}


def test_the_grid_is_that_of_the_invite_or_the_environment_or_the_saved_login(lab, monkeypatch):
    lab.start_master()
    with pytest.raises(traygrid.Denied, match="not logged in"):
        traygrid.connect()
    admin = connect(lab)
    assert (admin.role, admin.version) == ("admin", traygrid.__version__)
    lab.run("login", admin.invite("ada"))
    assert traygrid.connect().user == "ada"
    monkeypatch.setenv("TRAYGRID_INVITE", admin.invite("bob"))
    assert traygrid.connect().user == "bob"
    with pytest.raises(traygrid.Denied, match="only admins"):
        traygrid.connect().submit(["true"], priority=1)
    with pytest.raises(traygrid.NotFound):
        traygrid.connect().job(admin.submit(["true"]).id)


def test_no_token_is_sent_unless_the_pin_matches(lab):
    lab.start_master()
    with Gateway(lab) as gateway:
        asked = []
        gateway.RequestHandlerClass = type(
            "Noting",
            (gateway.RequestHandlerClass,),
            {"log_request": lambda self, *_: asked.append((self.path, self.headers["Authorization"]))},
        )
        for url in (f"http://{gateway.address}", f"https://127.0.0.1:{lab.port}"):
            with pytest.raises(traygrid.Untrusted, match="the token was not sent"):
                traygrid.connect(f"{url}/#token={lab.token('admin')}&pin={'0' * 64}")
        assert asked == [("/ca.pem", None)]
    with pytest.raises(traygrid.Untrusted, match="cannot be trusted"):
        traygrid.connect(f"https://127.0.0.1:{lab.port}/#token={lab.token('admin')}")


@pytest.mark.sqlite_only
def test_another_master_at_the_same_address_is_not_trusted(lab):
    master = lab.start_master()
    client = connect(lab)
    master.terminate()
    master.wait()
    with pytest.raises(traygrid.Unavailable, match="cannot reach"):
        connect(lab)
    (lab.folder / "master").rename(lab.folder / "old")
    lab.start_master()
    with pytest.raises(traygrid.Untrusted, match="cannot be trusted"):
        client.jobs()


def test_the_pin_suffices_whatever_the_name_and_the_date_also_through_a_proxy(lab, monkeypatch):
    clock = WallClock(lab)
    clock.set("+400d")
    lab.start_master(under=clock.faked)
    invite = lab.invite_file("admin").read_text().replace("127.0.0.1", "elsewhere.test")
    with Tunnel(lab, login="ada:p@ss") as tunnel:
        monkeypatch.setenv("HTTPS_PROXY", f"http://ada:wrong@{tunnel.address}")
        with pytest.raises(traygrid.Unavailable, match="check the user and password"):
            traygrid.connect(invite)
        monkeypatch.setenv("HTTPS_PROXY", f"http://ada:p%40ss@{tunnel.address}")
        assert traygrid.connect(invite).role == "admin"
        assert set(tunnel.targets) == {f"elsewhere.test:{lab.port}"}


def test_a_table_with_inputs_of_each_pack_is_fetched_as_the_command_line_fetches_it(grid, client):
    write(
        "run.sh",
        '#!/bin/sh\nmkdir out; cat in/* > out/all; cp run.sh stdout; ls -d empty; echo "$1 $SEED" >&2',
    )
    Path("run.sh").chmod(0o755)
    Path("empty").mkdir()
    states = ["=1+1", "-1e+3", "-a b", 'Å "x",\ny', None]
    for number in range(len(states)):
        write(f"in/{number}.txt", f"file {number}")
    job = client.submit(
        ["./run.sh", "{state}"],
        table={"n": np.arange(len(states)), "state": states},
        inputs=["run.sh", Path("in/{n}.txt"), grid.folder / "empty"],
        collect=["out", "stdout"],
        env={"SEED": 7},
    )
    packs = sorted(job.results(), key=lambda pack: pack.index)
    assert [pack.files["out/all"].read_text() for pack in packs] == [f"file {n}" for n in range(len(states))]
    assert [pack.stderr for pack in packs] == [f"{state or ''} 7\n" for state in states]
    assert (packs[0].stdout, packs[0].values) == ("empty\n", {"n": "0", "state": "=1+1"})
    grid.run("fetch", job.id, "--out", "theirs")
    assert tree(job.fetch("ours")) == tree("theirs")
    assert "1/stdout.collected" in tree("ours")


def test_a_fetched_job_expires_and_one_that_was_only_read_stays(lab):
    lab.start_master("--keep", "1s")
    lab.start_worker("w1", "--backends", "serial")
    client = connect(lab)
    read, fetched = client.submit(["true"]), client.submit(["true"])
    assert len(list(read.results())) == 1
    fetched.wait().fetch("out")
    wait_until(lambda: [job.id for job in client.jobs()] == [read.id], "the fetched job to expire")


def test_fetch_can_delete_but_only_what_has_ended(client):
    job = client.submit(["sh", "-c", f"{UNTIL_GO}; echo kept"], env={"GO": Path("go").resolve()})
    with pytest.raises(traygrid.Conflict, match="would lose work"):
        job.fetch("out", delete=True)
    write("go", "")
    assert (job.wait().fetch("out", delete=True) / "1/stdout").read_text() == "kept\n"
    assert client.jobs() == []


def test_results_arrive_while_the_first_pack_runs_and_across_a_restart(lab, capsys):
    master = lab.start_master()
    lab.start_worker("w1", "--cpus", 2, "--backends", "serial")
    script = f"if [ {{index}} = 1 ]; then {UNTIL_GO}; fi; echo {{index}}"
    options = {"array": range(1, 601), "env": {"GO": Path("go").resolve()}, "duplicates": False}
    results = connect(lab, patience=0).submit(["sh", "-c", script], **options).results()
    early = [int(next(results).stdout) for _ in range(550)]
    assert 1 not in early
    master.kill()
    master.wait()
    with ThreadPoolExecutor() as pool:
        late = pool.submit(lambda: [int(pack.stdout) for pack in results])
        try:
            wait_until(lambda: "trying again" in capsys.readouterr().err, "the client to miss the master")
        finally:
            lab.start_master()
            write("go", "")
        assert sorted(early + late.result()) == list(range(1, 601))


def test_a_failure_carries_the_packs_stderr_and_costs_no_other_result(client):
    script = r'[ {x} = 2 ] && [ ! -e "$GO" ] || exit 0; printf "no \033[2Jluck\n" >&2; exit 3'
    job = client.submit(
        ["sh", "-c", script], table={"x": [1, 2, 3]}, retries=0, env={"GO": Path("go").resolve()}
    )
    good = []
    with pytest.raises(traygrid.JobFailed) as raised:
        good.extend(pack.index for pack in job.results())
    error = raised.value
    assert (sorted(good), error.pack.exit_code, error.stderr) == ([1, 3], 3, "no \033[2Jluck\n")
    assert "pack 2 {'x': '2'} on w1" in str(error) and r"| no \x1b[2Jluck" in str(error)
    assert pickle.loads(pickle.dumps(error)).stderr == error.stderr
    assert sorted(pack.state for pack in job.results(check=False)) == ["done", "done", "failed"]
    assert [pack.index for pack in job.packs("failed")] == [2]
    write("go", "")
    assert job.retry().wait().status().packs.done == 3


def test_jobs_and_workers_are_steered(client, capsys):
    job = client.submit(["true"], needs="tape", memory="10M", timeout="1h", cpus=np.int64(1), name="odd")
    assert "must wait" in capsys.readouterr().err and "tape" in job.why()
    with pytest.raises(traygrid.TimedOut, match="still waiting"):
        job.wait(timeout=0.05)
    assert job.pause().status().state == "paused"
    assert job.resume().set_priority(-5).status().priority == -5
    worker = client.worker("w1")
    assert worker.reserve(job).reserved_for == job.id and worker.release().reserved_for is None
    assert [worker.drain().state, worker.disable().state, worker.enable().state] == [
        "draining",
        "paused",
        "ready",
    ]
    follower = client.submit(["true"], after=job)
    with pytest.raises(traygrid.JobCancelled):
        job.cancel().wait()
    with pytest.raises(traygrid.JobFailed, match=f"job {follower.id} failed: .*{job.id}"):
        follower.wait()
    job.delete()
    worker.revoke()
    assert ([each.id for each in client.jobs()], client.workers()) == ([follower.id], [])


def test_bad_input_is_refused_before_there_is_a_job(client):
    write("a/same", "1")
    write("b/same", "2")
    for command, options, complaint in [
        ("echo hi", {}, "list of words"),
        (["echo", None], {}, r"command\[1\] is None"),
        (["echo", os.fsdecode(b"\xff")], {}, "must be UTF-8"),
        (["true"], {"inputs": "*.dat"}, "glob.glob"),
        (["true"], {"array": [4], "inputs": "{index}.dat"}, "pack 4: input '4.dat'"),
        (["true"], {"inputs": [Path(name).resolve() for name in ("a/same", "b/same")]}, "would both be"),
        (["true"], {"array": [1], "table": {"a": [1]}}, "not both"),
        (["true"], {"cpus": 1.5}, "whole number"),
        (["true"], {"replicas": 10}, "from 1 to 9"),
        (["true"], {"shared": "nowhere"}, "not a folder"),
    ]:
        with pytest.raises(traygrid.BadInput, match=complaint):
            client.submit(command, **options)
    assert client.jobs() == []
    with pytest.warns(UserWarning, match="did you mean {alpha}") as warnings:
        client.submit(["echo", "{alhpa}", "{print}"], table=[{"alpha": 1}])
    assert [warning.filename for warning in warnings] == [__file__]


def test_reuse_gives_the_same_job_until_something_changes(client):
    def submit():
        return client.submit(["cat", "data"], inputs="data", needs="tape", reuse=True)

    write("data", "1")
    first = submit()
    assert submit().id == first.id
    second = first.cancel() and submit()
    assert submit().id == second.id != first.id
    second.delete()
    third = submit()
    write("data", "2")
    assert len({first.id, second.id, third.id, submit().id}) == 4


def test_a_submission_whose_reply_is_lost_makes_one_job(grid):
    with Gateway(grid) as gateway:
        client = behind(grid, gateway)
        lost = []

        class Losing(gateway.RequestHandlerClass):
            def pass_on(self, status, body):
                if self.path.endswith("/jobs") and not lost:
                    lost.append(status)
                    self.close_connection = True
                else:
                    super().pass_on(status, body)

        gateway.RequestHandlerClass = Losing
        client.close()
        job = client.submit(["true"])
        assert (lost, [each.id for each in client.jobs()]) == ([201], [job.id])


def test_a_large_file_travels_in_bounded_memory_and_only_what_is_missing_is_sent(client, monkeypatch):
    blob = 1 << 20
    monkeypatch.setattr(hashing, "BLOB_BYTES", blob)
    write("big", random.Random(1).randbytes(40 * blob))
    stamps = {"big": hashing.Stamp.of("big")}
    entry = {"name": "big", "parts": hashing.hash_files(stamps, Progress("", shown=False))["big"]}
    tracemalloc.start()
    try:
        client.submit(["true"], inputs="big", needs="tape")
        traygrid.File(client._session, entry).save("back")
        assert tracemalloc.get_traced_memory()[1] < 16 * blob
    finally:
        tracemalloc.stop()
    assert filecmp.cmp("big", "back", shallow=False)
    with open("big", "ab") as file:
        file.write(b"more")
    sent, put_blob = [], Session.put_blob
    monkeypatch.setattr(Session, "put_blob", lambda *given: sent.append(given[2]) or put_blob(*given))
    client.submit(["true"], inputs="big", needs="tape")
    assert sent == [b"more"]


@pytest.mark.parametrize("resets", [False, True])
@pytest.mark.disk
def test_files_pass_a_proxy_that_caps_requests_and_breaks_replies(grid, resets):
    content = random.Random(1).randbytes(3_000_000)
    write("data", content)
    with Gateway(grid, max_body=1_000_000, resets=resets, max_reply=400_000) as gateway:
        job = behind(grid, gateway).submit(["true"], inputs="data", collect="data").wait()
        assert job.pack().files["data"].read_bytes() == content
        assert resets or gateway.refused
        assert gateway.ranges


def test_a_damaged_download_is_refused_and_leaves_no_file(grid, client):
    job = client.submit(["sh", "-c", "seq 100000 > numbers"], collect="numbers").wait()
    name = hashlib.sha256(job.pack().files["numbers"].read_bytes()).hexdigest()
    blob = stored_blobs(grid)[name]
    blob.write_bytes(b"9" + blob.read_bytes()[1:])
    with pytest.raises(traygrid.Conflict, match="damaged"):
        job.fetch("out", delete=True)
    assert set(tree("out")) == {".fetched-by-traygrid", "packs.csv", "1/stdout", "1/stderr"}
    assert [each.id for each in client.jobs()] == [job.id]


def test_a_scan_brings_the_files_that_it_links_to(grid, client):
    Path("raw").mkdir()
    Path("meta").mkdir()
    Phantom(columns=64, rows=2, views=60, center=31.5).save_scan(Path("raw/frames.h5"))
    with h5py.File("meta/scan.h5", "w") as file:
        file["exchange"] = h5py.ExternalLink("../raw/frames.h5", "/exchange")
    job = client.submit_app(
        "fbp", Path("meta/scan.h5"), filter="hann", center=np.float32(31.5), backend="serial"
    )
    grid.run(
        "run", "fbp", "meta/scan.h5", "--filter=hann", "--center=31.5", "--backend=serial", "--out=theirs"
    )
    assert job.wait().outputs()["volume.mrc"].read_bytes() == Path("theirs/volume.mrc").read_bytes()
    written = (job.fetch("ours") / "volume.mrc").stat().st_ino
    assert (job.fetch("ours") / "volume.mrc").stat().st_ino == written
    assert (job.name, set(tree("ours"))) == ("fbp scan.h5", set(tree("theirs")))
    by_path = client.submit_app("fbp", "meta/scan.h5:/exchange/data", angles="raw/frames.h5:/exchange/theta")
    assert by_path.wait().status().figures["views"] == 60


def test_a_tilt_series_brings_its_angles_and_a_star_file_its_stacks(client, monkeypatch):
    mrcfile.write("tilts.mrc", np.ones((3, 2, 32), np.float32))
    write("tilts.tlt", "-60\n0\n60\n")
    assert client.submit_app("fbp", "tilts.mrc", center=16).wait().status().figures["views"] == 3
    client.submit_app("simulate", particles=40, box=32, per_stack=20).wait().fetch("project")
    write("project/Select/job1/chosen.star", Path("project/particles.star").read_bytes())
    monkeypatch.chdir("project/Select")
    job = client.submit_app("reconstruct", "job1/chosen.star").wait()
    assert job.status().figures["particles"] == 40 and "map.mrc" in job.outputs()


def test_an_apps_options_are_held_against_its_description(client):
    write("scan.mrc", "not a scan")
    for arguments, options, complaint in [
        ([], {}, "fbp needs scan"),
        (["gone.h5"], {}, "no such file"),
        (["scan.mrc"], {"scan": "scan.mrc"}, "given twice"),
        (["scan.mrc"], {"centre": 1}, "did you mean center"),
        (["scan.mrc"], {"filter": "han"}, "must be one of ramp"),
    ]:
        with pytest.raises(traygrid.BadInput, match=complaint):
            client.submit_app("fbp", *arguments, **options)
    with pytest.raises(traygrid.BadInput, match="per_stack must be a whole number"):
        client.submit_app("simulate", per_stack=1.5)
    with pytest.raises(traygrid.NotFound, match=r"it has .*fbp"):
        client.submit_app("fpb")
    assert "max_shift" in str(client.app("align"))
    with pytest.raises(traygrid.JobFailed, match="not an HDF5, TIFF or MRC file"):
        client.submit_app("fbp", "scan.mrc").wait()


def test_several_scans_make_one_job(client):
    for name in ("a.h5", "b.h5"):
        Phantom(columns=32, rows=1, views=30, center=16).save_scan(Path(name))
    job = client.submit_app("fbp", sorted(Path().glob("*.h5")), center=16, rings=True)
    assert {"a/volume.mrc", "b/volume.mrc"} <= set(tree(job.wait().fetch("out")))
    assert client.submit_app("fbp", "a.h5", "b.h5").name == "fbp a.h5 and 1 more"


def test_a_zarr_volume_is_fetched_as_the_command_line_does(grid, client):
    Phantom(columns=150, rows=3, views=30, center=75).save_scan(Path("scan.h5"))
    options = {"format": "zarr", "dtype": "uint16", "range": "-0.1:0.1", "roi": "5:,:140"}
    job = client.submit_app("fbp", "scan.h5", center=75, **options).wait()
    told = grid.run("fetch", job.id, "--out", "theirs").stderr
    assert told.count("volume.zarr") == 1 and "11 files" in told
    assert tree(job.fetch("ours") / "volume.zarr") == tree("theirs/volume.zarr")
    assert zarr.open_group("ours/volume.zarr", mode="r")["0"].shape == (3, 140, 145)


def test_jobs_are_searched_and_the_master_names_the_field_at_fault(client):
    kept, cancelled = (client.submit(["true"], name=name, needs="tape") for name in ("a&b", "other"))
    cancelled.cancel()
    assert [job.id for job in client.jobs(search="a&b")] == [kept.id]
    assert [job.id for job in client.jobs(state="cancelled")] == [cancelled.id]
    with pytest.raises(traygrid.BadInput) as raised:
        client.submit(["true"], cpus=0)
    assert raised.value.field == "needs.cpus"


def test_a_running_packs_output_is_followed_to_its_end(client, capsys):
    script = f"echo one; {UNTIL_GO}; printf 'two\\033\\n'; echo oops >&2"
    job = client.submit(["sh", "-c", script], env={"GO": Path("go").resolve()})
    pieces = job.follow()
    assert next(pieces) == traygrid.Printed("stdout", "one\n")
    write("go", "")
    assert {(piece.stream, piece.text) for piece in pieces} == {("stdout", "two\033\n"), ("stderr", "oops\n")}
    for follow in (False, True):
        capsys.readouterr()
        job.logs(follow=follow)
        assert capsys.readouterr() == ("one\ntwo\\x1b\n", "oops\n")


def test_software_is_an_archive_or_a_folder_that_packs_the_same_each_time(client):
    write("tools/bin/greet", "#!/bin/sh\necho hello")
    Path("tools/bin/greet").chmod(0o755)
    Path("tools/bin/hi").symlink_to("greet")
    first = client.submit(["hi"], software="tools", inputs="tools", reuse=True)
    assert client.submit(["hi"], software="tools", inputs="tools", reuse=True).id == first.id
    packed = client.submit(["hi"], software=shutil.make_archive("env", "gztar", "tools"))
    assert [job.wait().pack().stdout for job in (first, packed)] == ["hello\n"] * 2
    with pytest.raises(traygrid.BadInput, match="neither an archive nor a folder with a bin/"):
        client.submit(["hi"], software="tools/bin")


def test_a_pack_goes_on_from_its_checkpoint_on_another_worker(grid, client):
    script = "[ -e state ] && exec cat state; echo saved > state; echo ready; exec sleep 600"
    job = client.submit(["sh", "-c", script], checkpoint="state", checkpoint_every=0.1)
    assert next(job.follow()).text == "ready\n"
    wait_until(lambda: count_rows(grid, "checkpoints"), "a checkpoint")
    client.worker("w1").disable()
    grid.start_worker("w2", "--backends", "serial")
    pack = job.wait().pack()
    assert (pack.stdout, pack.worker) == ("ready\nsaved\n", "w2")


def test_shared_inputs_are_read_in_place_and_outputs_go_straight_to_the_share(lab):
    write("mounted/big", random.Random(1).randbytes(1 << 20))
    Path("server").symlink_to("mounted")
    Phantom(columns=64, rows=4, views=60, center=32).save_scan(Path("server/scan.h5"))
    lab.start_master()
    lab.start_worker("w1", "--backends", "serial", "--share", f"{lab.folder}/server:rw")
    client = connect(lab)
    command = client.submit(["wc", "-c", "server/big"], inputs="server/big", shared="server")
    assert command.wait().pack().stdout == "1048576 server/big\n"
    job = client.submit_app("fbp", "server/scan.h5", center=32, shared="server", output_folder="server/out")
    volume = job.wait().outputs()["volume.mrc"]
    assert volume.shared_path == lab.folder / "server/out/volume.mrc"
    assert len(volume.read_bytes()) == 1024 + 4 * 4 * 64 * 64 > client.storage().used_bytes
    job.fetch("server/out")
    assert tree(job.fetch("copy", delete=True)).keys() == tree("server/out").keys()
    assert Path("copy/volume.mrc").read_bytes() == volume.read_bytes()
    with pytest.raises(traygrid.BadInput, match="lies in no shared folder"):
        client.submit_app("fbp", "server/scan.h5", shared="server", output_folder="elsewhere")
