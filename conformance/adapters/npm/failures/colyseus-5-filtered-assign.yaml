version: 1
role: replica
cases:
  - name: colyseus/filtered-assign
    purpose: A new list of numbers in a filtered entity arrives empty.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: numbers-assign, pick: 1, tick: 0}
