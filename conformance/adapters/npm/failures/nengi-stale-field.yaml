version: 1
role: replica
cases:
  - name: nengi/stale-field
    purpose: A player who stalls while an entity leaves its view later misses a change back to the value that it last saw.
    rules: [replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: spawn, pick: 0, tick: 0}
      - change: {what: angry, pick: 0, tick: 4}
      - pause: {node: 0, first: 20, ticks: 16}
      - change: {what: exile, pick: 0, tick: 22}
      - change: {what: angry, pick: 0, tick: 26}
      - change: {what: recall, pick: 0, tick: 40}
      - change: {what: angry, pick: 0, tick: 50}
