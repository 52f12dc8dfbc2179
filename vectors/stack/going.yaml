version: 1
role: stack
cases:
  - name: going/leave
    purpose: One of three players leaves.
    rules: [stack.leave.survive]
    config: {players: 3, clean_start: true}
    steps:
      - leave: {node: 2, tick: 10}

  - name: going/last-packets
    purpose: A player vanishes, and its last packets do not reach player 1.
    rules: [stack.leave.survive]
    config: {players: 3, clean_start: true}
    steps:
      - drop: {from: 2, to: 1, first: 7, ticks: 3}
      - vanish: {node: 2, tick: 10}

  - name: going/lone-survivor
    purpose: The player who is left plays on alone, or disconnects.
    rules: [stack.leave.survive]
    config: {clean_start: true}
    steps:
      - vanish: {node: 1, tick: 10}

  - name: going/server
    purpose: The server vanishes.
    rules: [stack.leave.notice]
    config: {clean_start: true}
    steps:
      - vanish: {node: 2, tick: 10}
