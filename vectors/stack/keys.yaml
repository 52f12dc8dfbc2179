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

  - name: keys/pressed-in-stall
    purpose: A stalled player, who was pressing nothing, presses a key.
    rules: [stack.frames.agree]
    config: {clean_start: true}
    steps:
      - drop: {from: 1, to: 0, first: 0, ticks: 100}
      - idle: {node: 0, first: 0, ticks: 80}

  - name: keys/changed-in-stall
    purpose: A player who hears nothing stalls, and keeps changing its keys while it is still heard.
    rules: [stack.frames.agree]
    config: {clean_start: true}
    steps:
      - drop: {to: 0, first: 0, ticks: 50}
      - fidget: {node: 0, first: 0, ticks: 50}

  - name: keys/lost-tap
    purpose: A tap is lost, and lies between two equal inputs.
    rules: [stack.frames.agree]
    config: {clean_start: true}
    steps:
      - idle: {node: 1, first: 0, ticks: 20}
      - drop: {from: 1, first: 20, ticks: 3}
      - idle: {node: 1, first: 21, ticks: 20}
