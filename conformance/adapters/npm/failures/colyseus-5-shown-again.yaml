version: 1
role: replica
cases:
  - name: colyseus/shown-again
    purpose: A list of numbers arrives wrong if its entity is hidden, shown and shifted in one patch.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: hide, pick: 0, tick: 0}
      - change: {what: show, pick: 0, tick: 0}
      - change: {what: numbers-shift, pick: 1, tick: 0}
