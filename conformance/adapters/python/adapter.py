"""A tickspec adapter. Run it with `tickspec check -- python3 adapter.py`."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import virtual_clock  # isort: skip (before the netcode)  # role: stack rollback replica world
import authority  # role: authority
import codec  # role: codec
import frame_buffer  # role: frame_buffer
import host
import lockstep_client  # role: lockstep_client
import predictor  # role: predictor
import replica  # role: replica
import room  # role: room
import stack  # role: stack
import stdio_loop

# only for rollback: import rollback
# only for world: import world

Json = dict[str, Any]

# Each entry is called with the case's configuration, and whether packets are "messages".
ROLES: dict[str, Callable[[Json, bool], host.Host]] = {
    "codec": host.wrap(codec.Steps),  # role: codec
    "room": host.wrap(room.Steps),  # role: room
    "frame_buffer": host.wrap(frame_buffer.Steps),  # role: frame_buffer
    "lockstep_client": host.wrap(lockstep_client.Steps),  # role: lockstep_client
    "authority": host.wrap(authority.Steps),  # role: authority
    "predictor": host.wrap(predictor.Steps),  # role: predictor
    "stack": virtual_clock.wrap(stack.Steps),  # role: stack
    "replica": virtual_clock.wrap(replica.Steps),  # role: replica
    # only for rollback: "stack": virtual_clock.wrap(rollback.Steps),
    # only for world: "replica": virtual_clock.wrap(world.Steps),
}
FEATURES = ["repair_budget", "kick", "end", "arbiter"]


class Adapter:
    def __init__(self, messages: bool) -> None:
        self.messages = messages
        # By the `node` of their requests, which only `many_nodes` brings.
        self.roles: dict[int | None, host.Host] = {}

    def handle(self, request: Json) -> Json:
        if request["op"] == "hello":
            return {
                "protocol": 1,
                "name": "python",
                "roles": list(ROLES),
                "packets": "messages" if self.messages else "bytes",
                "features": FEATURES,
                "stack": stack.HELLO,  # role: stack
                "replica": replica.HELLO,  # role: replica
                # only for rollback: "stack": rollback.HELLO,
                # only for world: "replica": world.HELLO,
            }
        node = request.get("node")
        if request["op"] == "reset":
            # A reset that fails must not leave the old case running.
            if node in self.roles:
                self.roles.pop(node).close()
            make = ROLES[request["role"]]
            self.roles[node] = make(request.get("config") or {}, self.messages)
            return {}
        if node not in self.roles:
            raise ValueError("no case has begun: send reset first")
        return self.roles[node].step(request)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--messages",
        action="store_true",
        help="exchange packets as decoded JSON instead of hex datagrams",
    )
    stdio_loop.serve(Adapter(parser.parse_args().messages).handle)


if __name__ == "__main__":
    main()
