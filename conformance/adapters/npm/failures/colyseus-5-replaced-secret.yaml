version: 1
role: replica
cases:
  - name: colyseus/replaced-secret
    purpose: A player keeps a filtered entity that has been replaced by one which it may not see.
    rules: [replica.world.settle, replica.world.agree]
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: spawn-secret, pick: 0, tick: 0}
