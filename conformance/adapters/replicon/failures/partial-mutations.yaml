version: 1
role: replica
cases:
  - name: failure/replica.world.agree
    purpose: "Found in replica/world/3 with seed 1. Expected: the server's world on every screen, by the deadline. Actual: player 0 shows `m1.shield.strength` as 0, but on the server it is 1."
    rules: [replica.world.agree]
    config: {players: 2, seed: "0", latency_ms: 0, clean_start: true}
    steps:
      - change: {what: spawn, pick: 0, tick: 0}
      - change: {what: equip, pick: 1, tick: 1}
      - change: {what: hurt, pick: 0, tick: 2}
      - drop: {first: 0, ticks: 1}
