"""Counts the bytes between a lab's master and all who call it, and can hold them to a link's speed."""

import select
import socket
import socketserver
import threading
import time
from contextlib import suppress

from lab import Lab

BURST_S = 0.005  # How far a wire may make up for a sleep that lasted too long.


class Wire:
    """One direction of the master's link, which all connections share."""

    def __init__(self, bytes_per_s: float) -> None:
        self.bytes = 0
        self.bytes_per_s = bytes_per_s
        self.free_at = 0.0
        self.lock = threading.Lock()

    def carry(self, count: int) -> None:
        with self.lock:
            self.bytes += count
            self.free_at = arrival = max(self.free_at, time.monotonic() - BURST_S) + count / self.bytes_per_s
        time.sleep(max(0, arrival - time.monotonic()))


class Tap(socketserver.ThreadingTCPServer):
    """Leads from a port of its own to another on loopback."""

    daemon_threads = True

    def __init__(self, target_port: int, bytes_per_s: float = float("inf")) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target = ("127.0.0.1", target_port)
        self.port = self.server_address[1]
        self.inward, self.outward = Wire(bytes_per_s), Wire(bytes_per_s)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def bytes(self) -> int:
        return self.inward.bytes + self.outward.bytes

    def finish_request(self, request: object, _: object) -> None:
        assert isinstance(request, socket.socket)
        with suppress(OSError), socket.create_connection(self.target) as target:
            for end in (target, request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            other_end = {target: request, request: target}
            while data := (end := select.select(list(other_end), [], [])[0][0]).recv(1 << 20):
                (self.outward if end is target else self.inward).carry(len(data))
                other_end[end].sendall(data)


class Meter(Tap):
    """Starts the lab's master, with invites that lead through here."""

    def __init__(self, lab: Lab, bytes_per_s: float = float("inf")) -> None:
        super().__init__(lab.port, bytes_per_s)
        lab.start_master("--url", f"https://127.0.0.1:{self.port}")
