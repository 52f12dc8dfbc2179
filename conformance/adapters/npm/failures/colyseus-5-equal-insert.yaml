version: 1
role: replica
cases:
  - name: colyseus/equal-insert
    purpose: A number that is inserted in front of an equal one never arrives.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: numbers-insert, pick: 4, tick: 0}
