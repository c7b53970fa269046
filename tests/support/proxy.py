"""A TCP proxy between two loopback ports, which can be made slow or silent."""

import math
import socket
import threading
import time
from contextlib import suppress


class Proxy:
    def __init__(self, target, port=0):
        self.target = target
        self.bytes_per_second = math.inf
        self._listener = socket.create_server(("127.0.0.1", port))
        self.port = self._listener.getsockname()[1]
        self._sockets = [self._listener]
        self._allowance = math.inf
        self._holding, self._let_go = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def hold_after(self, size):
        """From now on, a connection falls silent once it has carried this many more bytes one way."""
        self._allowance = size

    def is_holding(self):
        return self._holding.is_set()

    def let_go(self):
        self._let_go.set()

    def close(self):
        self.let_go()
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._sockets.append(client)
                server = socket.create_connection(("127.0.0.1", self.target))
                self._sockets.append(server)
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        carried = 0
        with suppress(OSError):
            while data := source.recv(2**18):
                if self._allowance < math.inf:
                    carried += len(data)
                if carried > self._allowance:
                    self._holding.set()
                    self._let_go.wait()
                time.sleep(len(data) / self.bytes_per_second)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
