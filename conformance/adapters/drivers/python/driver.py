"""Plays one player against server.py. Put your own client in the place of `Client`."""

import contextlib
import json
import socket
import sys
import threading
import time
from typing import Any

from framing import HEADER, Message, encode, length_in, with_length

# What your server does. Leave out what it does not, and that goes untested.
HELLO: Message = {
    "players": 3,
    "first_frame": 0,
    "tick_ms": 50,
    "timeout_ms": 4000,
    "max_input": 1000,
    "leaves": True,
    "rejoins": True,
    "rooms": True,
    "raw": True,
    "forge": True,
    "promises": ["once", "ordered", "all"],
}
HEARTBEAT = 0.5

printing = threading.Lock()


def report(event: str, **fields: Any) -> None:
    with printing:
        print(json.dumps({"ev": event, **fields}), flush=True)


class Client:
    def __init__(self) -> None:
        self.connection: socket.socket | None = None
        self.sending = threading.Lock()
        self.room = 0
        self.seat = 0
        self.key = ""
        self.next_frame = 0

    def connect(self, ports: dict[str, int], login: Message) -> None:
        [port] = ports.values()
        connection = socket.create_connection(("127.0.0.1", port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        report("sent", hex=encode(login).hex())
        connection.sendall(with_length(encode(login)))
        self.connection = connection
        threading.Thread(target=self.listen, args=[connection], daemon=True).start()

    def send(self, message: Message) -> None:
        report("sent", hex=encode(message).hex())
        self.send_bytes(encode(message))

    def send_bytes(self, body: bytes) -> None:
        # If the connection has ended, the listener says so.
        with self.sending, contextlib.suppress(OSError):
            if self.connection is not None:
                self.connection.sendall(with_length(body))

    def listen(self, connection: socket.socket) -> None:
        stream = connection.makefile("rb")
        with contextlib.suppress(OSError):
            while len(header := stream.read(HEADER)) == HEADER:
                body = stream.read(length_in(header))
                if len(body) < length_in(header) or connection is not self.connection:
                    break
                self.take(json.loads(body))
        # After a rejoin, the end of the old connection is no news.
        if connection is self.connection:
            report("closed", why="the connection has ended")

    def take(self, message: Message) -> None:
        if message["type"] == "start":
            self.seat = message["seat"]
            self.key = message["key"]
            report("playing", seat=self.seat)
        elif message["type"] == "frame":
            self.next_frame = message["frame"] + 1
            inputs = [[seat, token] for seat, token, _ in message["inputs"]]
            report("frame", frame=message["frame"], inputs=inputs)

    def keep_alive(self) -> None:
        while True:
            time.sleep(HEARTBEAT)
            self.send({"type": "ping"})


def obey(client: Client, request: Message) -> None:
    if request["op"] == "join":
        client.room = request["room"]
        client.connect(request["ports"], {"type": "join", "room": client.room})
    elif request["op"] == "input":
        seat = request.get("claim", client.seat)
        token = request["token"]
        pad = "x" * request["pad"]
        client.send({"type": "input", "seat": seat, "token": token, "pad": pad})
    elif request["op"] == "rejoin":
        login = {"type": "rejoin", "room": client.room, "key": client.key}
        client.connect(request["ports"], {**login, "next": client.next_frame})
    elif request["op"] == "raw":
        client.send_bytes(bytes.fromhex(request["hex"]))
    elif request["op"] == "leave":
        client.send({"type": "leave"})
        sys.exit()


def main() -> None:
    report("hello", **HELLO)
    client = Client()
    threading.Thread(target=client.keep_alive, daemon=True).start()
    for line in sys.stdin:
        obey(client, json.loads(line))


if __name__ == "__main__":
    main()
