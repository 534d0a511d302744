"""A real S3 server, SeaweedFS, on loopback, for the tests and the benchmarks."""

import http.client
import json
import os
import secrets
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from lab import Lab, Word, free_port, wait_until

WEED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "traygrid-build/seaweedfs/bin/weed"
BUCKET = "traygrid"
SERVICES = ("master", "volume", "filer", "s3")


class Seaweed:
    """Has one bucket. Its objects are looked at through SeaweedFS's filer, which needs no signature."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.keys = {"accessKey": "traygrid", "secretKey": secrets.token_urlsafe()}
        ports: set[int] = set()
        while len(ports) < 2 * len(SERVICES):
            ports.add(free_port())
        self.ports = {f"{name}.port{kind}": ports.pop() for name in SERVICES for kind in ("", ".grpc")}
        self.port = self.ports["s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        identity = {"name": "grid", "credentials": [self.keys], "actions": ["Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        options = self.ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            "s3": "true",
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
        }
        with (self.folder / "weed.log").open("a") as log:
            self.process = subprocess.Popen(
                [WEED, "-logtostderr", "server", *(f"-{name}={value}" for name, value in options.items())],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(self._is_ready, "SeaweedFS")
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for port in self.ports.values():
            for local_socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                local_socket.unlink()

    def keys_under(self, folder: str) -> list[str]:
        status, listing = self.ask("GET", f"{folder}/?limit=1000000")
        keys = []
        for entry in (json.loads(listing)["Entries"] or []) if status == http.HTTPStatus.OK else []:
            key = f"{folder}/{entry['FullPath'].rpartition('/')[2]}"
            is_folder = entry["Mode"] >> 31
            keys += self.keys_under(key) if is_folder else [key]
        return keys

    def ask(self, method: str, key: str, body: bytes | None = None) -> tuple[int, bytes]:
        with closing(http.client.HTTPConnection("127.0.0.1", self.ports["filer.port"], timeout=60)) as filer:
            filer.request(method, f"/buckets/{BUCKET}/{key}", body, {"Accept": "application/json"})
            reply = filer.getresponse()
            return reply.status, reply.read()

    def _is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError((self.folder / "weed.log").read_text())
        with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", self.port)) as gateway:
            gateway.request("GET", "/healthz")
            is_up = gateway.getresponse().status == http.HTTPStatus.OK
            # The second write waits until the server is ready to make volumes.
            return is_up and all(
                self.ask("PUT", name, b"ready")[0] == http.HTTPStatus.CREATED for name in "12"
            )
        return False


class Bucket:
    """A prefix of a lab's own, which its masters get as their --blobs."""

    def __init__(self, lab: Lab, store: Seaweed) -> None:
        self.store = store
        lab.port = free_port()  # The store may have taken the one that it had in mind.
        self.prefix = secrets.token_hex(8)
        self.address = f"s3://{BUCKET}/{self.prefix}"
        self.options: list[Word] = ["--blobs", self.address]
        lab.master_options += self.options
        lab.env = {name: value for name, value in lab.env.items() if not name.startswith("AWS_")} | {
            "AWS_ENDPOINT_URL": store.endpoint,
            "AWS_ACCESS_KEY_ID": store.keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": store.keys["secretKey"],
        }

    def keys_under(self, folder: str) -> list[str]:
        return self.store.keys_under(f"{self.prefix}/{folder}")

    def give_up(self) -> None:
        """Lets another grid have it."""
        self.store.ask("DELETE", f"{self.prefix}/grid")
