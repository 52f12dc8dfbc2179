"""A small lockstep game on real UDP sockets, played by bots, for `tickspec run`.

    game.py server LISTEN PLAYERS       relays every player's inputs
    game.py client SERVER SEAT PLAYERS  plays through that server
    game.py peer PEERS SEAT             plays with no server

Every packet says how many of each seat's inputs its sender has, and carries
those that its receiver has not yet reported.
"""

import json
import random
import select
import socket
import sys
import time
import zlib
from dataclasses import dataclass, field
from typing import Any

Address = tuple[str, int]

TICK = 1 / 30
TIMEOUT = 6.0
# How far a player's inputs may run ahead of its game, and how many of one
# seat's go in a packet.
LEAD = 90
BATCH = 16


@dataclass
class Neighbour:
    # The seats whose inputs we send to it.
    seats: list[int]
    is_greeted: bool = False
    has: dict[int, int] = field(default_factory=dict)
    heard_at: float = field(default_factory=time.monotonic)


class Node:
    def __init__(self, listen: Address, seat: int | None, players: int) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(listen)
        self.seat = seat
        self.neighbours: dict[Address, Neighbour] = {}
        self.inputs: list[list[int]] = [[] for _ in range(players)]
        self.applied = [0] * players
        self.frame = 0
        self.state = 0

    def send(self, to: Address, packet: dict[str, Any]) -> None:
        self.socket.sendto(json.dumps(packet, separators=(",", ":")).encode(), to)

    def receive(self, sender: Address, packet: dict[str, Any]) -> None:
        if "hello" in packet:
            if self.seat is None and sender not in self.neighbours:
                others = [s for s in range(len(self.inputs)) if s != packet["hello"]]
                self.neighbours[sender] = Neighbour(others, is_greeted=True)
            self.send(sender, {"welcome": True})
        neighbour = self.neighbours.get(sender)
        if neighbour is None:
            return
        neighbour.heard_at = time.monotonic()
        neighbour.is_greeted |= "welcome" in packet
        for seat, count in enumerate(packet.get("has", [])):
            neighbour.has[seat] = max(neighbour.has.get(seat, 0), count)
        for seat, first, inputs in packet.get("inputs", []):
            known = self.inputs[seat]
            if first <= len(known):
                known.extend(inputs[len(known) - first :])

    def tick(self) -> None:
        if self.seat is not None and len(self.inputs[self.seat]) < self.frame + LEAD:
            self.inputs[self.seat].append(random.randrange(1, 256))
        while all(len(known) > self.frame for known in self.inputs):
            self.play([known[self.frame] for known in self.inputs])
        for address, neighbour in self.neighbours.items():
            if not neighbour.is_greeted:
                self.send(address, {"hello": self.seat})
            elif time.monotonic() - neighbour.heard_at > TIMEOUT:
                print("tickspec disconnected", flush=True)
                sys.exit(1)
            else:
                self.send(address, self.news(neighbour))

    def news(self, neighbour: Neighbour) -> dict[str, Any]:
        inputs = []
        for seat in neighbour.seats:
            first = neighbour.has.get(seat, 0)
            inputs.append([seat, first, self.inputs[seat][first : first + BATCH]])
        return {"has": [len(known) for known in self.inputs], "inputs": inputs}

    def play(self, inputs: list[int]) -> None:
        self.state = zlib.crc32(bytes(inputs), self.state)
        for seat, pressed in enumerate(inputs):
            self.applied[seat] += pressed != 0
        if self.frame % 5 == 0:
            counts = ",".join(map(str, self.applied))
            line = f"frame={self.frame} hash={self.state:08x} inputs={counts}"
            print(f"tickspec {line}", flush=True)
        self.frame += 1

    def run(self) -> None:
        due = time.monotonic()
        while True:
            wait = max(0.0, due - time.monotonic())
            if select.select([self.socket], [], [], wait)[0]:
                try:
                    datagram, sender = self.socket.recvfrom(65536)
                except ConnectionResetError:  # Windows, when a peer is not yet up.
                    continue
                self.receive(sender, json.loads(datagram))
            else:
                due = time.monotonic() + TICK
                self.tick()


def address(text: str) -> Address:
    host, port = text.rsplit(":", 1)
    return host, int(port)


def main() -> None:
    match sys.argv[1:]:
        case ["server", listen, players]:
            node = Node(address(listen), None, int(players))
            print("tickspec ready", flush=True)
        case ["client", server, seat, players]:
            node = Node(("127.0.0.1", 0), int(seat), int(players))
            node.neighbours[address(server)] = Neighbour([int(seat)])
        case ["peer", peers, seat]:
            others = [address(peer) for peer in peers.split(",")]
            players_in_all = len(others)
            node = Node(others.pop(int(seat)), int(seat), players_in_all)
            node.neighbours = {other: Neighbour([int(seat)]) for other in others}
        case _:
            sys.exit(__doc__)
    node.run()


if __name__ == "__main__":
    main()
