version: 1
role: replica
cases:
  - name: colyseus/two-edits
    purpose: An unshift and a shift in one patch cost the players an element that the server keeps.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: numbers-unshift, pick: 0, tick: 0}
      - change: {what: numbers-shift, pick: 0, tick: 0}
