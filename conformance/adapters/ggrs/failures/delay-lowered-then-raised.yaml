version: 1
role: stack
cases:
  - name: ggrs/delay-lowered-then-raised
    purpose: A player lowers its input delay and raises it a tick later, and the players confirm different inputs.
    rules: [stack.frames.agree]
    config: {players: 2, clean_start: true}
    steps:
      - set: {name: input_delay, value: "6", node: 0}
      - set: {name: input_delay, value: "0", node: 0, tick: 10}
      - set: {name: input_delay, value: "2", node: 0, tick: 11}
      - linger: {frames: 100}
