version: 1
role: lockstep_client
cases:
  - name: input/every-tick
    purpose: Each tick sends its own input, whether it is zero, new or unchanged.
    rules: [lockstep_client.input.every_tick, lockstep_client.send.valid]
    steps:
      - tick: {elapsed_ms: 33, input: 0}
        repeat: 2
        expect: {input: 0, quiet: true, finished: false}
      - tick: {elapsed_ms: 33, input: 7}
        repeat: 50
        expect: {input: 7, quiet: true}
      - tick: {elapsed_ms: 33, input: 0}
        repeat: 2
        expect: {input: 0}

  - name: input/any-word-any-interval
    purpose: All 32 bits are sent, however little or much time has passed.
    rules: [lockstep_client.input.every_tick, lockstep_client.send.valid]
    steps:
      - tick: {elapsed_ms: 0, input: 0xffffffff}
        expect: {input: 0xffffffff}
      - tick: {elapsed_ms: 0, input: 0x80000000}
        expect: {input: 0x80000000}
      - tick: {elapsed_ms: 60000, input: 1}
        expect: {input: 1, quiet: true}

  - name: input/while-stalled
    purpose: Inputs keep going out while the client waits for a repair.
    rules: [lockstep_client.input.every_tick]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 50, input: 7}
        repeat: 20
        expect: {input: 7}

  - name: input/frame-index
    purpose: The index counts frames consumed, and not ticks or frames received.
    rules: [lockstep_client.input.frame_index]
    steps:
      - tick: {elapsed_ms: 33, input: 7}   # index 0
        repeat: 2
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}}
      - tick: {elapsed_ms: 33, input: 7}   # index 0
      - consume: {limit: 2}
        expect: {consumed: 2}
      - tick: {elapsed_ms: 33, input: 7}   # index 2
      - consume: {limit: 2}
        expect: {consumed: 1}
      - tick: {elapsed_ms: 33, input: 7}   # index 3
