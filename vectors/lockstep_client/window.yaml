version: 1
role: lockstep_client
cases:
  - name: window/edge
    purpose: A window of 4 stores frame 3 and not frame 4, which is then missing.
    rules: [lockstep_client.window.bound, lockstep_client.window.store, lockstep_client.repair.late_join]
    config: {window: 4}
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0], [4, 0], [5, 0]]}}}
      - tick: {elapsed_ms: 200, input: 0}   # frame 4 is not in the window, so it is not missing yet
        repeat: 2
        expect: {quiet: true}
      - consume: {limit: 10}
        expect: {consumed: 4}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[4, 4]]}

  - name: window/slides
    purpose: The window moves with each frame consumed, and the first copy stored is the one played.
    rules: [lockstep_client.window.bound, lockstep_client.window.store, lockstep_client.frames.content]
    config: {window: 3}
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}}
      - receive: {packet: {frames: {first_frame: 3, frames: [[9, 9]]}}}   # beyond 0 to 2
      - consume: {limit: 2}
        expect: {consumed: 2}
      - receive: {packet: {frames: {first_frame: 3, frames: [[4, 0], [5, 0], [6, 0]]}}}   # now 2 to 4
      - consume: {limit: 10}
        expect:
          frames: [{frame: 2, inputs: [3, 0]}, {frame: 3, inputs: [4, 0]}, {frame: 4, inputs: [5, 0]}]

  - name: window/one
    purpose: The smallest window takes only frame next from each packet.
    rules: [lockstep_client.window.bound, lockstep_client.window.store]
    config: {window: 1}
    steps:
      - &tail
        receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [1, 0]}]}
      - *tail
      - consume: {limit: 10}
        expect: {frames: [{frame: 1, inputs: [2, 0]}]}
      - *tail
      - consume: {limit: 10}
        expect: {frames: [{frame: 2, inputs: [3, 0]}]}

  - name: window/default-edge
    purpose: The default window stores frame 4,095 and not frame 4,096.
    rules: [lockstep_client.window.bound, lockstep_client.window.store]
    steps:
      - receive: {packet: {frames: {first_frame: 4095, frames: [[1, 0], [2, 0]]}}}
      # Delivers frames 0 to 4,094, all idle, 256 at a time.
      - &idle_to_4094
        repeat: 1
        steps:
          - receive:
              packet:
                frames:
                  first_frame: 0
                  frames: &idle [&i [0, 0],
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i,
                    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i]
          - receive: {packet: {frames: {first_frame: 256, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 512, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 768, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 1024, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 1280, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 1536, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 1792, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 2048, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 2304, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 2560, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 2816, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 3072, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 3328, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 3584, frames: *idle}}}
          - receive: {packet: {frames: {first_frame: 3839, frames: *idle}}}
      - consume: {limit: 4095}
        expect: {consumed: 4095}
      - consume: {limit: 10}
        expect: {frames: [{frame: 4095, inputs: [1, 0]}]}

  - name: window/largest
    purpose: The largest window stores frames that the default would not.
    rules: [lockstep_client.window.store]
    config: {window: 65536}
    steps:
      - receive: {packet: {frames: {first_frame: 4095, frames: [[1, 0], [2, 0]]}}}
      - receive: {packet: {frames: {first_frame: 65535, frames: [[3, 0], [4, 0]]}}}
      - *idle_to_4094
      - consume: {limit: 4095}
        expect: {consumed: 4095}
      - consume: {limit: 10}
        expect: {frames: [{frame: 4095, inputs: [1, 0]}, {frame: 4096, inputs: [2, 0]}]}

  - name: window/no-frames
    purpose: A Frames with no frames says nothing about the horizon.
    rules: [lockstep_client.window.bound]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: []}}}
      - receive: {packet: {frames: {first_frame: 9, frames: []}}}
      - receive: {packet: {frames: {first_frame: 0xffffffff, frames: []}}}
        expect: {quiet: true}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 3
        expect: {quiet: true}
      - consume: {limit: 10}
        expect: {frames: []}

  - name: window/last-frame-number
    purpose: Frame 4,294,967,295 raises the horizon, which does not wrap round to zero.
    rules: [lockstep_client.repair.late_join, lockstep_client.window.bound]
    steps:
      - receive: {packet: {frames: {first_frame: 0xffffffff, frames: [[9, 9]]}}}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[0, 3]]}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [1, 0]}]}

  - name: window/late-join
    purpose: A client whose first packet is beyond the window asks from frame 0, and goes on from each answer.
    rules: [lockstep_client.repair.late_join, lockstep_client.repair.limit]
    steps:
      - receive: {packet: {frames: {first_frame: 5000, frames: [[9, 9]]}}}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[0, 3]]}
      - receive: {packet: {frames: {first_frame: 0, frames: *idle}}}
      - consume: {limit: 1000}
        expect: {consumed: 256}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[256, 259]]}

  - name: window/catching-up
    purpose: One far frame draws the client through window after window, up to that frame and no further.
    rules: [lockstep_client.repair.late_join, lockstep_client.repair.exact, lockstep_client.window.bound]
    config: {window: 2}
    steps:
      - receive: {packet: {frames: {first_frame: 4, frames: [[5, 0]]}}}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[0, 1]]}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0]]}}}
      - consume: {limit: 10}
        expect: {consumed: 2}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[2, 3]]}
      - receive: {packet: {frames: {first_frame: 2, frames: [[3, 0], [4, 0]]}}}
      - consume: {limit: 10}
        expect: {consumed: 2}
      - tick: {elapsed_ms: 200, input: 0}
      - tick: {elapsed_ms: 200, input: 0}
        expect: {asked: [[4, 4]]}
      - receive: {packet: {frames: {first_frame: 4, frames: [[5, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 4, inputs: [5, 0]}]}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 2
        expect: {quiet: true}
