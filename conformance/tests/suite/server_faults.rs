//! `run --driver`, on servers with one mistake each.

use std::sync::Mutex;

use crate::run::side_by_side;
use crate::server::Design::{self, *};

pub struct Fault {
    name: &'static str,
    design: Design,
    /// One of the default cases that show it.
    case: u32,
    pub rule: &'static str,
    edits: &'static [(&'static str, &'static str)],
}

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "trusts-the-claimed-seat",
        design: Starter,
        case: 39,
        rule: "server.inputs.offered",
        edits: &[(
            "sender = self.seats.index(seat)",
            "sender = message[\"seat\"]",
        )],
    },
    Fault {
        name: "old-close-unseats-the-new",
        design: Starter,
        case: 8,
        rule: "server.match.progress",
        edits: &[("if seat.writer is writer:", "if seat.writer:")],
    },
    Fault {
        name: "catch-up-skips-a-frame",
        design: Starter,
        case: 7,
        rule: "server.frames.complete",
        edits: &[("self.frames[first:]", "self.frames[first + 1 :]")],
    },
    Fault {
        name: "short-history",
        design: Starter,
        case: 11,
        rule: "server.frames.complete",
        edits: &[("self.frames[first:]", "self.frames[first:][-100:]")],
    },
    Fault {
        name: "catch-up-is-of-other-frames",
        design: Starter,
        case: 7,
        rule: "server.frames.agree",
        edits: &[
            (
                "self.frames.append(frame)",
                "self.frames.append(frame.replace(b\"[0,\", b\"[0,0,0],[0,\"))",
            ),
            ("self.frames[first:]", "self.frames[max(0, first - 3) :]"),
        ],
    },
    Fault {
        name: "three-rejoins-at-most",
        design: Starter,
        case: 12,
        rule: "server.match.progress",
        edits: &[(
            "        missed = ",
            "        seat.returns = getattr(seat, \"returns\", 0) + 1\n        assert seat.returns <= 3\n        missed = ",
        )],
    },
    Fault {
        name: "catch-up-outgrows-the-client",
        design: Starter,
        case: 13,
        rule: "server.match.progress",
        edits: &[(
            "        self.welcome(seat)\n        for frame in missed:",
            "        if sum(map(len, missed)) > 30000:\n            writer.close()\n        self.welcome(seat)\n        for frame in missed:",
        )],
    },
    Fault {
        name: "waits-for-a-slow-reader",
        design: Starter,
        case: 6,
        rule: "server.rooms.isolation",
        edits: &[(
            "            if any(seat.writer",
            "            while any(s.writer and s.writer.transport.get_write_buffer_size() > 65536 for s in self.seats):\n                await asyncio.sleep(TICK)\n            if any(seat.writer",
        )],
    },
    Fault {
        name: "drops-frames-of-a-slow-reader",
        design: Starter,
        case: 6,
        rule: "server.frames.complete",
        edits: &[(
            "self.writer.is_closing():",
            "self.writer.transport.get_write_buffer_size() > 100000:",
        )],
    },
    Fault {
        name: "one-read-is-one-message",
        design: Starter,
        case: 43,
        rule: "server.players.kept",
        edits: &[(
            "await reader.readexactly(length)",
            "await reader.read(length)",
        )],
    },
    Fault {
        name: "null-ends-the-process",
        design: Starter,
        case: 23,
        rule: "server.process.alive",
        edits: &[(
            "    return message\n",
            "    if not isinstance(message, dict):\n        sys.exit(\"not an object\")\n    return message\n",
        )],
    },
    Fault {
        name: "a-leaver-stops-the-clock",
        design: Starter,
        case: 14,
        rule: "server.players.survive",
        edits: &[(
            "            seat.writer = None\n",
            "            seat.writer = None\n            self.clock and self.clock.cancel()\n",
        )],
    },
    Fault {
        name: "a-reset-ends-the-process",
        design: Starter,
        case: 16,
        rule: "server.process.alive",
        edits: &[(
            "    except Exception as error:",
            "    except ConnectionResetError:\n        sys.exit(1)\n    except Exception as error:",
        )],
    },
    Fault {
        name: "lobby-keeps-a-leaver",
        design: Starter,
        case: 30,
        rule: "server.players.survive",
        edits: &[("            self.seats.remove(seat)", "            pass")],
    },
    Fault {
        name: "rooms-share-their-inputs",
        design: Starter,
        case: 20,
        rule: "server.inputs.offered",
        edits: &[(
            "self.inputs: list[tuple[int, int, str]] = []",
            "self.inputs = globals().setdefault(\"INPUTS\", [])",
        )],
    },
    Fault {
        name: "few-rooms-ever",
        design: Starter,
        case: 22,
        rule: "server.rooms.isolation",
        edits: &[
            (
                "        self.number = number\n",
                "        self.number = number\n        assert len(rooms) < 6\n",
            ),
            ("        del rooms[self.number]\n\n\nrooms", "\n\nrooms"),
        ],
    },
    Fault {
        name: "one-too-many-restarts-the-match",
        design: Starter,
        case: 38,
        rule: "server.frames.agree",
        edits: &[(
            "raise ValueError(\"the room is full\")",
            "self.frames.clear()\n            raise ValueError(\"the room is full\")",
        )],
    },
    Fault {
        name: "a-silent-stranger-blocks-logins",
        design: Starter,
        case: 34,
        rule: "server.rooms.isolation",
        edits: &[(
            "            message = await asyncio.wait_for(receive(reader), TIMEOUT)\n",
            "            async with globals().setdefault(\"DOOR\", asyncio.Lock()) if place is None else asyncio.Lock():\n                message = await asyncio.wait_for(receive(reader), place and TIMEOUT)\n",
        )],
    },
    Fault {
        name: "one-input-for-each-tick",
        design: Starter,
        case: 2,
        rule: "server.inputs.all",
        edits: &[(
            "        self.inputs.append(",
            "        if sum(own[0] == sender for own in self.inputs) < 3:\n            self.inputs.append(",
        )],
    },
    Fault {
        name: "long-inputs-are-refused",
        design: Starter,
        case: 46,
        rule: "server.players.kept",
        edits: &[("MAX_MESSAGE = 2000", "MAX_MESSAGE = 1024")],
    },
    Fault {
        name: "frame-number-is-a-byte",
        design: Starter,
        case: 5,
        rule: "server.frames.agree",
        edits: &[(
            "number = len(self.frames)",
            "number = len(self.frames) % 256",
        )],
    },
    Fault {
        name: "short-timeout",
        design: Starter,
        case: 2,
        rule: "server.players.kept",
        edits: &[("TIMEOUT = 4.0", "TIMEOUT = 1.2")],
    },
    Fault {
        name: "never-repairs",
        design: Udp,
        case: 1,
        rule: "server.frames.complete",
        edits: &[("elif verb == \"repair\":", "elif verb == \"mend\":")],
    },
    Fault {
        name: "starts-once",
        design: Udp,
        case: 38,
        rule: "server.match.progress",
        edits: &[
            (
                "            self.has_started = len(self.players) == PLAYERS\n",
                "            self.has_started = len(self.players) == PLAYERS\n            for own, player in self.players.items() if self.has_started else ():\n                self.send(own, \"start\", player.seat)\n",
            ),
            ("if verb == \"join\" and self.has_started:", "if False:"),
        ],
    },
    Fault {
        name: "repeats-an-input",
        design: Udp,
        case: 0,
        rule: "server.inputs.once",
        edits: &[("            player.token = 0\n", "")],
    },
    Fault {
        name: "takes-late-inputs",
        design: Udp,
        case: 41,
        rule: "server.inputs.ordered",
        edits: &[
            (" and int(fields[0]) > player.sequence", ""),
            ("[\"once\", \"ordered\"]", "[\"ordered\"]"),
        ],
    },
    Fault {
        name: "keyed-by-ip-address",
        design: Udp,
        case: 34,
        rule: "server.match.progress",
        edits: &[(
            "and address not in self.players and",
            "and address[0] not in [own[0] for own in self.players] and",
        )],
    },
    Fault {
        name: "a-timeout-ends-the-process",
        design: Udp,
        case: 15,
        rule: "server.process.alive",
        edits: &[("in list(self.players.items()):", "in self.players.items():")],
    },
    Fault {
        name: "rejoiner-gets-no-snapshot",
        design: State,
        case: 7,
        rule: "server.world.agree",
        edits: &[(
            "connection.send({\"whole\": self.world})",
            "connection.send({\"whole\": dict.fromkeys(self.world, {\"token\": 0})})",
        )],
    },
    Fault {
        name: "rejoiner-is-a-spectator",
        design: State,
        case: 7,
        rule: "server.match.progress",
        edits: &[
            (
                "            room.enter(name, connection)\n",
                "            is_back = name in room.world\n            room.enter(name, connection)\n",
            ),
            (
                "                room.change(name, {\"token\": message",
                "                is_back or room.change(name, {\"token\": message",
            ),
        ],
    },
    Fault {
        name: "second-player-is-ignored",
        design: State,
        case: 0,
        rule: "server.match.progress",
        edits: &[(
            "                room.change(name, {\"token\": message",
            "                name == \"1\" or room.change(name, {\"token\": message",
        )],
    },
    Fault {
        name: "sends-under-the-lock",
        design: State,
        case: 6,
        rule: "server.rooms.isolation",
        edits: &[(
            "self.outbox.put(json.dumps(message).encode() + b\"\\n\")",
            "with contextlib.suppress(OSError):\n            self.peer.sendall(json.dumps(message).encode() + b\"\\n\")",
        )],
    },
    Fault {
        name: "rooms-share-a-world",
        design: State,
        case: 20,
        rule: "server.inputs.offered",
        edits: &[(
            "for connection in self.connections.values():",
            "for connection in [own for room in rooms.values() for own in room.connections.values()]:",
        )],
    },
];

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn each_planted_bug_is_caught() {
    let missed = Mutex::new(Vec::new());
    side_by_side(FAULTS, |fault| {
        let flags = format!(
            "--case server/{} --patience 5 --shrink-time 0 --format json",
            fault.case
        );
        let ran = fault.design.run(&fault.design.edited(fault.edits), &flags);
        if ran.code != 1 || ran.failures() != [fault.rule] {
            missed
                .lock()
                .unwrap()
                .push(format!("{}: {}{}", fault.name, ran.out, ran.err));
        }
    });
    let missed = missed.into_inner().unwrap();
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
