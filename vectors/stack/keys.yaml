version: 1
role: stack
cases:
  - name: keys/held
    purpose: One player holds a key and another taps, so predictions come true and inputs repeat.
    rules: [stack.frames.agree, stack.state.agree, stack.input.offered]
    config: {clean_start: true}
    steps:
      - hold: {node: 0, first: 0, ticks: 80}
      - hold: {node: 1, first: 0, ticks: 80, takes: 4}

  - name: keys/idle
    purpose: Nobody presses anything, and then the first new input is lost.
    rules: [stack.recovery.progress, stack.link.timeout]
    config: {clean_start: true}
    steps:
      - idle: {node: 0, first: 5, ticks: 200}
      - idle: {node: 1, first: 5, ticks: 200}
      - drop: {from: 1, first: 205, ticks: 2}
