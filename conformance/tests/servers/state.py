"""A state server with a thread for each connection, and lines of JSON over TCP.

Run it as state.py server PORT, or as state.py driver.
"""

import contextlib
import json
import queue
import socket
import sys
import threading

PLAYERS = 2


class Connection:
    def __init__(self, peer):
        self.peer = peer
        self.outbox = queue.Queue()
        threading.Thread(target=self.write, daemon=True).start()

    def write(self):
        with contextlib.suppress(OSError):
            while True:
                self.peer.sendall(self.outbox.get())

    def send(self, message):
        self.outbox.put(json.dumps(message).encode() + b"\n")


class Room:
    def __init__(self):
        self.world = {}
        self.connections = {}

    def change(self, name, avatar):
        self.world[name] = avatar
        for connection in self.connections.values():
            connection.send({"patch": {name: avatar}})

    def enter(self, name, connection):
        if name not in self.world:
            if len(self.world) == PLAYERS:
                raise ValueError("the room is full")
            self.change(name, {"token": 0})
        self.connections[name] = connection
        connection.send({"whole": self.world})


rooms = {}
lock = threading.Lock()


def attend(peer):
    connection = Connection(peer)
    lines = peer.makefile("rb")
    with peer, lines, contextlib.suppress(Exception):
        login = json.loads(lines.readline())
        name = str(login["name"])
        with lock:
            room = rooms.setdefault(login["room"], Room())
            room.enter(name, connection)
        for line in lines:
            message = json.loads(line)
            with lock:
                room.change(name, {"token": message["token"], "pad": message["pad"]})


def serve(port):
    listener = socket.create_server(("127.0.0.1", port))
    while True:
        peer, _ = listener.accept()
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=attend, args=[peer], daemon=True).start()


def report(event, **fields):
    with lock:
        print(json.dumps({"ev": event, **fields}), flush=True)


class Client:
    peer = None

    def __init__(self, login):
        self.login = login
        self.world = {}

    def connect(self, ports):
        self.peer = socket.create_connection(("127.0.0.1", *ports.values()))
        self.peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.send(self.login)
        threading.Thread(target=self.listen, args=[self.peer], daemon=True).start()

    def send(self, message):
        with contextlib.suppress(OSError):
            self.peer.sendall(json.dumps(message).encode() + b"\n")

    def listen(self, peer):
        with contextlib.suppress(OSError, ValueError):
            for line in peer.makefile("rb"):
                message = json.loads(line)
                if "whole" in message:
                    self.world = message["whole"]
                    report("playing")
                self.world.update(message.get("patch", {}))
                tokens = {name: avatar["token"] for name, avatar in self.world.items()}
                report("world", world=tokens)
        if peer is self.peer:
            report("closed")


def drive():
    abilities = {"leaves": True, "rejoins": True, "rooms": True}
    report("hello", players=PLAYERS, max_input=4000, **abilities)
    for request in map(json.loads, sys.stdin):
        if request["op"] == "join":
            client = Client({"room": request["room"], "name": request["player"]})
        if request["op"] in ("join", "rejoin"):
            client.connect(request["ports"])
        elif request["op"] == "input":
            client.send({"token": request["token"], "pad": "x" * request["pad"]})
        elif request["op"] == "leave":
            client.peer.shutdown(socket.SHUT_RDWR)


if sys.argv[1] == "server":
    serve(int(sys.argv[2]))
else:
    drive()
