version: 1
role: room
cases:
  - name: kick/zeroes
    purpose: A kick clears that seat's input from the next frame on, and changes nothing else.
    rules: [room.kick.zero, room.history.immutable]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick
      - kick: {seat: 0}
        expect: []
      - tick:
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[7, 8], [0, 8]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 0}}}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[7, 8]]}}]

  - name: kick/for-good
    purpose: A kicked seat's inputs stay ignored after many ticks, a second kick and a second start.
    rules: [room.kick.ignore, room.kick.zero]
    steps:
      - start
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - kick: {seat: 1}
      - receive: {seat: 1, packet: {input_cmd: {input: 9}}}
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick:
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[7, 0]]}}]
      - tick:
        repeat: 99
      - kick: {seat: 1}
      - start
      - receive: {seat: 1, packet: {input_cmd: {input: 9}}}
      - tick:
        expect: [{seat: 0, frames: {first_frame: 98, frames: [[7, 0], [7, 0], [7, 0]]}}]

  - name: kick/while-waiting
    purpose: A seat that is kicked before the start stays kicked after it.
    rules: [room.kick.ignore]
    steps:
      - kick: {seat: 1}
        expect: []
      - tick:
        expect: []
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick:
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[7, 0]]}}]

  - name: kick/sixteen-seats
    purpose: Two kicks in the largest match leave the neighbouring seats alone.
    rules: [room.kick.zero, room.kick.ignore]
    config: {seats: 16}
    steps:
      - start
      - receive: {seat: 7, packet: {input_cmd: {input: 1}}}
      - receive: {seat: 8, packet: {input_cmd: {input: 2}}}
      - receive: {seat: 15, packet: {input_cmd: {input: 3}}}
      - kick: {seat: 15}
      - kick: {seat: 8}
      - receive: {seat: 0, packet: {input_cmd: {input: 4}}}
      - receive: {seat: 14, packet: {input_cmd: {input: 5}}}
      - receive: {seat: 15, packet: {input_cmd: {input: 6}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[4, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 5, 0]]}}]
