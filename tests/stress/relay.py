"""A loopback relay in front of a database, which can lose a commit or its answer."""

import contextlib
import select
import socket
import socketserver
import threading

import sqlalchemy as sa


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, database_url):
        super().__init__(("127.0.0.1", 0), _Link)
        url = sa.make_url(database_url)
        self.target_port = url.port
        self.url = url.set(port=self.server_address[1]).render_as_string(hide_password=False)
        self.loses = None  # "commit" or "answer", once, in the next transaction that stores an allocation

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        client, relay, is_claiming = self.request, self.server, False
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", relay.target_port)) as server:
            while data := (sender := select.select([client, server], [], [])[0][0]).recv(65536):
                is_claiming = is_claiming or b"INSERT INTO allocations" in data
                if relay.loses and is_claiming and sender is client and b"COMMIT" in data.replace(b"COMMITTED", b""):
                    loses, relay.loses = relay.loses, None
                    if loses == "answer":
                        server.sendall(data)
                        server.recv(65536)
                    return
                (server if sender is client else client).sendall(data)
