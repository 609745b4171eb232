"""A loopback relay in front of a database, which can lose a commit or its answer, or act like a proxy."""

import contextlib
import re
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
        self.links = []
        self.frozen = set()  # links whose statements go unanswered; None stands for all
        self.rewrites = {}  # of what clients send, each to a text of the same length

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        client, relay, is_claiming = self.request, self.server, False
        relay.links.append(self)
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", relay.target_port)) as server:
            while data := (sender := select.select([client, server], [], [])[0][0]).recv(65536):
                if sender is client:
                    # Like a proxy, it still lets a client log in.
                    if {self, None} & relay.frozen and re.search(rb"(?i)select|begin|transaction", data):
                        continue
                    for old, new in relay.rewrites.items():
                        data = data.replace(old, new)
                is_claiming = is_claiming or b"INSERT INTO allocations" in data
                if relay.loses and is_claiming and sender is client and b"COMMIT" in data.replace(b"COMMITTED", b""):
                    loses, relay.loses = relay.loses, None
                    if loses == "answer":
                        server.sendall(data)
                        server.recv(65536)
                    return
                (server if sender is client else client).sendall(data)
