version: 1
role: replica
cases:
  - name: failure/replica.world.agree
    purpose: "Found in replica/play/58 with seed 1. Expected: the server's world on every screen, by the deadline. Actual: player 2 shows `m1.wounds` as 0, but on the server it is 1."
    rules: [replica.world.agree]
    config: {players: 3, seed: "0", latency_ms: 0, clean_start: true}
    steps:
      - change: {what: spawn, pick: 0, tick: 0}
      - change: {what: news, pick: 0, tick: 0}
      - change: {node: 2, what: strike, pick: 0, tick: 0}
      - change: {what: dent, pick: 0, tick: 1}
      - change: {what: spawn, pick: 0, tick: 4}
      - change: {what: mask, pick: 2, tick: 16}
      - aim: {on: {first: 0, ticks: 21}, at: news, percent: 57, harms: [block, long_delay], seed: "1208353305"}
