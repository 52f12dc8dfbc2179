version: 1
role: stack
cases:
  - name: ggrs/survivors-disagree
    purpose: A leaver's last input reaches one survivor, and they confirm different frames.
    rules: [stack.leave.survive]
    config: {players: 3, clean_start: true}
    steps:
      - drop: {from: 2, to: 0, first: 0, ticks: 1}
      - vanish: {node: 2, tick: 1}
