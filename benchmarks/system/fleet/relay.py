"""A TCP port on loopback in front of an embedded Postgres, which can go silent."""

import select
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from app.infra.db.embedded.cluster import DATABASE, SOCKET, USER


class Relay:
    def __init__(self, data: Path) -> None:
        self._target = str(data / SOCKET)
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self._flowing = threading.Event()
        self._flowing.set()
        self.port: int = self._listener.getsockname()[1]
        self.url = f"postgresql://{USER}@127.0.0.1:{self.port}/{DATABASE}"

    def freeze(self) -> None:
        """Connections stay open and new ones are taken, but no byte passes."""
        self._flowing.clear()

    def thaw(self) -> None:
        self._flowing.set()

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.thaw()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=[client], daemon=True).start()

    def _carry(self, client: socket.socket) -> None:
        with client, socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.connect(self._target)
            while True:
                ready, _, _ = select.select([client, server], [], [])
                self._flowing.wait()
                for source in ready:
                    if not (data := source.recv(1 << 18)):
                        return
                    (server if source is client else client).sendall(data)
