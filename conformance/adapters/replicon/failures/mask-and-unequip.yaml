version: 1
role: replica
cases:
  - name: failure/stdio.reply.alive
    purpose: "Found in replica/world/11 with seed 1. Expected: a reply. Actual: the server: the adapter exited (exit status: 101), having logged: thread 'main' panicked at bevy_replicon-0.44.3/src/server.rs:621:21: `ComponentId(68)` should match a rule since the client knows about it."
    rules: [stdio.reply.alive]
    config: {players: 2, seed: "0", latency_ms: 0, clean_start: false}
    steps:
      - change: {what: spawn, pick: 0, tick: 0}
      - change: {what: mask, pick: 0, tick: 152}
      - change: {what: unequip, pick: 0, tick: 152}
