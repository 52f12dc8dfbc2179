version: 1
role: replica
cases:
  - name: colyseus/shift-set
    purpose: A write to a list after a shift in the same patch goes to the wrong place.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: numbers-shift, pick: 0, tick: 0}
      - change: {what: numbers-set, pick: 0, tick: 0}
