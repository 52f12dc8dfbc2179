version: 1
role: replica
cases:
  - name: colyseus/filtered-set
    purpose: A schema that is replaced in a filtered list stays, beside the new one.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: items-set, pick: 1, tick: 0}
