"""A small frame-sync server over TCP, to stand in for yours: server.py PORT."""

import asyncio
import json
import secrets
import sys
import time
from dataclasses import dataclass, field

from framing import HEADER, Message, encode, length_in, with_length

PLAYERS = 3
TICK = 0.05
TIMEOUT = 4.0
MAX_MESSAGE = 2000
# A player that is this many bytes behind is dropped, so that it holds nobody up.
MAX_BACKLOG = 16 << 20


@dataclass
class Seat:
    writer: asyncio.StreamWriter | None
    key: str = field(default_factory=secrets.token_hex)

    def send(self, body: bytes) -> None:
        if self.writer is None or self.writer.is_closing():
            return
        self.writer.write(with_length(body))
        if self.writer.transport.get_write_buffer_size() > MAX_BACKLOG:
            self.writer.transport.abort()


class Room:
    def __init__(self, number: int) -> None:
        self.number = number
        self.seats: list[Seat] = []
        self.frames: list[bytes] = []
        self.inputs: list[tuple[int, int, str]] = []
        self.clock: asyncio.Task[None] | None = None

    def join(self, writer: asyncio.StreamWriter) -> Seat:
        if len(self.seats) == PLAYERS:
            raise ValueError("the room is full")
        seat = Seat(writer)
        self.seats.append(seat)
        if len(self.seats) == PLAYERS:
            for each in self.seats:
                self.welcome(each)
            self.clock = asyncio.create_task(self.play())
        return seat

    def welcome(self, seat: Seat) -> None:
        number = self.seats.index(seat)
        seat.send(encode({"type": "start", "seat": number, "key": seat.key}))

    def rejoin(self, writer: asyncio.StreamWriter, key: str, first: int) -> Seat:
        [seat] = [seat for seat in self.seats if seat.key == key]
        missed = self.frames[first:]
        if seat.writer is not None:
            seat.writer.close()
        seat.writer = writer
        self.welcome(seat)
        for frame in missed:
            seat.send(frame)
        return seat

    def take_input(self, seat: Seat, message: Message) -> None:
        # The connection says whose input it is. The message may say anything.
        sender = self.seats.index(seat)
        self.inputs.append((sender, int(message["token"]), str(message["pad"])))

    def part(self, seat: Seat, writer: asyncio.StreamWriter) -> None:
        # The player may have come back already, on another connection.
        if seat.writer is writer:
            seat.writer = None
        if self.clock is None:
            self.seats.remove(seat)
        if not self.seats:
            del rooms[self.number]

    async def play(self) -> None:
        attended = time.monotonic()
        while time.monotonic() - attended < TIMEOUT:
            await asyncio.sleep(TICK)
            number = len(self.frames)
            frame = encode({"type": "frame", "frame": number, "inputs": self.inputs})
            self.frames.append(frame)
            self.inputs.clear()
            for seat in self.seats:
                seat.send(frame)
            if any(seat.writer for seat in self.seats):
                attended = time.monotonic()
        del rooms[self.number]


rooms: dict[int, Room] = {}


async def receive(reader: asyncio.StreamReader) -> Message:
    length = length_in(await reader.readexactly(HEADER))
    if length > MAX_MESSAGE:
        raise ValueError("the message is too long")
    message: Message = json.loads(await reader.readexactly(length))
    return message


def log_in(message: Message, writer: asyncio.StreamWriter) -> tuple[Room, Seat]:
    number = int(message["room"])
    if message["type"] == "rejoin":
        room = rooms[number]
        return room, room.rejoin(writer, message["key"], message["next"])
    room = rooms.setdefault(number, Room(number))
    return room, room.join(writer)


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    place = None
    try:
        while True:
            message = await asyncio.wait_for(receive(reader), TIMEOUT)
            if place is None:
                place = log_in(message, writer)
            elif message["type"] == "input":
                place[0].take_input(place[1], message)
            elif message["type"] == "leave":
                break
    except Exception as error:  # noqa: BLE001 - it may end only this connection
        print(f"a connection ends: {error!r}", flush=True)
    writer.close()
    if place is not None:
        place[0].part(place[1], writer)


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]))
    print("tickspec ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
