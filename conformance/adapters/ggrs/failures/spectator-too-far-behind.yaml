version: 1
role: stack
cases:
  - name: ggrs/spectator-too-far-behind
    purpose: A spectator that hears nothing for 60 ticks, half of the timeout, cannot go on.
    rules: [stdio.reply.alive]
    config: {players: 2, spectators: 1, clean_start: true}
    steps:
      - drop: {from: 0, to: 3, first: 0, ticks: 60}
