version: 1
role: replica
cases:
  - name: colyseus/filtered-sort
    purpose: Sorting a filtered list of schemas doubles it.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: items-sort, pick: 1, tick: 0}
