import socket
from contextlib import ExitStack

from api import Api, ScriptedWorker
from lab import wait_until

JOB = {"app": "command", "params": {"argv": ["true"]}}


def blob_route(file):
    return f"blobs/{file['parts'][0]['sha256']}"


def connect(lab, stack):
    return stack.enter_context(socket.create_connection(("127.0.0.1", lab.port), timeout=30))


def begin_post(lab, stack, api, size):
    """Returns once the master has admitted a submission, whose body it then waits for."""
    connection = connect(lab, stack)
    connection.sendall(
        f"POST /api/v1/jobs HTTP/1.1\r\nAuthorization: Bearer {api.token}\r\n"
        f"Content-Length: {size}\r\nExpect: 100-continue\r\n\r\n".encode()
    )
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    return connection


def test_a_worker_reads_only_the_inputs_of_its_open_leases(lab):
    lab.start_master()
    ada = Api.as_role(lab, "user")
    common, first, second, unused = (ada.post(f"files?name={name}", name.encode()).json for name in "abcd")
    worker, idler = ScriptedWorker(lab, "w"), ScriptedWorker(lab, "idler")
    job = JOB | {"array": "1-2", "inputs": [common], "pack_inputs": {"1": [first], "2": [second]}}
    job_id = ada.post("jobs", job).json["id"]
    assert [lease["index"] for lease in worker.sync()["leases"]] == [1]

    def readable(reader):
        return [
            file for file in (common, first, second, unused) if reader.api.get(blob_route(file)).status == 200
        ]

    assert readable(worker) == [common, first]
    assert readable(idler) == []
    names = {"blobs": [unused["parts"][0]["sha256"]]}
    assert worker.api.post("missing-blobs", names).json == names
    ada.post(f"jobs/{job_id}/cancel")
    assert readable(worker) == []


def test_a_result_cannot_hand_over_someone_elses_blob(lab):
    lab.start_master()
    ada, bob = Api.as_role(lab, "user", "ada"), Api.as_role(lab, "user", "bob")
    secret = ada.post("files", b"secret").json
    worker = ScriptedWorker(lab, "w")
    job = bob.post("jobs", JOB | {"retries": 0}).json["id"]
    [lease] = worker.sync()["leases"]
    reply = worker.sync([{"attempt": lease["attempt"], "outcome": "done", "products": {"files": [secret]}}])
    assert reply["receipts"][0]["verdict"] == "incomplete"
    assert bob.get(f"jobs/{job}/packs/1").json["products"] is None
    assert bob.get(blob_route(secret)).status == 404


def test_a_revoked_token_fails_at_once_and_for_good(lab):
    master = lab.start_master()
    laptop, desk, bob = (Api.as_role(lab, "user", name) for name in ("ada", "ada", "bob"))
    assert [token["name"] for token in lab.ask("tokens")] == [
        "admin",
        "worker",
        "worker",
        "ada",
        "ada",
        "bob",
    ]
    with ExitStack() as stack:
        under_way = begin_post(lab, stack, desk, 2)
        revoked = lab.ask("revoke", "ada")
        under_way.sendall(b"{}")
        assert under_way.recv(100).startswith(b"HTTP/1.1 401")
    assert [api.get("jobs").status for api in (laptop, desk, bob)] == [401, 401, 200]

    master.kill()
    master.wait()
    lab.start_master()
    assert [api.get("jobs").status for api in (laptop, desk, bob)] == [401, 401, 200]
    newest = lab.ask("audit")[0]
    assert (newest["actor"], newest["action"]) == ("admin", "revoke")
    assert (newest["subject"], newest["detail"]) == (f"token {revoked[1]['id']}", "user ada")
    assert "last admin" in lab.run("revoke", 1, status=3).stderr
    lab.run("revoke", "nobody", status=2)


def test_users_cannot_keep_house_for_others(lab):
    lab.start_master()
    ada, job = Api.as_role(lab, "user"), lab.submit("--", "true")
    assert [ada.get("tokens").status, ada.get("audit").status, ada.call("DELETE", "tokens/1").status] == [
        403
    ] * 3
    assert [ada.call("DELETE", f"jobs/{job}").status, ada.post(f"jobs/{job}/fetched", {}).status] == [404] * 2


def test_users_steer_neither_workers_nor_the_jobs_of_others(lab):
    lab.start_master()
    ada, job, worker = Api.as_role(lab, "user"), lab.submit("--", "true"), ScriptedWorker(lab, "w")
    for action in ("pause", "resume", "priority", "retry", "cancel"):
        statuses = [api.post(f"jobs/{job}/{action}", {"priority": 0}).status for api in (ada, worker.api)]
        assert statuses == [404, 403], action
    for action in ("drain", "disable", "enable", "reserve", "release", "revoke"):
        statuses = [
            api.post(f"workers/{worker.id}/{action}", {"job": job}).status for api in (ada, worker.api)
        ]
        assert statuses == [403, 403], action
    assert ada.post("jobs", JOB | {"after": job}).status == 404
    assert Api.as_role(lab, "admin").post("workers/0/revoke").status == 404  # The master's own.


def test_silent_connections_give_way_to_those_with_business(lab):
    lab.start_master("--max-connections", 32)
    ada = Api.as_role(lab, "user")
    with ExitStack() as stack:
        busy = begin_post(lab, stack, ada, 2)
        silent = [connect(lab, stack) for _ in range(100)]
        assert ada.get("jobs").status == 200
        assert silent[0].recv(1) == b""
        busy.sendall(b"{}")
        assert busy.recv(100).startswith(b"HTTP/1.1 400")


def test_one_users_slow_requests_hold_up_only_that_user(lab):
    lab.start_master("--max-connections", 32)
    ada, bob = Api.as_role(lab, "user", "ada"), Api.as_role(lab, "user", "bob")
    with ExitStack() as stack:
        for _ in range(8):
            begin_post(lab, stack, ada, 2)
        assert (ada.get("jobs").status, bob.get("jobs").status) == (503, 200)
    wait_until(lambda: ada.get("jobs").status == 200, "the abandoned requests to be forgotten")


def test_one_users_large_bodies_hold_up_only_that_user(lab):
    lab.start_master()
    ada, bob = Api.as_role(lab, "user", "ada"), Api.as_role(lab, "user", "bob")
    large = b" " * (8 << 20) + b"{}"
    with ExitStack() as stack:
        hogs = [begin_post(lab, stack, ada, 200 << 20) for _ in range(2)]
        for hog in hogs:
            for _ in range(150):
                hog.sendall(bytes(1 << 20))
        assert hogs[1].recv(100).startswith(b"HTTP/1.1 503")
        assert (bob.post("jobs", large).status, ada.post("jobs", JOB).status) == (400, 201)
