version: 1
role: stack
cases:
  - name: newcomers/late-player
    purpose: A third player joins a match that is under way.
    rules: [stack.recovery.progress, stack.frames.shared, stack.state.agree]
    config: {players: 3, clean_start: true}
    steps:
      - join: {node: 2, tick: 50}

  - name: newcomers/spectator
    purpose: A spectator sees the frames that the players do.
    rules: [stack.recovery.progress, stack.frames.shared, stack.frames.agree]
    config: {spectators: 1}
    steps:
      - play: {ticks: 30}
