# With no latency a packet takes one tick, so each tick is another leg of a handshake.
version: 1
role: stack
cases:
  - name: handshake/no-faults
    purpose: On a perfect network the players connect, agree and advance.
    rules: [stack.frames.consecutive, stack.frames.agree, stack.frames.shared, stack.input.offered, stack.recovery.progress]
    steps: []

  - name: handshake/first-leg
    purpose: The first packet of every node is lost.
    rules: [stack.recovery.progress]
    steps:
      - drop: {first: 0, ticks: 1}

  - name: handshake/second-leg
    purpose: The first answer is lost.
    rules: [stack.recovery.progress]
    steps:
      - drop: {first: 1, ticks: 1}

  - name: handshake/third-leg
    purpose: The answer to the first answer is lost, at a player that already counts itself connected.
    rules: [stack.recovery.progress]
    steps:
      - drop: {first: 2, ticks: 1}

  - name: handshake/start-signal
    purpose: The packets that follow the greeting, such as the signal to start, are lost on their way to one player.
    rules: [stack.recovery.progress]
    steps:
      - drop: {to: 1, first: 3, ticks: 8}

  - name: handshake/slow-first-player
    purpose: Player 1 is heard before player 0, so seats given in order of arrival are not the node numbers.
    rules: [stack.input.offered, stack.recovery.progress]
    steps:
      - delay: {from: 0, first: 0, ticks: 4, ms: 200}

  - name: handshake/echo
    purpose: Every packet of the handshake arrives again, at once and during play.
    rules: [stack.input.offered, stack.recovery.progress]
    steps:
      - duplicate: {from: 0, first: 0, ticks: 6, ms: 0}
      - duplicate: {from: 1, first: 0, ticks: 6, ms: 400}
      - duplicate: {from: 2, first: 0, ticks: 6, ms: 400}
