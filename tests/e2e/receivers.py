"""A web server and a mail server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from lab import free_port, wait_until


def server_tls(folder, name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
    return context


class HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.get(self.path, 200)
        self.server.calls.append((self.path, body))
        if status is None:
            self.server.closing.wait()
            return
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(f"You have called {self.path}".encode())

    def log_message(self, *_):
        pass


class Hooks(ThreadingHTTPServer):
    """`statuses` has the answer for each path that is not to get 200. With None, it gets no answer."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), HookHandler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.calls, self.statuses, self.closing = [], {}, threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def bodies(self, path, least=0):
        def found():
            return [body for called, body in self.calls if called == path]

        wait_until(lambda: len(found()) >= least, f"{least} calls of {path}")
        return found()


class Mailbox:
    """It has no address that begins with "nobody"."""

    def __init__(self, host):
        self.port = free_port()
        self.envelopes = []
        self.options = ["--mail-server", f"{host}:{self.port}", "--mail-from", "grid@lab.example"]

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address.startswith("nobody"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.envelopes.append(envelope)
        return "250 OK"

    def mails(self, least=0):
        wait_until(lambda: len(self.envelopes) >= least, f"{least} mails")
        return [
            email.message_from_bytes(each.content, policy=email.policy.default) for each in self.envelopes
        ]


@contextmanager
def mail_server(host="127.0.0.1", **settings):
    mailbox = Mailbox(host)
    server = Controller(mailbox, host, mailbox.port, server_hostname="mailbox", **settings)
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
