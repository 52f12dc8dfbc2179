version: 1
role: stack
cases:
  - name: failure/slow-after-leaver
    purpose: One of four players vanishes, and the rest play at two thirds of the frame rate.
    rules: [stack.recovery.pace]
    config: {players: 4, clean_start: true}
    steps:
      - vanish: {node: 1, tick: 0}
