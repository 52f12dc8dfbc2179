version: 1
role: replica
cases:
  - name: geckos/rewind
    purpose: One snapshot that comes 600 ms late makes a moving player jump back by 576 ms.
    rules: [replica.remote.forward]
    config: {players: 2, clean_start: true}
    steps:
      - move: {node: 1, direction: 1, first: 0, ticks: 100}
      - delay: {from: 2, to: 0, first: 21, ticks: 1, ms: 600}
