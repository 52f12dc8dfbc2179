version: 1
role: stack
cases:
  - name: failure/two-leavers
    purpose: Two of four players go at once, and the other two give up.
    rules: [stack.leave.survive]
    config: {players: 4, clean_start: true}
    steps:
      - vanish: {node: 1, tick: 0}
      - vanish: {node: 2, tick: 0}
