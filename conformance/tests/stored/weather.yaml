version: 1
role: stack
cases:
  - name: failure/stack.recovery.progress
    purpose: "Found in stack/models/0 with seed 1. Expected every player confirms fresh tokens from every seat, in 440 s of healthy network. Got player 0 never passes frame 300."
    rules: [stack.recovery.progress]
    config: {players: 2, seed: "2458532522", latency_ms: 100, clean_start: true}
    steps:
      - weather: {on: {first: 0, ticks: 4300}, network: {delay_ms: 150, jitter_ms: 100, loss: 0.1, burst: 0.01, burst_length: 10, duplicate: 0.02, reorder: 0.05}, seed: "938644694"}
