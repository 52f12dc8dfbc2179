version: 1
role: replica
cases:
  - name: geckos/ghost
    purpose: A late copy of one snapshot brings back a player who has left.
    rules: [replica.entity.gone]
    config: {players: 2, clean_start: true}
    steps:
      - duplicate: {from: 2, to: 0, first: 1, ticks: 1, ms: 145}
      - leave: {node: 1, tick: 0}
