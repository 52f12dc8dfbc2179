version: 1
role: room
cases:
  - name: end/thirty-ticks
    purpose: Each of 30 ticks announces the frame count, and the 31st need not.
    rules: [room.end.announce, room.end.final]
    steps:
      - start
      - tick:
        repeat: 40
      - end:
        expect: []
      - tick:
        repeat: 30
        expect: [{match_end: {frame_count: 40}}]
      - tick:
        repeat: 2
        expect: []

  - name: end/no-frames
    purpose: A match that ends before its first tick announces a count of zero.
    rules: [room.end.announce, room.end.final]
    steps:
      - start
      - end
      - tick:
        repeat: 30
        expect: [{match_end: {frame_count: 0}}]
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}
        expect: []

  - name: end/while-waiting
    purpose: An end before the start does nothing, then or later.
    rules: [room.end.final, room.start.waiting, room.send.unasked]
    steps:
      - end:
        expect: []
      - tick:
        expect: []
      - start
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 0]]}}]
      - end
      - tick:
        repeat: 30
        expect: [{match_end: {frame_count: 1}}]

  - name: end/for-good
    purpose: Neither a start, an input nor a second end revives the match or cuts the announcement short.
    rules: [room.end.final, room.start.once, room.end.announce]
    steps:
      - start
      - tick:
        repeat: 2
      - end
      - tick:
        repeat: 10
        expect: [{match_end: {frame_count: 2}}]
      - start:
        expect: []
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
        expect: []
      - tick:
        expect: [{match_end: {frame_count: 2}}]
      - end:
        expect: []
      - tick:
        repeat: 19
        expect: [{match_end: {frame_count: 2}}]

  - name: end/repair
    purpose: The last frame can be repaired long after the end, and no frame follows it.
    rules: [room.repair.answer, room.end.final, room.repair.nothing]
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - receive: {seat: 0, packet: {input_cmd: {input: 8}}}   # too late for any frame
      - end
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 9}}}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[0, 0], [7, 0]]}}]
      - tick:
        repeat: 300
      - receive: {seat: 1, packet: {frame_request: {from: 1, to: 9}}}
        expect: [{seat: 1, frames: {first_frame: 1, frames: [[7, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 2, to: 9}}}
        expect: []

  - name: end/kick
    purpose: A kick after the end changes no frame, and the other seat still hears of the end.
    rules: [room.end.announce, room.history.immutable]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - end
      - kick: {seat: 0}
      - tick:
        repeat: 30
        expect: [{seat: 1, match_end: {frame_count: 1}}]
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 0}}}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[7, 0]]}}]
