version: 1
role: room
cases:
  - name: repair/one-frame
    purpose: A request for one frame gets that frame, and only the seat that asked gets it.
    rules: [room.repair.answer, room.repair.range, room.repair.private]
    steps:
      # Publishes frames 0 to 4, in which seat 0 has the words 1 to 5.
      - &five_frames
        repeat: 1
        steps:
          - start
          - receive: {seat: 0, packet: {input_cmd: {input: 1}}}
          - tick
          - receive: {seat: 0, packet: {input_cmd: {input: 2}}}
          - tick
          - receive: {seat: 0, packet: {input_cmd: {input: 3}}}
          - tick
          - receive: {seat: 0, packet: {input_cmd: {input: 4}}}
          - tick
          - receive: {seat: 0, packet: {input_cmd: {input: 5}}}
          - tick
      - receive: {seat: 1, packet: {frame_request: {from: 1, to: 1}}}
        expect: [{seat: 1, frames: {first_frame: 1, frames: [[2, 0]]}}]
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[1, 0]]}}]

  - name: repair/both-ends
    purpose: A range includes both its ends, and nothing beyond them.
    rules: [room.repair.range, room.repair.answer]
    steps:
      - *five_frames
      - receive: {seat: 1, packet: {frame_request: {from: 1, to: 3}}}
        expect: [{seat: 1, frames: {first_frame: 1, frames: [[2, 0], [3, 0], [4, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 4}}}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0], [4, 0], [5, 0]]}}]

  - name: repair/past-the-newest
    purpose: A range that runs past the history is cut at the newest frame, however far it runs.
    rules: [room.repair.answer, room.repair.range]
    steps:
      - *five_frames
      - receive: {seat: 1, packet: {frame_request: {from: 3, to: 5}}}
        expect: [{seat: 1, frames: {first_frame: 3, frames: [[4, 0], [5, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 4, to: 0x80000000}}}
        expect: [{seat: 1, frames: {first_frame: 4, frames: [[5, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 0xffffffff}}}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0], [4, 0], [5, 0]]}}]

  - name: repair/unpublished
    purpose: The newest frame can be asked for, and the one after it cannot until it is published.
    rules: [room.repair.nothing, room.repair.answer]
    steps:
      - *five_frames
      - receive: {seat: 1, packet: {frame_request: {from: 4, to: 4}}}
        expect: [{seat: 1, frames: {first_frame: 4, frames: [[5, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 5, to: 5}}}
        expect: []
      - receive: {seat: 1, packet: {frame_request: {from: 6, to: 9}}}
        expect: []
      - receive: {seat: 1, packet: {frame_request: {from: 0xffffffff, to: 0xffffffff}}}
        expect: []
      - tick:   # no answer has been saved up
        expect: [{frames: {first_frame: 3, frames: [[4, 0], [5, 0], [5, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 5, to: 5}}}
        expect: [{seat: 1, frames: {first_frame: 5, frames: [[5, 0]]}}]

  - name: repair/empty-history
    purpose: Before the first frame there is nothing to repair, waiting or running.
    rules: [room.repair.nothing]
    steps:
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}
        expect: []
      - start
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0xffffffff}}}
        expect: []
      - tick
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[0, 0]]}}]

  - name: repair/reversed
    purpose: A range that ends before it starts gets nothing, even by one frame.
    rules: [room.repair.nothing]
    steps:
      - *five_frames
      - receive: {seat: 1, packet: {frame_request: {from: 2, to: 2}}}
        expect: [{seat: 1, frames: {first_frame: 2, frames: [[3, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 2, to: 1}}}
        expect: []
      - receive: {seat: 1, packet: {frame_request: {from: 4, to: 0}}}
        expect: []
      - receive: {seat: 1, packet: {frame_request: {from: 0xffffffff, to: 0}}}
        expect: []

  - name: repair/again
    purpose: The same request is answered every time, within one tick and after the next.
    rules: [room.repair.answer]
    steps:
      - *five_frames
      - repeat: 2
        steps:
          - receive: {seat: 1, packet: {frame_request: {from: 1, to: 1}}}
            repeat: 20
            expect: [{seat: 1, frames: {first_frame: 1, frames: [[2, 0]]}}]
          - tick

  - name: repair/as-published
    purpose: A repair holds the inputs as they were published, and leaves the next tail as it would be.
    rules: [room.history.immutable, room.repair.private, room.tail.length]
    steps:
      - *five_frames
      - receive: {seat: 0, packet: {input_cmd: {input: 8}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 9}}}
      - receive: {seat: 0, packet: {frame_request: {from: 4, to: 4}}}
        expect: [{seat: 0, frames: {first_frame: 4, frames: [[5, 0]]}}]
      - receive: {seat: 1, packet: {frame_request: {from: 4, to: 4}}}
        expect: [{seat: 1, frames: {first_frame: 4, frames: [[5, 0]]}}]
      - tick:
        expect: [{frames: {first_frame: 3, frames: [[4, 0], [5, 0], [8, 9]]}}]

  - name: repair/old-frames
    purpose: The first frames of a long match are still there.
    rules: [room.repair.answer, room.history.immutable]
    steps:
      - *five_frames
      - tick:
        repeat: 5000
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 2}}}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}]
