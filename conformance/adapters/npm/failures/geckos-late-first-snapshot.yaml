version: 1
role: replica
cases:
  - name: geckos/late-first-snapshot
    purpose: With a fixed offset, a player whose first snapshot is late lags by that much for good.
    rules: [replica.recovery.lag]
    config: {players: 3, latency_ms: 50, clean_start: true}
    steps:
      - join: {node: 1, tick: 0}
      - delay: {from: 3, to: 1, first: 0, ticks: 60, ms: 400}
