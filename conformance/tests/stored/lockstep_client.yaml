version: 1
role: lockstep_client
cases:
  - name: failure/lockstep_client.repair.retry
    purpose: "Found in lockstep_client/retry/traffic-does-not-postpone with seed 1. Expected a request for frame 0, which was last asked for 202 ms ago. Got no request."
    rules: [lockstep_client.repair.retry]
    config: {seats: 1, window: 4096, retry_ms: 101}
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 100, input: 0}
      - receive: {packet: {frames: {first_frame: 0, frames: []}}}
      - tick: {elapsed_ms: 100, input: 0}
      - receive: {packet: {frames: {first_frame: 0, frames: []}}}
      - tick: {elapsed_ms: 2, input: 0}
