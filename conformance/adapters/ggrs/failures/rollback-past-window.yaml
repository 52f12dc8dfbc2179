version: 1
role: stack
cases:
  - name: ggrs/rollback-past-window
    purpose: A peer panics on hearing that another has fewer of a leaver's inputs. That other peer is set to go later, so that the desync does not end the case first.
    rules: [stdio.reply.alive]
    config: {players: 3, clean_start: true}
    steps:
      - drop: {from: 2, to: 1, first: 29, ticks: 1}
      - vanish: {node: 2, tick: 30}
      - leave: {node: 1, tick: 200}
