"""A private certificate authority and a proxy, both on free loopback ports."""

import asyncio
import base64
import contextlib
import ssl

import trustme

_LOGIN = "ann:p%40ss%23"  # as in an address
_AUTHORIZATION = f"Basic {base64.b64encode(b'ann:p@ss#').decode()}"


class Authority:
    """`tls` is for a server on 127.0.0.1, and `file` is what its clients must trust."""

    def __init__(self, folder):
        authority, self.file = trustme.CA(), folder / "authority.pem"
        authority.cert_pem.write_to_path(self.file)
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        # Through a proxy, Node checks the certificate of a bare address against "localhost".
        authority.issue_cert("127.0.0.1", "localhost").configure_cert(self.tls)


class Proxy:
    """Demands a login, tunnels to one port of this computer, and counts the tunnels."""

    def __init__(self, port, tls=None):
        self._port, self._tls, self._writers, self.tunnels = port, tls, [], 0

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._tunnel, "127.0.0.1", 0, ssl=self._tls)
        port = self._server.sockets[0].getsockname()[1]
        self.url = f"{'https' if self._tls else 'http'}://{_LOGIN}@127.0.0.1:{port}"
        return self

    async def __aexit__(self, *_):
        for closable in (self._server, *self._writers):
            closable.close()

    async def _tunnel(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        self._writers.append(writer)
        if not (head.startswith(f"CONNECT 127.0.0.1:{self._port} ") and _AUTHORIZATION in head):
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers.append(far_writer)
        self.tunnels += 1
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(65_536):
            writer.write(data)
