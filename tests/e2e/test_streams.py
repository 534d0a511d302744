"""Events, archives and tickets."""

import http.client
import io
import json
import os
import socket
import subprocess
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from api import Api, ScriptedWorker, command, inline
from lab import wait_until
from phantom import Phantom


def events_of(response):
    assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream")
    for line in response:
        if line.startswith(b"event: "):
            yield line[7:].strip().decode(), json.loads(response.readline().removeprefix(b"data: "))


def next_state(events):
    kind, job = next(events)
    return job["id"], job.get("state", kind)


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): (path.read_bytes(), os.access(path, os.X_OK)) for path in files}


def assert_archive_is_like_fetch(lab, job):
    lab.run("fetch", job, "--out", "fetched")
    (lab.folder / "fetched/.fetched-by-traygrid").unlink()
    fetched = tree(lab.folder / "fetched")
    body = Api.as_role(lab, "admin").get(f"jobs/{job}/archive").body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    assert contents == {name: data for name, (data, _) in fetched.items()}
    (lab.folder / "job.zip").write_bytes(body)
    utf8 = os.environ | {"LC_ALL": "C.UTF-8"}
    subprocess.run(["unzip", "-q", "job.zip", "-d", "unzipped"], cwd=lab.folder, env=utf8, check=True)
    assert tree(lab.folder / "unzipped") == fetched
    return fetched


def finish_with(lab, api, files):
    """Returns a job of one pack, which has brought back `files(worker)`."""
    worker = ScriptedWorker(lab, "w")
    job = api.submit(command())
    [lease] = worker.sync()["leases"]
    result = {"attempt": lease["attempt"], "outcome": "done", "products": {"files": files(worker)}}
    worker.sync([result])
    return job


def huge_file(worker):
    return [{"name": "huge", "parts": [worker.upload(bytes(1 << 20))] * 5000}]


def test_events_tell_a_user_of_their_own_jobs_alone(lab):
    lab.start_master()
    ada, bob = Api.as_role(lab, "user"), Api.as_role(lab, "user", "bob")
    ended, waiting, others = ada.submit(command()), ada.submit(command()), bob.submit(command())
    ada.post(f"jobs/{ended}/cancel")
    with ada.open("GET", "events") as response:
        events = events_of(response)
        assert next(events) == ("job", ada.get(f"jobs/{waiting}").json)
        bob.submit(command())
        bob.call("DELETE", f"jobs/{others}")
        ada.post(f"jobs/{waiting}/pause")
        assert next_state(events) == (waiting, "paused")
        ada.call("DELETE", f"jobs/{ended}")
        assert next(events) == ("deleted", {"id": ended})


def test_events_begin_with_every_unfinished_job(lab):
    lab.start_master()
    admin = Api.as_role(lab, "admin")
    with admin.open("GET", "events") as early:
        jobs = [admin.submit(command()) for _ in range(210)]
        with admin.open("GET", "events") as late:
            for events in map(events_of, (early, late)):
                assert [next_state(events)[0] for _ in jobs] == jobs


def test_the_events_of_one_job_are_few_and_end_when_it_expires(lab):
    lab.start_master("--keep", "1s")
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    admin = Api.as_role(lab, "admin")
    job = admin.submit(command("sleep", "0.01", array="1-100"))
    admin.submit(command())
    start, seen = time.monotonic(), []
    with admin.open("GET", f"events?job={job}") as response:
        events = events_of(response)
        while not seen or seen[-1]["state"] != "done":
            seen.append(next(events)[1])
        assert len(seen) <= 1 + 2 * (time.monotonic() - start)
        assert {each["id"] for each in seen} == {job}
        admin.post(f"jobs/{job}/fetched", {"packs": seen[-1]["packs"]})
        assert list(events)[-1] == ("deleted", {"id": job})


def test_streams_end_when_their_token_is_revoked_or_the_master_stops(lab):
    master = lab.start_master()
    ada, admin = Api.as_role(lab, "user"), Api.as_role(lab, "admin")
    job = finish_with(lab, ada, huge_file)
    routes = ("events", f"jobs/{job}/archive", f"jobs/{job}/packs/1/files/huge")
    for api, cut_off in ((ada, lambda: lab.run("revoke", "ada")), (admin, master.terminate)):
        with ExitStack() as stack:
            responses = [stack.enter_context(api.open("GET", route)) for route in routes]
            cut_off()
            for response in responses[:2]:
                with pytest.raises((http.client.IncompleteRead, ConnectionError)):
                    response.read(1 << 30)
            assert len(responses[2].read(200 << 20)) < 200 << 20
    assert master.wait(20) == 0


def test_idle_readers_hold_no_thread_and_little_memory_and_count_against_their_caller(lab):
    master = lab.start_master("--max-connections", 320)
    ada, admin = Api.as_role(lab, "user"), Api.as_role(lab, "admin")
    job = finish_with(lab, ada, huge_file)
    with ExitStack() as stack:
        for route in ["events", f"jobs/{job}/archive"] * 40:
            assert stack.enter_context(ada.open("GET", route)).status == 200
        assert (ada.get("jobs").status, admin.get("jobs").status) == (503, 200)
        status = Path(f"/proc/{master.pid}/status").read_text()
        assert int(status.partition("VmRSS:")[2].split()[0]) < 1 << 20  # KiB, for 200 GiB of archives.
    wait_until(lambda: ada.get("jobs").status == 200, "the streams to be let go")


