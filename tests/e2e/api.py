"""The master's API as any HTTP client sees it, with the certificate verified in the usual way."""

import base64
import hashlib
import http.client
import json
import ssl
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit


def token_of(invite):
    return parse_qs(urlsplit(invite.strip()).fragment)["token"][0]


def command(*argv, **members):
    return {"app": "command", "params": {"argv": list(argv or ["true"])}, **members}


def inline(text):
    return {"size": len(text.encode()), "data": base64.b64encode(text.encode()).decode()}


@dataclass
class Reply:
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Api:
    def __init__(self, lab, token=None):
        self.lab = lab
        self.token = token
        self.tls = ssl.create_default_context(cafile=lab.folder / "master" / "ca.pem")

    @classmethod
    def as_role(cls, lab, role, name="ada"):
        if role == "user":
            return cls(lab, lab.ask("invite", "--role", "user", "--name", name)["token"])
        return cls(lab, token_of(lab.invite_file(role).read_text()))

    @contextmanager
    def open(self, method, path, body=None, headers=None):
        """Gives the response before its body is read."""
        connection = http.client.HTTPSConnection("127.0.0.1", self.lab.port, context=self.tls, timeout=60)
        headers = dict(headers or {})
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        payload = json.dumps(body) if isinstance(body, dict | list) else body
        try:
            connection.request(method, path if path.startswith("/") else f"/api/v1/{path}", payload, headers)
            yield connection.getresponse()
        finally:
            connection.close()

    def call(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def submit(self, job):
        reply = self.post("jobs", job)
        assert reply.status == 201, reply.body
        return reply.json["id"]

    def run(self, job):
        """Returns the job's number once it has ended."""
        number = self.submit(job)
        assert self.get(f"jobs/{number}?wait_ms=60000").json["ended_at"]
        return number


class ScriptedWorker:
    """Speaks the worker protocol one request at a time."""

    def __init__(self, lab, name, cpus=1, sponsor=None, paths=(), system="linux", **profile):
        credential = name.ljust(40, "x")
        sponsor = sponsor or Api.as_role(lab, "worker")
        self.id = sponsor.post("worker/join", {"credential": credential}).json["worker"]
        self.api = Api(lab, credential)
        self.sequence = 0
        hardware = {"os": system, "cpus": cpus, "memory_bytes": 1 << 30, "paths": list(paths)}
        profile = {"version": "0", **profile, "name": name, "hardware": hardware}
        assert (
            self.api.post("worker/hello", {"protocol": 2, "session": "s", "profile": profile}).status == 200
        )

    def sync(self, results=(), leaving=False, **holdings):
        self.sequence += 1
        body = {"session": "s", "sequence": self.sequence, "holdings": holdings, "results": list(results)}
        reply = self.api.post("worker/sync", {"protocol": 2, "leaving": leaving} | body)
        assert reply.status == 200, reply.body
        return reply.json

    def upload(self, data):
        return self.api.call("PUT", f"blobs/{hashlib.sha256(data).hexdigest()}", data).json
