"""Counts the bytes between a lab's master and all who call it."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

from lab import Lab


class Meter(socketserver.ThreadingTCPServer):
    """Starts the lab's master, with invites that lead through here."""

    daemon_threads = True

    def __init__(self, lab: Lab) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.master = ("127.0.0.1", lab.port)
        self.bytes = 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        lab.start_master("--url", f"https://127.0.0.1:{self.server_address[1]}")

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def finish_request(self, request: object, _: object) -> None:
        assert isinstance(request, socket.socket)
        with suppress(OSError), socket.create_connection(self.master) as master:
            other_end = {master: request, request: master}
            while data := (end := select.select(list(other_end), [], [])[0][0]).recv(1 << 20):
                self.bytes += len(data)
                other_end[end].sendall(data)
