version: 1
role: lockstep_client
cases:
  - name: frames/overlapping-tails
    purpose: Each frame is played once, without waiting for a tick, though it arrives three times.
    rules: [lockstep_client.frames.order, lockstep_client.window.store, lockstep_client.frames.content]
    steps:
      - consume: {limit: 10}
        expect: {frames: [], finished: false}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [1, 0]}], finished: false}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0]]}}}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [0, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 1, inputs: [2, 0]}, {frame: 2, inputs: [0, 0]}]}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0], [0, 0], [4, 5]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 3, inputs: [4, 5]}]}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0], [0, 0], [4, 5]]}}}
      - consume: {limit: 10}
        expect: {frames: []}

  - name: frames/reordered
    purpose: Early frames wait for the ones before them, and play stops at each hole.
    rules: [lockstep_client.frames.order, lockstep_client.window.store]
    steps:
      - receive: {packet: {frames: {first_frame: 3, frames: [[4, 0]]}}}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: []}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [1, 0]}, {frame: 1, inputs: [2, 0]}]}
      - receive: {packet: {frames: {first_frame: 2, frames: [[3, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 2, inputs: [3, 0]}, {frame: 3, inputs: [4, 0]}]}

  - name: frames/limit
    purpose: A consume gives no more than its limit, and the rest stay held however long it takes.
    rules: [lockstep_client.window.store, lockstep_client.frames.order]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0], [4, 0]]}}}
      - consume: {limit: 0}
        expect: {frames: []}
      - consume: {limit: 1}
        expect: {frames: [{frame: 0, inputs: [1, 0]}]}
      - consume: {limit: 2}
        expect: {frames: [{frame: 1, inputs: [2, 0]}, {frame: 2, inputs: [3, 0]}]}
      - tick: {elapsed_ms: 1000, input: 0}
        repeat: 60
        expect: {quiet: true}
      - consume: {limit: 2}
        expect: {frames: [{frame: 3, inputs: [4, 0]}]}

  - name: frames/first-copy
    purpose: A later copy does not change a held frame, and the new frames beside it are kept.
    rules: [lockstep_client.frames.content]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[0, 0]]}}}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [9, 9], [3, 0]]}}}
      - receive: {packet: {frames: {first_frame: 0, frames: [[9, 9]]}}}
      - consume: {limit: 10}
        expect:
          frames: [{frame: 0, inputs: [1, 0]}, {frame: 1, inputs: [0, 0]}, {frame: 2, inputs: [3, 0]}]

  - name: frames/one-seat
    purpose: A match of one seat has one word in each frame.
    rules: [lockstep_client.frames.content]
    config: {seats: 1}
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[0], [0xffffffff]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [0]}, {frame: 1, inputs: [0xffffffff]}]}

  - name: frames/sixteen-seats
    purpose: Each of 16 seats keeps its word.
    rules: [lockstep_client.frames.content]
    config: {seats: 16}
    steps:
      - receive:
          packet:
            frames:
              first_frame: 0
              frames:
                - [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
                - [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80000000]
      - consume: {limit: 10}
        expect:
          frames:
            - {frame: 0, inputs: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}
            - {frame: 1, inputs: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80000000]}
