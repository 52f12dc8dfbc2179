version: 1
role: lockstep_client
cases:
  - name: end/after-the-last-frame
    purpose: The client finishes when it consumes the last frame, and not when it holds it.
    rules: [lockstep_client.end.finished, lockstep_client.end.count]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0]]}}}
      - receive: {packet: {match_end: {frame_count: 2}}}
        expect: {finished: false}
      - consume: {limit: 1}
        expect: {consumed: 1, finished: false}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {quiet: true, finished: false}
      - consume: {limit: 1}
        expect: {consumed: 1, finished: true}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {quiet: true, finished: true}
      - consume: {limit: 1}
        expect: {frames: [], finished: true}

  - name: end/no-frames
    purpose: A match of no frames is finished as soon as its end is known.
    rules: [lockstep_client.end.finished, lockstep_client.end.count]
    steps:
      - tick: {elapsed_ms: 33, input: 0}
        expect: {finished: false}
      - receive: {packet: {match_end: {frame_count: 0}}}
        expect: {finished: true}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
        expect: {finished: true}
      - consume: {limit: 10}
        expect: {frames: [], finished: true}

  - name: end/count-below-next
    purpose: A count one below next is ignored, and a count equal to next finishes the client.
    rules: [lockstep_client.end.count, lockstep_client.end.finished]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}}
      - consume: {limit: 2}
      - receive: {packet: {match_end: {frame_count: 1}}}
        expect: {finished: false}
      - tick: {elapsed_ms: 33, input: 7}
        expect: {input: 7, finished: false}
      - consume: {limit: 10}
        expect: {frames: [{frame: 2, inputs: [3, 0]}], finished: false}
      - receive: {packet: {match_end: {frame_count: 3}}}
        expect: {finished: true}

  - name: end/first-count-wins
    purpose: Once the end is known, neither a lower nor a higher count changes it.
    rules: [lockstep_client.end.count, lockstep_client.end.finished]
    steps:
      - receive: {packet: {match_end: {frame_count: 2}}}
      - receive: {packet: {match_end: {frame_count: 0}}}
        expect: {finished: false}
      - receive: {packet: {match_end: {frame_count: 3}}}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}}
      - consume: {limit: 10}
        expect: {consumed: 2, finished: true}
      - receive: {packet: {match_end: {frame_count: 9}}}
        expect: {finished: true}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {quiet: true, finished: true}

  - name: end/lost-last-frames
    purpose: The count reveals lost last frames, which are asked for until they come.
    rules: [lockstep_client.end.count, lockstep_client.repair.retry, lockstep_client.end.finished]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - consume: {limit: 10}
      - receive: {packet: {match_end: {frame_count: 3}}}
        expect: {finished: false}
      - tick: {elapsed_ms: 200, input: 0}
      - repeat: 5
        steps:
          - receive: {packet: {match_end: {frame_count: 3}}}
          - tick: {elapsed_ms: 200, input: 0}
            expect: {asked: [[1, 2]], finished: false}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0], [3, 0]]}}}
        expect: {finished: false}
      - consume: {limit: 10}
        expect: {frames: [{frame: 1, inputs: [2, 0]}, {frame: 2, inputs: [3, 0]}], finished: true}

  - name: end/discards-held-frames
    purpose: Held frames from the count up are discarded, and the one just below it is played.
    rules: [lockstep_client.end.count, lockstep_client.end.finished]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0], [4, 0]]}}}
      - receive: {packet: {match_end: {frame_count: 2}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [1, 0]}, {frame: 1, inputs: [2, 0]}], finished: true}

  - name: end/lowers-the-horizon
    purpose: Frames from the count up stop being missing, and no later frame makes them missing again.
    rules: [lockstep_client.end.count, lockstep_client.repair.exact, lockstep_client.repair.needed]
    steps:
      - receive: {packet: {frames: {first_frame: 9, frames: [[9, 9]]}}}
      - receive: {packet: {match_end: {frame_count: 2}}}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[0, 1]]}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0]]}}}
      - receive: {packet: {frames: {first_frame: 5, frames: [[9, 9]]}}}
      - receive: {packet: {frames: {first_frame: 5000, frames: [[9, 9]]}}}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 3
        expect: {quiet: true}
      - consume: {limit: 10}
        expect: {consumed: 2, finished: true}

  - name: end/largest-count
    purpose: A count far beyond the window makes only the window's frames missing.
    rules: [lockstep_client.end.count, lockstep_client.repair.exact]
    config: {window: 3}
    steps:
      - receive: {packet: {match_end: {frame_count: 0xffffffff}}}
        expect: {finished: false}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[0, 2]], finished: false}
