version: 1
role: stack
cases:
  - name: ggrs/delay-raised-twice
    purpose: A stalled player raises its input delay twice, and the match freezes for good.
    rules: [stack.recovery.progress]
    config: {players: 2, clean_start: true}
    steps:
      - drop: {from: 1, to: 0, first: 0, ticks: 30}
      - set: {name: input_delay, value: "2", node: 0, tick: 20}
      - set: {name: input_delay, value: "6", node: 0, tick: 22}
