version: 1
role: replica
cases:
  - name: colyseus/filtered-unshift
    purpose: A schema that is put at the front of a filtered list never arrives.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: items-unshift, pick: 1, tick: 0}
