version: 1
role: replica
cases:
  - name: colyseus/joiner
    purpose: A player who joins between a shift and its patch shifts the list again.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: false}
    steps:
      - change: {what: numbers-shift, pick: 0, tick: 3}
