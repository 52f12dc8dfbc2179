"""The snapshot client: spec/predictor.md.

`Predictor` takes and returns decoded packets. Only `Steps` uses the codec.
Times are whole microseconds, unless a name says otherwise.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

import arena
import codec
import protobuf
from arena import Position, Unit

Json = dict[str, Any]
Packet = dict[str, Any]
Command = dict[str, Any]

MAX_QUEUE = 16
MAX_UNACKNOWLEDGED = 128
MAX_COMMANDS_PER_PACKET = 64
MAX_DELTA_SECONDS = 0.25
KEPT_SNAPSHOTS = 32


@dataclass
class Snapshot:
    tick: int
    ack: int
    queued: int
    units: dict[int, Unit]  # By id, ascending.
    gold: dict[int, int]  # By player.


@dataclass
class Offset:
    x: float = 0.0
    y: float = 0.0
    time_left: int = 0  # Until it is zero.


class Predictor:
    def __init__(
        self,
        player: int = 0,
        tick_ms: int = 50,
        delay_ms: int = 100,
        smooth_ms: int = 200,
        threshold: float = 0.5,
        snap_distance: float = 50,
    ) -> None:
        self.player = player
        self.tick_length = tick_ms * 1000
        self.delay = delay_ms * 1000
        self.smooth_time = smooth_ms * 1000
        self.threshold = threshold
        self.snap_distance = snap_distance

        self.queue: deque[Command] = deque()
        self.made = False
        self.buffer: list[Command] = []  # The commands after the newest `ack`.
        self.must_send = False
        self.ticks = 0
        self.leftover = 0

        self.newest = Snapshot(tick=0, ack=0, queued=0, units={}, gold={})
        # predictor.remote.bound
        self.kept: deque[Snapshot] = deque(maxlen=KEPT_SNAPSHOTS)
        self.playback = 0
        self.predicted: dict[int, Unit] = {}  # The own units, by id.
        self.offsets: dict[int, Offset] = {}  # One for each own unit.

    # Making commands

    def predict_input(self, order: Command) -> bool:
        """Return whether the input was accepted. Call `take_packets` afterwards."""
        # predictor.input.refuse
        if "move" in order and not arena.move_target(order).is_valid():
            return False
        if "train" in order and order["train"]["kind"] not in arena.KINDS:
            return False
        if "move" in order and self.queue and "move" in self.queue[-1]:
            self.queue[-1] = order
        elif len(self.queue) < MAX_QUEUE:
            self.queue.append(order)
        else:
            return False
        self._issue()
        return True

    def _can_make(self) -> bool:
        # predictor.command.bound
        return not self.made and len(self.buffer) < MAX_UNACKNOWLEDGED

    def _make(self, command: Command) -> None:
        self.buffer.append(command)
        arena.steer(self.predicted.values(), command)  # predictor.input.predict
        self.made = True
        self.must_send = True

    def _issue(self) -> None:
        if self.queue and self._can_make():
            self._make(self.queue.popleft())

    def _end_tick(self) -> None:
        # predictor.command.each_tick
        self._issue()
        if self._can_make():
            self._make({})
        self.ticks += 1
        # predictor.command.pace
        self.made = self.ticks % 8 == 0 and self.newest.queued >= 2
        self._issue()
        self.must_send = True

    def take_packets(self) -> list[Packet]:
        """Return what the calls since the last one have left to send."""
        # predictor.command.send
        must_send, self.must_send = self.must_send, False
        if not must_send or not self.buffer:
            return []
        commands = self.buffer[:MAX_COMMANDS_PER_PACKET]
        return [{"commands": {"first": self.newest.ack + 1, "commands": commands}}]

    # Time

    def update(self, delta_seconds: float) -> None:
        """Let time pass. Call `take_packets` afterwards."""
        # predictor.time.bad
        if not math.isfinite(delta_seconds) or delta_seconds <= 0:
            return
        delta_seconds = min(delta_seconds, MAX_DELTA_SECONDS)
        # predictor.time.advance
        if not self.kept:
            return
        elapsed = math.floor(delta_seconds * 1e6 + 0.5)
        ticks, self.leftover = divmod(self.leftover + elapsed, self.tick_length)
        for _ in range(ticks):
            self._end_tick()
        self._shrink_offsets(elapsed)
        # predictor.remote.clock
        self.playback = min(self.playback + elapsed, self._time_of(self.newest))

    # Taking a snapshot

    def receive(self, packet: Packet) -> None:
        snapshot = _read_snapshot(packet["snapshot"]) if "snapshot" in packet else None
        if snapshot is None:  # predictor.snapshot.invalid
            return
        acknowledged = snapshot.ack - self.newest.ack
        # predictor.snapshot.stale
        if snapshot.tick <= self.newest.tick or acknowledged < 0:
            return
        if acknowledged > len(self.buffer):  # predictor.snapshot.future
            return
        del self.buffer[:acknowledged]  # predictor.snapshot.ack
        self._reconcile(snapshot)
        self._catch_up(snapshot)
        self.newest = snapshot
        self.kept.append(snapshot)

    # Reconciling

    def _reconcile(self, snapshot: Snapshot) -> None:
        # predictor.reconcile.replay
        units = [replace(u) for u in snapshot.units.values() if u.owner == self.player]
        for command in self.buffer:
            arena.steer(units, command)
        self.offsets = {unit.id: self._corrected_offset(unit) for unit in units}
        self.predicted = {unit.id: unit for unit in units}

    def _corrected_offset(self, unit: Unit) -> Offset:
        if unit.id not in self.predicted:
            return Offset()
        old, offset = self.predicted[unit.id].position, self.offsets[unit.id]
        error_x, error_y = old.x - unit.position.x, old.y - unit.position.y
        total_x, total_y = offset.x + error_x, offset.y + error_y
        if math.hypot(error_x, error_y) <= self.threshold:
            return offset  # predictor.reconcile.accept
        if math.hypot(total_x, total_y) > self.snap_distance:
            return Offset()  # predictor.reconcile.snap
        return Offset(total_x, total_y, self.smooth_time)  # predictor.reconcile.smooth

    def _shrink_offsets(self, elapsed: int) -> None:
        # predictor.smooth.monotonic, predictor.smooth.converge: a straight line to zero
        for offset in self.offsets.values():
            time_left = max(offset.time_left - elapsed, 0)
            scale = time_left / offset.time_left if time_left else 0.0
            offset.x *= scale
            offset.y *= scale
            offset.time_left = time_left

    # Remote units

    def _time_of(self, snapshot: Snapshot) -> int:
        return snapshot.tick * self.tick_length

    def _catch_up(self, snapshot: Snapshot) -> None:
        # predictor.remote.clock
        lag = 2 * self.delay if self.kept else self.delay
        self.playback = max(self.playback, self._time_of(snapshot) - lag)

    def _remote_position(self, unit: Unit) -> Position:
        # predictor.remote.interpolate: walk back from the newest sample
        after_time, after = self._time_of(self.newest), unit.position
        if self.playback >= after_time:  # predictor.remote.rest
            return after
        for snapshot in reversed(self.kept):
            if unit.id not in snapshot.units:
                continue
            time, position = self._time_of(snapshot), snapshot.units[unit.id].position
            if time <= self.playback:
                alpha = (self.playback - time) / (after_time - time)
                return interpolate_position(position, after, alpha)
            after_time, after = time, position
        return after

    # The view

    def get_frontend_snapshot(self) -> Json:
        # predictor.view.units
        return {
            "units": [
                {
                    "id": str(unit.id),
                    "position": self._shown_position(unit).to_message(),
                    "health": [unit.health, arena.KINDS[unit.kind].health],
                    "unit_type": arena.KINDS[unit.kind].name,
                    "team_id": unit.team,
                }
                for unit in self.newest.units.values()
            ],
            "resources": [
                {"player": player, "gold": gold}
                for player, gold in self.newest.gold.items()
            ],
            "game_time": self.playback / 1e6,
        }

    def _shown_position(self, unit: Unit) -> Position:
        if unit.owner != self.player:
            return self._remote_position(unit)
        position, offset = self.predicted[unit.id].position, self.offsets[unit.id]
        return Position(position.x + offset.x, position.y + offset.y)


def _read_snapshot(message: dict[str, Any]) -> Snapshot | None:
    """Return None if the snapshot is invalid: predictor.snapshot.invalid."""
    listed = sorted(map(Unit.from_message, message["units"]), key=lambda unit: unit.id)
    units = {unit.id: unit for unit in listed}
    gold = {entry["player"]: entry["gold"] for entry in message["resources"]}
    if (
        len(listed) > arena.MAX_PLAYERS * arena.MAX_UNITS
        or len(units) < len(listed)
        or not all(_is_valid(unit) for unit in listed)
        or any(player >= arena.MAX_PLAYERS for player in gold)
        or len(gold) < len(message["resources"])
    ):
        return None
    return Snapshot(message["tick"], message["ack"], message["queued"], units, gold)


def _is_valid(unit: Unit) -> bool:
    return (
        unit.position.is_valid()
        and (unit.target is None or unit.target.is_valid())
        and unit.owner < arena.MAX_PLAYERS
        and unit.team <= 255
        and unit.kind in arena.KINDS
        and 0 < unit.health <= arena.KINDS[unit.kind].health
    )


def interpolate_position(current: Position, target: Position, alpha: float) -> Position:
    # predictor.remote.alpha
    if alpha <= 0 or math.isnan(alpha):
        return current
    if alpha >= 1:
        return target
    return Position(
        current.x + (target.x - current.x) * alpha,
        current.y + (target.y - current.y) * alpha,
    )


# Steps


class Steps:
    def __init__(self, config: Json, messages: bool) -> None:
        self.predictor = Predictor(
            player=config["player"],
            tick_ms=config["tick_ms"],
            delay_ms=config["delay_ms"],
            smooth_ms=config["smooth_ms"],
            threshold=config["threshold"],
            snap_distance=config["snap_distance"],
        )
        self.incoming = codec.Wire(arena.SERVER_PACKET, messages)
        self.outgoing = codec.Wire(arena.CLIENT_PACKET, messages)

    def step(self, request: Json) -> Json:
        op = request["op"]
        if op == "predict_input":
            order = protobuf.from_json(arena.COMMAND, request["input"])
            accepted = self.predictor.predict_input(order)
            return {"accepted": accepted, **self._state()}
        if op == "update":
            self.predictor.update(float(request["delta_time"]))
            return self._state()
        if op == "receive":
            packet = self.incoming.read(request["packet"])
            if packet is not None:  # predictor.snapshot.invalid
                self.predictor.receive(packet)
            return self._state()
        if op == "interpolate":
            current, target = (
                Position.from_message(protobuf.from_json(arena.POSITION, request[key]))
                for key in ("current", "target")
            )
            position = interpolate_position(current, target, float(request["alpha"]))
            return {"position": position.to_message()}
        raise ValueError(f"unknown op {op!r}")

    def _state(self) -> Json:
        predictor = self.predictor
        return {
            "send": [
                {"packet": self.outgoing.write(packet)}
                for packet in predictor.take_packets()
            ],
            "unacknowledged": len(predictor.buffer),
            "predicted": [
                {"id": str(unit.id), "position": unit.position.to_message()}
                for unit in predictor.predicted.values()
            ],
            "view": predictor.get_frontend_snapshot(),
        }
