version: 1
role: room
cases:
  - name: input/last-wins
    purpose: Of several inputs between two ticks, the last replaces the rest, and none gets a reply.
    rules: [room.input.latest, room.send.unasked]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 1}}}
        expect: []
      - receive: {seat: 0, packet: {input_cmd: {input: 4}}}
        expect: []
      - receive: {seat: 0, packet: {input_cmd: {input: 2}}}
        expect: []
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[2, 0]]}}]
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[2, 0], [2, 0]]}}]

  - name: input/release
    purpose: An input of zero replaces a press, even one that no frame has held yet.
    rules: [room.input.latest]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - receive: {seat: 0, packet: {input_cmd: {input: 0}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 0}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 0], [0, 0]]}}]

  - name: input/all-32-bits
    purpose: The room passes on every bit of a word.
    rules: [room.input.latest, room.send.valid]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 0xffffffff}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 0x80000000}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0xffffffff, 0x80000000]]}}]

  - name: input/own-seat
    purpose: Each seat's press and release change only its own word.
    rules: [room.input.seat, room.input.latest]
    steps:
      - start
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick
      - receive: {seat: 0, packet: {input_cmd: {frame_index: 1, input: 7}}}
      - tick
      - receive: {seat: 1, packet: {input_cmd: {input: 0}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 8], [7, 8], [7, 0]]}}]

  - name: input/held
    purpose: One input lasts through a thousand ticks of silence, and through a repair.
    rules: [room.input.held, room.tick.frame]
    steps:
      - start
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick:
        repeat: 1000
      - receive: {seat: 1, packet: {frame_request: {from: 500, to: 500}}}
        expect: [{seat: 1, frames: {first_frame: 500, frames: [[0, 8]]}}]
      - tick:
        expect: [{frames: {first_frame: 998, frames: [[0, 8], [0, 8], [0, 8]]}}]

  - name: input/old-index
    purpose: An input with an old, lower or repeated index goes into the next frame, and no earlier one.
    rules: [room.input.frame_index, room.history.immutable]
    steps:
      - start
      - tick:
        repeat: 300
      - receive: {seat: 0, packet: {input_cmd: {frame_index: 300, input: 1}}}
      - receive: {seat: 0, packet: {input_cmd: {frame_index: 299, input: 2}}}
      - receive: {seat: 1, packet: {input_cmd: {frame_index: 0, input: 3}}}
      - tick:
        expect: [{frames: {first_frame: 298, frames: [[0, 0], [0, 0], [2, 3]]}}]
      - receive: {seat: 0, packet: {input_cmd: {frame_index: 299, input: 4}}}
      - tick:
        expect: [{frames: {first_frame: 299, frames: [[0, 0], [2, 3], [4, 3]]}}]

  - name: input/future-index
    purpose: An input with an index ahead of the room is used at once, and blocks no later one.
    rules: [room.input.frame_index]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {frame_index: 1, input: 1}}}
      - receive: {seat: 1, packet: {input_cmd: {frame_index: 0xffffffff, input: 2}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 2]]}}]
      - receive: {seat: 0, packet: {input_cmd: {frame_index: 0x80000000, input: 3}}}
      - receive: {seat: 1, packet: {input_cmd: {frame_index: 1, input: 4}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 2], [3, 4]]}}]
