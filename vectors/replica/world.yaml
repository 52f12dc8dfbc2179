version: 1
role: replica
cases:
  - name: world/each-change
    purpose: On a steady network the server makes each change that it declares, one at a time.
    rules: [replica.world.agree, replica.world.settle, replica.world.real]
    config: {clean_start: true, latency_ms: 50}
    steps:
      - change: {pick: 0, tick: 0}
      - change: {pick: 2, tick: 2}
      - rest: {tick: 3}
      - change: {pick: 5, tick: 3, ticks: 12, stride: 1}

  - name: world/each-command
    purpose: A player gives each command that it declares, and its guesses give way to the server's answers.
    rules: [replica.world.agree]
    config: {clean_start: true, latency_ms: 50}
    steps:
      - change: {node: 0, pick: 0, tick: 0, ticks: 6, stride: 1}

  - name: world/first-kind
    purpose: The first kind of change comes with several picks, which may make entities that one player must never see.
    rules: [replica.world.hidden]
    config: {clean_start: true}
    steps:
      - change: {pick: 1, tick: 0}
      - change: {pick: 4, tick: 4}
      - change: {pick: 6, tick: 8}

  - name: world/late-joiner
    purpose: A player joins a world that has long stood still.
    rules: [replica.world.agree]
    config: {players: 3, clean_start: true}
    steps:
      - change: {pick: 0, tick: 0}
      - change: {pick: 2, tick: 1}
      - change: {pick: 3, tick: 2, ticks: 8, stride: 1}
      - join: {node: 2, tick: 100}

  - name: world/unheard
    purpose: The server hears nothing from a player while changes with one pick come and undo each other.
    rules: [replica.world.agree]
    config: {clean_start: true}
    steps:
      - change: {pick: 0, tick: 0}
      - rest: {tick: 1}
      - drop: {from: 1, first: 1, ticks: 20}
      - change: {pick: 0, tick: 2, ticks: 10}

  - name: world/lost-events
    purpose: A player hears nothing of some changes and their events, and nothing changes afterwards.
    rules: [replica.event.all]
    config: {clean_start: true}
    steps:
      - change: {pick: 0, tick: 0}
      - change: {pick: 2, tick: 1}
      - drop: {to: 1, first: 2, ticks: 20}
      - change: {pick: 3, tick: 2, ticks: 10, stride: 1}

  - name: world/copied-events
    purpose: Each of the server's packets comes again later, while changes raise events.
    rules: [replica.event.once]
    config: {clean_start: true}
    steps:
      - change: {pick: 0, tick: 0}
      - change: {pick: 2, tick: 1}
      - duplicate: {from: 2, first: 2, ticks: 20, ms: 300}
      - change: {pick: 3, tick: 2, ticks: 10, stride: 1}

  - name: world/lost-commands
    purpose: A player's commands are lost, and it gives no more afterwards.
    rules: [replica.command.all]
    config: {clean_start: true}
    steps:
      - drop: {from: 0, first: 0, ticks: 15}
      - change: {node: 0, pick: 0, tick: 0, ticks: 4, stride: 1}

  - name: world/copied-commands
    purpose: Each of a player's packets comes again later, while it gives commands.
    rules: [replica.command.once]
    config: {clean_start: true}
    steps:
      - duplicate: {from: 0, first: 0, ticks: 15, ms: 300}
      - change: {node: 0, pick: 0, tick: 0, ticks: 4, stride: 1}

  - name: world/resume
    purpose: The world changes while a player is away, and stands still once it has resumed.
    rules: [replica.rejoin.recover]
    config: {clean_start: true}
    steps:
      - change: {pick: 0, tick: 0}
      - change: {pick: 2, tick: 1}
      - rest: {tick: 2}
      - resume: {node: 1, first: 2, ticks: 12, closed: 0}
      - change: {pick: 3, tick: 3, ticks: 8, stride: 1}

  - name: world/restart
    purpose: A player starts again in a world that has stood still, and then everything changes.
    rules: [replica.rejoin.recover]
    config: {clean_start: true}
    steps:
      - change: {pick: 0, tick: 0}
      - change: {pick: 2, tick: 1}
      - restart: {node: 1, first: 10, ticks: 5}
      - rest: {tick: 15}
      - change: {pick: 3, tick: 15, ticks: 8, stride: 1}
