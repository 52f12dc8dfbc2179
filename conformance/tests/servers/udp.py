"""A frame-sync game over UDP, with repair on request: udp.py server PORT, or udp.py driver.

The server takes each player's newest input in each tick, and knows players by their addresses.
"""

import json
import queue
import select
import socket
import sys
import threading
import time

PLAYERS = 2
TICK = 0.04
TIMEOUT = 3.0
BATCH = 40


class Player:
    def __init__(self, seat):
        self.seat = seat
        self.heard = time.monotonic()
        self.sequence = -1
        self.token = 0


class Server:
    def __init__(self, port):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", port))
        self.players = {}
        self.frames = []
        self.has_started = False

    def send(self, address, *message):
        self.socket.sendto(json.dumps(message).encode(), address)

    def take(self, address, verb, *fields):
        if verb == "join" and address not in self.players and not self.has_started:
            seats = {player.seat for player in self.players.values()}
            self.players[address] = Player(min(set(range(PLAYERS)) - seats))
            self.has_started = len(self.players) == PLAYERS
        player = self.players.get(address)
        if player is None:
            return self.send(address, "refused")
        player.heard = time.monotonic()
        if verb == "join" and self.has_started:
            self.send(address, "start", player.seat)
        elif verb == "input" and int(fields[0]) > player.sequence:
            player.sequence, player.token = map(int, fields)
        elif verb == "repair":
            first = max(0, int(fields[0]))
            self.send(address, "frames", first, self.frames[first : first + BATCH])
        elif verb == "leave":
            del self.players[address]

    def tick(self):
        for address, player in list(self.players.items()):
            if time.monotonic() - player.heard > TIMEOUT:
                del self.players[address]
                self.send(address, "refused")
        if not self.has_started:
            return
        frame = [[player.seat, player.token] for player in self.players.values()]
        self.frames.append(frame)
        for address, player in self.players.items():
            player.token = 0
            self.send(address, "frames", len(self.frames) - 1, [frame])

    def run(self):
        due = time.monotonic()
        while True:
            if select.select([self.socket], [], [], max(0, due - time.monotonic()))[0]:
                try:
                    datagram, address = self.socket.recvfrom(65536)
                    self.take(address, *json.loads(datagram))
                except (OSError, ValueError, TypeError, LookupError, OverflowError):
                    pass
                except RecursionError:
                    print("a datagram is nested too deeply")
            if time.monotonic() >= due:
                due += TICK
                self.tick()


def report(event, **fields):
    print(json.dumps({"ev": event, **fields}), flush=True)


class Client:
    def __init__(self, port):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.connect(("127.0.0.1", port))
        self.is_playing = False
        self.frames = set()
        self.next = 0
        self.sequence = 0

    def send(self, *message):
        report("sent", hex=json.dumps(message).encode().hex())
        self.socket.send(json.dumps(message).encode())

    def take(self, verb, *fields):
        if verb == "refused":
            report("closed")
            sys.exit()
        elif verb == "start" and not self.is_playing:
            self.is_playing = True
            report("playing", seat=fields[0])
        elif verb == "frames":
            for number, inputs in enumerate(fields[1], fields[0]):
                self.frames.add(number)
                report("frame", frame=number, inputs=inputs)

    def tick(self):
        while self.next in self.frames:
            self.next += 1
        if not self.is_playing:
            self.send("join")
        elif len(self.frames) > self.next:
            self.send("repair", self.next)
        else:
            self.send("ping")

    def obey(self, request):
        if request["op"] == "input":
            self.sequence += 1
            self.send("input", self.sequence, request["token"])
        elif request["op"] == "raw":
            self.socket.send(bytes.fromhex(request["hex"]))
        elif request["op"] == "leave":
            self.send("leave")
            sys.exit()


def drive():
    report(
        "hello",
        players=PLAYERS,
        first_frame=0,
        tick_ms=1000 * TICK,
        timeout_ms=1000 * TIMEOUT,
        leaves=True,
        raw=True,
        promises=["once", "ordered"],
    )
    [port] = json.loads(sys.stdin.readline())["ports"].values()
    client = Client(port)
    # Windows cannot wait on a pipe and a socket together.
    work = queue.Queue()

    def forward(action, source):
        for item in source:
            work.put((action, item))

    requests = ([json.loads(line)] for line in sys.stdin)
    datagrams = iter(lambda: json.loads(client.socket.recv(65536)), None)
    ticks = iter(lambda: time.sleep(0.1) or [], None)
    sources = {client.obey: requests, client.take: datagrams, client.tick: ticks}
    for source in sources.items():
        threading.Thread(target=forward, args=source, daemon=True).start()
    client.tick()
    while True:
        action, arguments = work.get()
        action(*arguments)


if sys.argv[1] == "server":
    Server(int(sys.argv[2])).run()
else:
    drive()
