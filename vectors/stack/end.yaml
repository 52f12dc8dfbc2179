version: 1
role: stack
cases:
  - name: end/clean
    purpose: Every player finishes with the same last frame.
    rules: [stack.end.finished]
    config: {clean_start: true}
    steps:
      - end: {tick: 10}

  - name: end/lost
    purpose: One player loses the last frames and the first word of the end.
    rules: [stack.end.finished]
    config: {clean_start: true}
    steps:
      - end: {tick: 10}
      - drop: {to: 1, first: 5, ticks: 45}
