version: 1
role: room
cases:
  - name: stdio/example
    purpose: The exchange that the stdio chapter shows.
    rules: [stdio.reply.line, stdio.reply.alive]
    config: {seats: 1, redundant_frames: 3, repair_budget: 256}
    steps:
      - start:
        expect: []
      - receive: {seat: 0, packet: "0a 05 15 07000000"}   # input_cmd, 5 bytes, input 7
        expect: []
      - tick:
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[7]]}}]

  - name: start/waiting
    purpose: Ticks before the start send nothing, and use up no frame number.
    rules: [room.start.waiting, room.start.once, room.tick.frame]
    steps:
      - tick:
        repeat: 5
        expect: []
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 4}}}
        expect: []
      - start:
        expect: []
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 0]]}}]

  - name: start/twice
    purpose: A second start keeps the history, the numbering and the pending inputs.
    rules: [room.start.once]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - start:
        expect: []
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 0], [7, 8]]}}]

  - name: start/lobby-input
    purpose: An input just before the start is ignored, and one just after it counts.
    rules: [room.input.running]
    steps:
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
        expect: []
      - start
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 8]]}}]
