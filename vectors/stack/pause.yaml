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
