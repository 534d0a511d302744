"""Stands before the tests' S3 server, and makes it seem another store, or one in trouble."""

import base64
import hashlib
import http.client
import ssl
import subprocess
from contextlib import closing

from proxies import Handler, Proxy

HANG_UP = 0


def strict(request, body):
    """Checks what Amazon documents that it does, and knows no signed chunks."""
    signed = request.path.partition("X-Amz-SignedHeaders=")[2].partition("&")[0].split("%3B")
    names = [name.lower() for name in request.headers]
    if "authorization" in names:
        return 501
    if any(name.startswith("x-amz-") and name not in signed for name in names):
        return 403
    checksum = base64.b64encode(hashlib.sha256(body).digest()).decode()
    return None if request.headers.get("x-amz-checksum-sha256", checksum) == checksum else 400


def lax(request, body):
    """Checks no hash in any way."""
    return 501 if "Authorization" in request.headers else None


class Doorway(Proxy):
    """`rule(request, body)` may give a status to answer with, or HANG_UP. `seen` has all requests' heads."""

    def __init__(self, lab, rule=lambda request, body: None, tls=False, max_reply=1 << 30):
        self.store = ("127.0.0.1", lab.bucket.store.port)
        self.rule, self.max_reply = rule, max_reply
        self.seen = []
        self.certificate = lab.folder / "store.pem"
        self.tls = self.make_certificate() if tls else None
        super().__init__(lab, DoorwayHandler)
        self.url = f"{'https' if tls else 'http'}://{self.address}"

    def make_certificate(self):
        """Its key lies in the same file."""
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=store"
        command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-"]
        self.certificate.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate)
        return tls

    def get_request(self):
        connection, peer = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, peer

    def count(self, method):
        return sum(head.startswith(method) for head in self.seen)


class DoorwayHandler(Handler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(f"{self.requestline}\n{self.headers}")
        status = self.server.rule(self, body)
        if status is None:
            self.pass_on(body)
        elif status == HANG_UP:
            self.close_connection = True
        else:
            self.begin_reply(status)

    do_PUT = do_DELETE = do_GET

    def pass_on(self, body):
        with closing(http.client.HTTPConnection(*self.server.store)) as store:
            store.request(self.command, self.path, body, dict(self.headers))
            reply = store.getresponse()
            content = reply.read()
        self.begin_reply(reply.status, len(content))
        self.wfile.write(content[: self.server.max_reply])
        self.close_connection = len(content) > self.server.max_reply
