import base64
import hashlib
import json
import re
import socket
import sqlite3
import subprocess
import urllib.request
from contextlib import closing

import pytest
import yaml
from api import Api, command, inline, token_of
from lab import ROOT, wait_until
from phantom import Phantom

ECHO = {"app": "command", "params": {"argv": ["echo", "{index}"]}, "array": "1-3"}
SPEC = yaml.safe_load((ROOT / "schema/openapi.yaml").read_text())
OPERATIONS = [
    (method.upper(), path)
    for path, item in SPEC["paths"].items()
    for method in item
    if method != "parameters"
]


def curl(lab, path, *options):
    token = token_of(lab.invite_file("admin").read_text())
    words = [
        "curl",
        "-sS",
        "--noproxy",
        "*",
        "--fail-with-body",
        "--cacert",
        "master/ca.pem",
        "-H",
        f"Authorization: Bearer {token}",
    ]
    return subprocess.check_output(
        [*words, *options, f"https://127.0.0.1:{lab.port}/api/v1/{path}"], cwd=lab.folder
    )


def test_curl_alone_runs_a_command(grid):
    job = json.loads(curl(grid, "jobs", "-d", json.dumps(ECHO)))
    assert json.loads(curl(grid, f"jobs/{job['id']}?wait_ms=60000"))["state"] == "done"
    assert curl(grid, f"jobs/{job['id']}/packs/2/stdout") == b"2\n"


def test_curl_alone_runs_an_app(grid):
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(grid.folder / "scan.h5")
    file = json.loads(curl(grid, "files?name=my%20scan.h5", "-X", "POST", "-T", "scan.h5"))
    curl(grid, "jobs", "-d", json.dumps({"app": "fbp", "params": {"scan": "my scan.h5"}, "inputs": [file]}))
    assert json.loads(curl(grid, "jobs/1?wait_ms=60000"))["figures"]["center"] == pytest.approx(31, abs=0.5)
    assert len(curl(grid, "jobs/1/outputs/volume.mrc")) == 1024 + 4 * 64 * 64 * 4

    curl(grid, "jobs", "-d", json.dumps({"app": "fbp", "params": {"scan": "other.h5"}, "inputs": [file]}))
    failed = json.loads(curl(grid, "jobs/2?wait_ms=60000"))
    assert failed["state"] == "failed"
    assert "other.h5" in failed["error"]


def test_every_route_wants_a_known_token_unless_it_is_described_as_open(lab):
    lab.start_master()
    for token in (None, "wrong"):
        for method, path in OPERATIONS:
            reply = Api(lab, token).call(method, re.sub(r"\{\w+\}", "1", path))
            is_open = SPEC["paths"][path][method.lower()].get("security") == []
            assert (reply.status == 401) != is_open, path
    assert reply.headers["Content-Type"] == "application/problem+json"


def test_a_wrong_role_is_refused(lab):
    lab.start_master()
    user, worker = Api.as_role(lab, "user"), Api.as_role(lab, "worker")
    assert worker.post("jobs", ECHO).status == 403
    assert worker.get("jobs").status == 403
    assert worker.post("worker/sync", {}).status == 403
    assert user.post("invites", {"role": "admin", "name": "me"}).status == 403
    assert user.post("worker/join", {"credential": "x" * 40}).status == 403
    assert user.post("jobs", ECHO | {"priority": 1}).status == 403


@pytest.mark.parametrize("flaw", ["token", "pin", "role"])
def test_the_programs_refuse_a_flawed_invite(lab, flaw):
    lab.start_master()
    admin, worker = (lab.invite_file(role).read_text().strip() for role in ("admin", "worker"))
    if flaw == "role":
        admin, worker = worker, admin
    else:
        admin, worker = (re.sub(rf"(?<={flaw}=)\w{{8}}", "0" * 8, invite) for invite in (admin, worker))
    assert flaw in lab.run("login", admin, status=3).stderr
    assert flaw in lab.run("--join", worker, "--data", "w", program="traygrid-worker", status=3).stderr
    assert lab.ask("workers") == []


def test_users_reach_only_their_own_jobs_and_blobs(lab):
    lab.start_master()
    ada, bob = Api.as_role(lab, "user", "ada"), Api.as_role(lab, "user", "bob")
    file = ada.post("files?name=a", b"private").json
    job = ada.post("jobs", ECHO | {"inputs": [file]}).json["id"]
    assert bob.get("jobs").json["items"] == []
    for reply in (
        bob.get(f"jobs/{job}"),
        bob.post(f"jobs/{job}/cancel"),
        bob.get(f"blobs/{file['parts'][0]['sha256']}"),
    ):
        assert reply.status == 404
    assert bob.post("jobs", ECHO | {"inputs": [file]}).status == 400
    assert ada.post("jobs", ECHO | {"inputs": [{"name": "a", "path": "/etc/passwd"}]}).status == 400


def test_blobs_are_checked_and_served_by_range(lab):
    lab.start_master()
    api = Api.as_role(lab, "admin")
    content = bytes(range(256)) * 10_000
    path = f"blobs/{hashlib.sha256(content).hexdigest()}"
    assert api.call("PUT", path, content[1:]).status == 400
    assert api.get(path).status == 404
    assert api.call("PUT", path, content).status == 201
    assert api.get(path).body == content
    for asked, expected in {"10-19": content[10:20], "-5": content[-5:], "7-": content[7:]}.items():
        reply = api.get(path, headers={"Range": f"bytes={asked}"})
        assert (reply.status, reply.body) == (206, expected)
    assert api.get(path, headers={"Range": f"bytes={len(content)}-"}).status == 416
    assert api.call("PUT", path, bytes((64 << 20) + 1)).status == 413


