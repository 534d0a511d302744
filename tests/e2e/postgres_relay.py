"""A network between a master and PostgreSQL that fails on demand."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, postgres):
        super().__init__(("127.0.0.1", 0), Relaying)
        self.far_port = postgres.port
        self.is_open = threading.Event()  # While it is not, nothing passes and nobody is told.
        self.is_open.set()
        self.doomed = None  # The commit of the next transaction with these bytes goes unanswered.
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.is_open.set()
        self.shutdown()
        self.server_close()

    def route(self, url):
        return url.replace(f":{self.far_port}/", f":{self.server_address[1]}/")


class Relaying(BaseRequestHandler):
    def handle(self):
        relay, master, is_doomed = self.server, self.request, False
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.far_port)) as database:
            for end in (master, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([master, database], [], [])[0][0]
                data = source.recv(1 << 16)
                relay.is_open.wait()
                if relay.doomed and relay.doomed in data:
                    relay.doomed, is_doomed = None, True
                if not data or (is_doomed and source is database and b"COMMIT" in data):
                    return
                (database if source is master else master).sendall(data)
