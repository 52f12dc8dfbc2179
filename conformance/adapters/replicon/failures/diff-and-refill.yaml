version: 1
role: replica
cases:
  - name: failure/replica.world.agree
    purpose: "Written from the library's source, and not found by a search. Expected: the server's world on every screen, by the deadline. Actual: player 0 shows `m1.bag` as [1], but on the server it is [2]."
    rules: [replica.world.agree]
    config: {players: 2, seed: "0", latency_ms: 0, clean_start: true}
    steps:
      - change: {what: spawn, pick: 0, tick: 0}
      - change: {what: push, pick: 1, tick: 1}
      - change: {what: refill, pick: 2, tick: 1}
