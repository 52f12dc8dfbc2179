# A pause yields where it would pass half of a stack's timeout.
version: 1
role: stack
cases:
  - name: pause/player
    purpose: A player freezes, and then finds that the time has jumped and many packets are waiting.
    rules: [stack.recovery.progress, stack.link.timeout]
    config: {clean_start: true}
    steps:
      - pause: {node: 1, first: 5, ticks: 100}

  - name: pause/slow
    purpose: A player runs at half speed.
    rules: [stack.recovery.progress, stack.frames.agree]
    config: {clean_start: true}
    steps:
      - slow: {node: 1, percent: 50, first: 5, ticks: 100}

  - name: pause/in-outage
    purpose: A player who is not being heard has stalled, and then misses a quarter of a second.
    rules: [stack.recovery.progress]
    config: {clean_start: true}
    steps:
      - drop: {from: 0, first: 0, ticks: 50}
      - pause: {node: 0, first: 30, ticks: 16}

  - name: pause/server
    purpose: The server freezes while the players are at different distances, and its first packets after that are lost.
    rules: [stack.recovery.progress]
    config: {clean_start: true}
    steps:
      - latency: {from: 1, ms: 100}
      - pause: {node: 2, first: 5, ticks: 40}
      - drop: {from: 2, to: 1, first: 45, ticks: 3}
