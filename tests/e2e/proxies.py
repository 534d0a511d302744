"""Proxies on loopback that stand between a lab's programs and its master, and misbehave to order."""

import base64
import http.client
import select
import socket
import struct
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy(ThreadingHTTPServer):
    """Reaches the lab's master and nothing else, whatever it is asked for."""

    def __init__(self, lab, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.master = ("127.0.0.1", lab.port)
        self.address = f"127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, http.client.HTTPException):
            super().handle()

    def log_message(self, *_):
        pass

    def begin_reply(self, status, length=0):
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.end_headers()


class Tunnel(Proxy):
    """What HTTPS_PROXY names. It cuts each connection after `lifetime_s`."""

    def __init__(self, lab, login=None, lifetime_s=3600):
        self.authorization = login and "Basic " + base64.b64encode(login.encode()).decode()
        self.lifetime_s = lifetime_s
        self.targets = []
        self.cuts = 0
        super().__init__(lab, TunnelHandler)


class TunnelHandler(Handler):
    def do_CONNECT(self):
        self.close_connection = True
        self.server.targets.append(self.path)
        if self.headers["Proxy-Authorization"] != self.server.authorization:
            self.begin_reply(407)
            return
        with socket.create_connection(self.server.master) as master:
            self.wfile.write(b"HTTP/1.0 200 Connection established\r\n\r\n")
            self.relay({master: self.connection, self.connection: master})

    def relay(self, other_end):
        deadline = time.monotonic() + self.server.lifetime_s
        while (left_s := deadline - time.monotonic()) > 0:
            for end in select.select(list(other_end), [], [], left_s)[0]:
                if not (data := end.recv(1 << 16)):
                    return
                other_end[end].sendall(data)
        self.server.cuts += 1


class Gateway(Proxy):
    """A reverse proxy. It caps requests, and breaks off long replies: the first by stalling, if told to."""

    def __init__(self, lab, max_body=1 << 30, resets=False, max_reply=1 << 30, stalls=False):
        self.max_body, self.resets = max_body, resets
        self.max_reply, self.stalls = max_reply, stalls
        self.refused = []
        self.ranges = []
        self.passes_blobs = threading.Event()  # While it is clear, downloads wait.
        self.passes_blobs.set()
        super().__init__(lab, GatewayHandler)


class GatewayHandler(Handler):
    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        if length > self.server.max_body:
            self.refuse()
            return
        if self.headers["Range"]:
            self.server.ranges.append(self.headers["Range"])
        if self.command == "GET" and "/blobs/" in self.path:
            self.server.passes_blobs.wait()
        with closing(http.client.HTTPConnection(*self.server.master)) as master:
            master.request(self.command, self.path, self.rfile.read(length), dict(self.headers))
            reply = master.getresponse()
            self.pass_on(reply.status, reply.read())

    do_POST = do_PUT = do_GET

    def refuse(self):
        self.close_connection = True
        self.server.refused.append(self.path)
        if self.server.resets:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        else:
            self.begin_reply(413)

    def pass_on(self, status, body):
        self.begin_reply(status, len(body))
        self.wfile.write(body[: self.server.max_reply])
        if len(body) > self.server.max_reply:
            self.close_connection = True
            if self.server.stalls:
                self.server.stalls = False
                self.server.closing.wait()