def test_a_repeated_submission_gets_the_same_job(lab):
    lab.start_master()
    api = Api.as_role(lab, "admin")
    replies = [api.post("jobs", ECHO, headers={"Idempotency-Key": key}) for key in ("a", "a", "b")]
    assert [(reply.status, reply.json["id"]) for reply in replies] == [(201, 1), (201, 1), (201, 2)]


def test_a_bad_job_is_refused_with_its_cause(lab):
    lab.start_master()
    api = Api.as_role(lab, "admin")
    cases = [
        (b"{", "not valid JSON"),
        (b"[" * 100_000, "64 levels"),
        ([], "must be an object"),
        (ECHO | {"arrray": "1"}, "arrray"),
        (ECHO | {"retries": "two"}, "retries must be a whole number"),
        (ECHO | {"params": {"argv": []}}, "argv"),
        (ECHO | {"params": {"argv": ["a\0b"]}}, "zero byte"),
        ({"app": "magic"}, "no app 'magic'"),
        (ECHO | {"inputs": [{"name": "../x"}]}, "../x"),
        (ECHO | {"array": None, "table": {"columns": ["a"], "rows": [["1", "2"]]}}, "row 1"),
        ({"app": "fbp", "params": {"scan": "s", "filter": "blur"}}, "must be one of"),
    ]
    for body, cause in cases:
        reply = api.post("jobs", body)
        assert (reply.status, cause in reply.json["detail"]) == (400, True), reply.json
    assert api.get("jobs").json["items"] == []


def test_the_same_port_speaks_plain_http_to_its_own_machine(lab):
    lab.start_master()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert direct.open(f"http://127.0.0.1:{lab.port}/healthz").status == 200
    with socket.create_connection(("127.0.0.1", lab.port)) as connection:
        connection.sendall(b"this is no request\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_tokens_are_kept_private(grid):
    for role in ("admin", "worker"):
        token = token_of(grid.invite_file(role).read_text())
        assert grid.invite_file(role).stat().st_mode & 0o777 == 0o600
        for file in [
            *grid.folder.glob("master/traygrid.db*"),
            *grid.folder.glob("*.log"),
            grid.folder / "w1/worker.json",
        ]:
            assert token.encode() not in file.read_bytes()


def test_the_admins_own_certificate_is_verified_as_usual(lab):
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout k.pem -out c.pem -subj /CN=lab"
    )
    subprocess.run(
        ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=lab.folder,
        check=True,
        capture_output=True,
    )
    lab.start_master("--cert", "c.pem", "--key", "k.pem")
    assert "pin=" not in lab.invite_file("admin").read_text()
    assert "cannot be trusted" in lab.run("jobs", status=3).stderr
    lab.env["SSL_CERT_FILE"] = str(lab.folder / "c.pem")
    assert lab.ask("jobs") == []


@pytest.mark.sqlite_only
def test_a_database_from_a_newer_version_is_left_alone(lab):
    master = lab.start_master()
    master.terminate()
    master.wait()
    with closing(sqlite3.connect(lab.folder / "master/traygrid.db")) as database:
        database.execute("PRAGMA user_version = 999")
    with pytest.raises(RuntimeError, match="newer Traygrid"):
        lab.start_master()


def test_a_batch_of_blobs_is_stored_whole_or_not_at_all(lab):
    lab.start_master("--quota", "1K")
    ada = Api.as_role(lab, "user")

    def post(*contents):
        return ada.post("blobs", {"blobs": [base64.b64encode(each).decode() for each in contents]})

    contents = [b"one", b"", bytes(600), b"one"]
    names = post(*contents).json["blobs"]
    assert [ada.get(f"blobs/{name}").body for name in names] == contents
    assert [post(bytes(600)).status, post(b"new", bytes(601)).status, post(*[b""] * 1001).status] == [
        200,
        403,
        400,
    ]
    assert ada.post("blobs", {"blobs": ["bmV3", "not base64"]}).status == 400
    assert ada.get("storage").json["used_bytes"] == 603
    assert not list(lab.folder.glob("master/blobs/drafts/*"))


def test_many_small_inputs_arrive_intact(grid):
    (grid.folder / "many").mkdir()
    for number in range(600):
        (grid.folder / f"many/{number:03}").write_text(f"{number}\n")
    grid.run("run", "--input", "many", "--out", "r", "--", "sh", "-c", "cat many/*")
    assert (grid.folder / "r/1/stdout").read_text().split() == [str(number) for number in range(600)]


def test_tables_and_inline_inputs_count_toward_the_quota(lab):
    lab.start_master("--quota", "100K")
    ada = Api.as_role(lab, "user")
    table = command(table={"columns": ["a"], "rows": [["x" * 600]] * 100})
    inputs = command(inputs=[{"name": "a", "parts": [inline("x" * 45_000)]}])
    for _ in range(2):
        assert ada.post("jobs", table, headers={"Idempotency-Key": "once"}).status == 201
    assert [ada.post("jobs", job).status for job in (table, inputs)] == [403, 403]
    ada.call("DELETE", "jobs/1")
    wait_until(lambda: ada.get("storage").json["used_bytes"] == 0, "the room to come back")
    ada.submit(inputs)
    assert ada.get("storage").json["used_bytes"] == 60_000