def test_the_archive_of_a_command_is_what_fetch_writes(grid):
    script = (
        'echo "$0"; echo oops >&2; mkdir d; head -c 1500000 /dev/urandom > "d/naïve 図"; '
        "echo x > stdout; echo y > run; chmod +x run; test {index} != 2"
    )
    table = {"columns": ["a"], "rows": [["=1+1"], ['b,"c"'], ["é"]]}
    job = command("sh", "-c", script, "{a}", table=table, collect=["d/*", "stdout", "run"], retries=0)
    fetched = assert_archive_is_like_fetch(grid, Api.as_role(grid, "admin").run(job))
    assert {"packs.csv", "1/d/naïve 図", "1/stdout.collected", "2/stderr"} < fetched.keys()
    assert fetched["3/run"] == (b"y\n", True)


def test_the_archive_of_an_app_is_what_fetch_writes(grid):
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(grid.folder / "scan.h5")
    grid.run("wait", job := grid.submit("fbp", "scan.h5"))
    assert "volume.mrc" in assert_archive_is_like_fetch(grid, job)


def test_outputs_on_a_share_are_left_out_of_the_archive(lab):
    share = (lab.folder / "share").resolve()
    (share / "out").mkdir(parents=True)
    lab.start_master()
    lab.start_worker("w1", "--backends", "serial", "--share", f"{share}:rw")
    admin = Api.as_role(lab, "admin")
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(lab.folder / "scan.h5")
    scan = admin.post("files?name=scan.h5", (lab.folder / "scan.h5").read_bytes()).json
    place = {"output_folder": f"{share}/out", "needs": {"shares": [{"path": str(share), "writable": True}]}}
    job = admin.run({"app": "fbp", "params": {"scan": "scan.h5"}, "inputs": [scan], **place})
    outputs = admin.get(f"jobs/{job}/outputs").json["items"]
    names = zipfile.ZipFile(io.BytesIO(admin.get(f"jobs/{job}/archive").body)).namelist()
    assert names == [file["name"] for file in outputs if "path" not in file]
    assert "volume.mrc" not in names
    assert f"{share}/out" in admin.get(f"jobs/{job}/outputs/volume.mrc").json["detail"]


def test_an_archive_spans_pages_of_packs_also_without_chunks_and_has_a_limit(lab):
    lab.start_master()
    admin, worker = Api.as_role(lab, "admin"), ScriptedWorker(lab, "w", cpus=250)
    job = admin.submit(command(array="0-900:3"))
    worker.sync([{"attempt": lease["attempt"], "outcome": "done"} for lease in worker.sync()["leases"]])
    assert len(assert_archive_is_like_fetch(lab, job)) == 1 + 2 * 250

    with socket.create_connection(("127.0.0.1", lab.port)) as plain:
        request = f"GET /api/v1/jobs/{job}/archive HTTP/1.0\r\nAuthorization: Bearer {admin.token}\r\n\r\n"
        plain.sendall(request.encode())
        head, _, body = plain.makefile("rb").read().partition(b"\r\n\r\n")
    assert b"chunked" not in head
    assert zipfile.ZipFile(io.BytesIO(body)).testzip() is None

    refusal = admin.get(f"jobs/{admin.submit(command(array='1-250001'))}/archive")
    assert (refusal.status, "traygrid fetch" in refusal.json["detail"]) == (409, True)


def test_a_ticket_opens_one_address_to_get_while_its_token_lives(lab):
    lab.start_master()
    ada, stranger = Api.as_role(lab, "user"), Api(lab)
    name = 'a "b"; é#.html'
    job = finish_with(lab, ada, lambda _: [{"name": f"d/{name}", "parts": [inline("<script>")]}])
    path = f"/api/v1/jobs/{job}/packs/1/files/d/{name}?round=1"
    url = ada.post("tickets", {"path": path}).json["url"]
    reply = stranger.get(url)
    assert (reply.body, reply.headers.get_filename()) == (b"<script>", name)
    assert ada.token not in url
    for forged in (url.replace("round=1", "round=2"), url.replace("/d/", "/e/"), url[:-1], url + "0"):
        assert stranger.get(forged).status == 401
    assert stranger.get(url.replace("ticket=", "ticket=9")).status == 401

    job_url = ada.post("tickets", {"path": f"/api/v1/jobs/{job}"}).json["url"]
    assert [stranger.call(method, job_url).status for method in ("GET", "DELETE")] == [200, 401]
    assert stranger.get(ada.post("tickets", {"path": "/api/v1/audit"}).json["url"]).status == 403
    for bad in ("", "//elsewhere/api/v1/jobs", f"/api/v1/jobs/{job}/cancel", job_url):
        assert ada.post("tickets", {"path": bad}).json["field"] == "path"
    lab.run("revoke", "ada")
    assert stranger.get(url).status == 401
    assert url.partition("ticket=")[2] not in lab.log("master") + lab.run("audit").stdout


def test_no_download_can_run_as_the_page(lab):
    lab.start_master()
    admin = Api.as_role(lab, "admin")
    job = finish_with(lab, admin, lambda worker: [{"name": "x.svg", "parts": [worker.upload(b"<svg/>")]}])
    blob = admin.get(f"jobs/{job}/packs/1").json["products"]["files"][0]["parts"][0]["sha256"]
    routes = [
        f"jobs/{job}/{end}" for end in ("archive", "packs/1/stdout", "packs/1/stderr", "packs/1/files/x.svg")
    ]
    for route in [*routes, f"blobs/{blob}"]:
        headers = admin.get(route).headers
        assert headers.get_content_disposition() == "attachment", route
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["Content-Security-Policy"].startswith("sandbox;")
