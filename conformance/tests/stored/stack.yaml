version: 1
role: stack
cases:
  - name: failure/stack.recovery.progress
    purpose: "Found in stack/models/21 with seed 1. Expected every player confirms fresh tokens from every seat, in 15 s of healthy network. Got player 0 never passes frame 21."
    rules: [stack.recovery.progress]
    config: {players: 2, seed: "0", latency_ms: 34, clean_start: false}
    steps:
      - drop: {from: 2, to: 0, first: 28, ticks: 3}
      - drop: {from: 0, to: 2, first: 33, ticks: 1, nth: 0}
