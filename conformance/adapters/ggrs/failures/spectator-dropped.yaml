version: 1
role: stack
cases:
  - name: ggrs/spectator-dropped
    purpose: A spectator whose acknowledgements are lost for 17 ticks never recovers, and is dropped.
    rules: [stack.link.timeout]
    config: {players: 2, spectators: 1, clean_start: true}
    steps:
      - drop: {from: 3, to: 0, first: 0, ticks: 17}
      - linger: {frames: 200}
