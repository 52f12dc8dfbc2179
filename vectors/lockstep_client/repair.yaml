# A client may wait until a frame is overdue, and may ask for one frame in each request. So these cases
# expect `asked` only after twice retry_ms, and for at most 4 frames a round. Ticks of 0 ms give a client
# more rounds without letting it ask for any frame twice.
version: 1
role: lockstep_client
cases:
  - name: repair/nothing-missing
    purpose: Neither silence nor a loss that the tail covers is a reason to ask.
    rules: [lockstep_client.window.store]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
        expect: {quiet: true}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0], [3, 0], [4, 0]]}}}
        expect: {quiet: true}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 3
        expect: {quiet: true}
      - consume: {limit: 10}
        expect: {consumed: 4, quiet: true}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 3
        expect: {quiet: true}

  - name: repair/one-lost-frame
    purpose: A loss one longer than the tail is asked for, and the answer ends the asking.
    rules: [lockstep_client.repair.ask, lockstep_client.repair.needed, lockstep_client.repair.exact]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - consume: {limit: 10}
      - receive: {packet: {frames: {first_frame: 2, frames: [[3, 0], [4, 0], [5, 0]]}}}
      - tick: {elapsed_ms: 399, input: 0}
      - tick: {elapsed_ms: 1, input: 0}
        expect: {asked: [[1, 1]]}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
        expect: {quiet: true}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 3
        expect: {quiet: true}
      - consume: {limit: 10}
        expect: {consumed: 4}

  - name: repair/first-frame
    purpose: Frame 0 can be lost like any other.
    rules: [lockstep_client.repair.ask, lockstep_client.send.valid]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {asked: [[0, 0]]}

  - name: repair/behind-ready-frames
    purpose: A hole is asked for, both ends included, though the game has not yet reached it.
    rules: [lockstep_client.repair.ask, lockstep_client.repair.exact]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0]]}}}
      - receive: {packet: {frames: {first_frame: 5, frames: [[6, 0]]}}}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[2, 4]]}

  - name: repair/horizon-stays
    purpose: An older packet that arrives late does not lower the horizon.
    rules: [lockstep_client.repair.ask]
    steps:
      - receive: {packet: {frames: {first_frame: 3, frames: [[4, 0]]}}}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[1, 2]]}

  - name: repair/four-holes
    purpose: Four holes fit in one round, so none may wait for the one before it.
    rules: [lockstep_client.repair.every_gap, lockstep_client.repair.exact, lockstep_client.repair.limit]
    steps:
      - &four_holes
        repeat: 1
        steps:
          - receive: {packet: {frames: {first_frame: 1, frames: [[1, 0]]}}}
          - receive: {packet: {frames: {first_frame: 3, frames: [[1, 0]]}}}
          - receive: {packet: {frames: {first_frame: 5, frames: [[1, 0]]}}}
          - receive: {packet: {frames: {first_frame: 7, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {asked: [[0, 0], [2, 2], [4, 4], [6, 6]]}

  - name: repair/five-holes
    purpose: A fifth hole does not fit in the round, and is asked for in the next.
    rules: [lockstep_client.repair.every_gap, lockstep_client.repair.limit]
    steps:
      - *four_holes
      - receive: {packet: {frames: {first_frame: 9, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {asked: [[0, 0], [2, 2], [4, 4], [6, 6]]}
      - tick: {elapsed_ms: 0, input: 0}
        expect: {asked: [[0, 0], [2, 2], [4, 4], [6, 6], [8, 8]]}

  - name: repair/wide-fourth-hole
    purpose: The fourth request of a round may be a range, and the holes after it still get their turn.
    rules: [lockstep_client.repair.every_gap, lockstep_client.repair.limit, lockstep_client.repair.exact]
    steps:
      - receive: {packet: {frames: {first_frame: 2, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 5, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 8, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 12, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 15, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 0, input: 0}   # 3 rounds, for 11 frames
        expect: {asked: [[0, 1], [3, 4], [6, 7], [9, 11], [13, 14]]}

  - name: repair/256-frames
    purpose: A hole of 256 frames is as much as one round may cover.
    rules: [lockstep_client.repair.ask, lockstep_client.repair.limit]
    steps:
      - receive: {packet: {frames: {first_frame: 256, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
      - tick: {elapsed_ms: 0, input: 0}
        repeat: 62
      - tick: {elapsed_ms: 0, input: 0}   # 64 rounds
        expect: {asked: [[0, 255]]}

  - name: repair/257-frames
    purpose: A hole of 257 frames takes more than one round.
    rules: [lockstep_client.repair.ask, lockstep_client.repair.limit]
    steps:
      - receive: {packet: {frames: {first_frame: 257, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
      - tick: {elapsed_ms: 0, input: 0}
        repeat: 63
      - tick: {elapsed_ms: 0, input: 0}   # 65 rounds
        expect: {asked: [[0, 256]]}

  - name: repair/holes-share-the-limit
    purpose: Three holes of 100 frames share a round's 256.
    rules: [lockstep_client.repair.every_gap, lockstep_client.repair.limit, lockstep_client.repair.exact]
    steps:
      - receive: {packet: {frames: {first_frame: 100, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 201, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 302, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
      - tick: {elapsed_ms: 0, input: 0}
        repeat: 73
      - tick: {elapsed_ms: 0, input: 0}   # 75 rounds
        expect: {asked: [[0, 99], [101, 200], [202, 301]]}

  - name: repair/partial-answer
    purpose: After part of an answer, only the rest is asked for again.
    rules: [lockstep_client.repair.retry, lockstep_client.repair.exact, lockstep_client.repair.needed]
    steps:
      - receive: {packet: {frames: {first_frame: 4, frames: [[5, 0]]}}}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[0, 3]]}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 2, frames: [[3, 0]]}}}
      - consume: {limit: 10}
        expect: {consumed: 1}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[1, 1], [3, 3]]}
