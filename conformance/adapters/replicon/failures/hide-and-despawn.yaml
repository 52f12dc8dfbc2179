version: 1
role: replica
cases:
  - name: failure/replica.world.agree
    purpose: "Found in replica/world/44 with seed 1. Expected: the server's world on every screen, by the deadline. Actual: player 0 shows `m1`, which the server does not have, and has 1 more wrong."
    rules: [replica.world.agree]
    config: {players: 2, seed: "0", latency_ms: 0, clean_start: false}
    steps:
      - change: {what: spawn, pick: 0, tick: 0}
      - change: {what: hide, pick: 0, tick: 7}
      - change: {what: despawn, pick: 0, tick: 7}
