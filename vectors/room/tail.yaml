version: 1
role: room
cases:
  - name: tail/grows
    purpose: The tail grows with the history to three frames, and then slides.
    rules: [room.tail.length, room.tail.everyone, room.tick.frame, room.history.immutable]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 1}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 0]]}}]
      - receive: {seat: 0, packet: {input_cmd: {input: 2}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 0], [2, 0]]}}]
      - receive: {seat: 0, packet: {input_cmd: {input: 3}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}]
      - receive: {seat: 0, packet: {input_cmd: {input: 4}}}
      - tick:
        expect: [{frames: {first_frame: 1, frames: [[2, 0], [3, 0], [4, 0]]}}]
      - tick:
        expect: [{frames: {first_frame: 2, frames: [[3, 0], [4, 0], [4, 0]]}}]

  - name: tail/silent-seats
    purpose: Idle frames are published, to seats that have never sent anything.
    rules: [room.tail.everyone, room.tick.frame, room.send.valid]
    steps:
      - start
      - tick:
        expect:
          - {seat: 0, frames: {first_frame: 0, frames: [[0, 0]]}}
          - {seat: 1, frames: {first_frame: 0, frames: [[0, 0]]}}
      - tick:
        repeat: 98
      - tick:
        expect: [{frames: {first_frame: 97, frames: [[0, 0], [0, 0], [0, 0]]}}]

  - name: tail/zero-counts-as-one
    purpose: With redundant_frames 0, the tail is still the new frame.
    rules: [room.tail.length]
    config: {redundant_frames: 0}
    steps: &one_frame_tails
      - start
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 0]]}}]
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick:
        expect: [{frames: {first_frame: 1, frames: [[7, 0]]}}]

  - name: tail/one
    purpose: With redundant_frames 1, the tail is the new frame alone.
    rules: [room.tail.length]
    config: {redundant_frames: 1}
    steps: *one_frame_tails

  - name: tail/sixteen
    purpose: The longest tail holds frame 0 for the last time on the 16th tick.
    rules: [room.tail.length]
    config: {redundant_frames: 16}
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 1}}}
      - tick
      - receive: {seat: 0, packet: {input_cmd: {input: 2}}}
      - tick:
        repeat: 14
      - tick:
        expect:
          - frames:
              first_frame: 0
              frames: [[1, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0],
                       [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0]]
      - receive: {seat: 0, packet: {input_cmd: {input: 3}}}
      - tick:
        expect:
          - frames:
              first_frame: 1
              frames: [[2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0],
                       [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [2, 0], [3, 0]]

  - name: tail/sixteen-seats
    purpose: All 16 seats get the tail, with each word in its own place.
    rules: [room.tail.everyone, room.input.seat, room.send.valid]
    config: {seats: 16}
    steps:
      - start
      - receive: {seat: 15, packet: {input_cmd: {input: 4}}}
      - receive: {seat: 8, packet: {input_cmd: {input: 3}}}
      - receive: {seat: 7, packet: {input_cmd: {input: 2}}}
      - receive: {seat: 0, packet: {input_cmd: {input: 1}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 0, 0, 0, 0, 0, 0, 2, 3, 0, 0, 0, 0, 0, 0, 4]]}}]

  - name: tail/past-16-bits
    purpose: Frame numbers go on past 65,535, and frame 0 can still be repaired.
    rules: [room.tick.frame, room.repair.answer]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 1}}}
      - tick
      - receive: {seat: 0, packet: {input_cmd: {input: 2}}}
      - tick:
        repeat: 65537
      - tick:
        expect: [{frames: {first_frame: 65536, frames: [[2, 0], [2, 0], [2, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 0}}}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[1, 0]]}}]
