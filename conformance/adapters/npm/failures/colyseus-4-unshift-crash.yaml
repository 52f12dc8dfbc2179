version: 1
role: replica
cases:
  - name: colyseus/unshift-crash
    purpose: An unshift on a list of schemas just before a player joins leaves that player with a state that contains itself.
    rules: [stdio.reply.alive]
    config: {players: 2, clean_start: false}
    steps:
      - change: {what: items-unshift, pick: 0, tick: 0}
