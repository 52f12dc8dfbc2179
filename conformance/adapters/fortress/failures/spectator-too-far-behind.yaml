version: 1
role: stack
cases:
  - name: failure/spectator-too-far-behind
    purpose: A spectator hears nothing for half of the timeout, and gives up.
    rules: [stack.link.timeout]
    config: {spectators: 1, clean_start: true}
    steps:
      - drop: {from: 0, to: 3, first: 0, ticks: 61}
