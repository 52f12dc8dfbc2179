"""A room behind a UDP socket on 127.0.0.1, with an admission of its own.

It stands for a third-party server. The first datagram from each new address takes the
next seat, and the match starts when the seats are full.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import random
import select
import socket
import sys
import time
from collections.abc import Callable

import codec
from room import Packet, Room, Sends

HOST = "127.0.0.1"

Decode = Callable[[bytes], "Packet | None"]  # None if the datagram is dropped.
Encode = Callable[[Packet], "list[bytes]"]  # A long packet may take several datagrams.


class Server:
    def __init__(
        self,
        udp: socket.socket,
        options: argparse.Namespace,
        decode: Decode,
        encode: Encode,
    ) -> None:
        self.udp, self.decode, self.encode = udp, decode, encode
        self.room = Room(options.seats)
        self.addresses: list[tuple[str, int]] = []  # By seat.
        self.password: bytes | None = options.password
        self.loss: float = options.loss
        # One for each direction, so that the timing of one does not change the other.
        self.inbound = random.Random(f"in {options.seed}")
        self.outbound = random.Random(f"out {options.seed}")

    def run(self, tick_rate: float, seconds: float) -> None:
        next_tick = time.monotonic()
        stop = next_tick + seconds
        while (now := time.monotonic()) < stop:
            if now >= next_tick:
                self.send(self.room.tick())
                # After a pause, go on from now instead of sending a burst of ticks.
                next_tick = max(next_tick + 1 / tick_rate, now)
            wait = max(min(next_tick, stop) - time.monotonic(), 0)
            if select.select([self.udp], [], [], wait)[0]:
                try:
                    datagram, address = self.udp.recvfrom(65536)
                except (BlockingIOError, ConnectionError):
                    continue  # Windows reports a client's closed port here.
                self.receive(address, datagram)

    def receive(self, address: tuple[str, int], datagram: bytes) -> None:
        if self.inbound.random() < self.loss:
            return
        if address not in self.addresses:
            full = len(self.addresses) == self.room.seats
            if full or self.password not in (None, datagram):
                return
            self.addresses.append(address)
            if len(self.addresses) == self.room.seats:
                self.room.start()
        if datagram == self.password:  # A client may repeat it. It is not a packet.
            return
        packet = self.decode(datagram)
        if packet is not None:
            self.send(self.room.receive(self.addresses.index(address), packet))

    def send(self, sends: Sends) -> None:
        for seat, datagram in [(s, part) for s, p in sends for part in self.encode(p)]:
            if self.outbound.random() >= self.loss:
                with contextlib.suppress(OSError):  # The same as a loss on the way.
                    self.udp.sendto(datagram, self.addresses[seat])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seats", type=int, required=True, metavar="N", help="from 1 to 16")
    add("--port", type=int, default=0, metavar="P", help="default: 0, any free port")
    add("--tick-rate", type=float, default=30, metavar="HZ", help="default: 30")
    add("--loss", type=float, default=0, metavar="P", help="each way; default: 0")
    add("--seed", type=int, default=1, metavar="N", help="for --loss; default: 1")
    add("--seconds", type=float, default=60, metavar="S", help="to run; default: 60")
    add("--password", type=os.fsencode, metavar="TEXT", help="only this takes a seat")
    options = parser.parse_args()
    for valid, complaint in [
        (1 <= options.seats <= 16, "--seats must be from 1 to 16"),
        (0 <= options.port <= 65535, "--port must be from 0 to 65535"),
        (0.01 <= options.tick_rate <= 1000, "--tick-rate must be from 0.01 to 1000"),
        (0 <= options.loss <= 1, "--loss must be from 0 to 1"),
        (0 < options.seconds < math.inf, "--seconds must be finite and above 0"),
    ]:
        if not valid:
            parser.error(complaint)
    return options


def main(decode: Decode, encode: Encode) -> None:
    options = parse_options()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        try:
            udp.bind((HOST, options.port))
        except OSError as error:
            sys.exit(f"cannot listen on {HOST}:{options.port}: {error.strerror}")
        udp.setblocking(False)
        print(f"listening on {HOST}:{udp.getsockname()[1]}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            Server(udp, options, decode, encode).run(options.tick_rate, options.seconds)


if __name__ == "__main__":
    main(
        lambda datagram: codec.decode_packet(codec.CLIENT_PACKET, datagram),
        lambda packet: [codec.encode_packet(codec.SERVER_PACKET, packet)],
    )
