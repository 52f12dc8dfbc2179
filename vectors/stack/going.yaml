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

  - name: going/last-packets-watched
    purpose: A player vanishes, its last packets reach only some, and a spectator must agree with the rest.
    rules: [stack.leave.survive]
    config: {players: 3, spectators: 1, clean_start: true}
    steps:
      - drop: {from: 2, to: 0, first: 7, ticks: 3}
      - vanish: {node: 2, tick: 10}

  - name: going/one-witness
    purpose: Only one of three survivors has the last packets of a player, and it is far from the rest.
    rules: [stack.leave.survive]
    config: {players: 4, clean_start: true}
    steps:
      - latency: {from: 1, ms: 60}
      - drop: {from: 3, to: 0, first: 7, ticks: 4}
      - drop: {from: 3, to: 2, first: 7, ticks: 4}
      - leave: {node: 3, tick: 10}

  - name: going/two-at-once
    purpose: Two players go in the same tick.
    rules: [stack.leave.survive]
    config: {players: 4, clean_start: true}
    steps:
      - leave: {node: 2, tick: 10}
      - vanish: {node: 3, tick: 10}

  - name: going/spectator
    purpose: A spectator vanishes, and whatever waits for it must not fill up.
    rules: [stack.leave.survive]
    config: {clean_start: true, spectators: 1}
    steps:
      - vanish: {node: 3, tick: 10}
      - linger: {frames: 400}

  - name: going/host-while-idle
    purpose: Player 0, who may be the host, vanishes while the other presses nothing, and so waits for no answer.
    rules: [stack.leave.notice]
    config: {clean_start: true}
    steps:
      - idle: {node: 1, first: 0, ticks: 2000}
      - vanish: {node: 0, tick: 30}
