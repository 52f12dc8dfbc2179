version: 1
role: replica
cases:
  - name: rest/idle
    purpose: With no input, every player comes to show every avatar, and stays in the match.
    rules: [replica.rest.agree, replica.recovery.control, replica.view.finite, replica.link.timeout]
    config: {clean_start: true}
    steps: []

  - name: rest/first-packets-lost
    purpose: The first packets are lost both ways.
    rules: [replica.rest.agree]
    config: {}
    steps:
      - drop: {first: 0, ticks: 10}

  - name: rest/last-state-lost
    purpose: The snapshots that show where an avatar stopped are lost.
    rules: [replica.rest.agree]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 20}
      - drop: {from: 2, first: 12, ticks: 40}

  - name: rest/push
    purpose: The server moves an avatar while its player hears nothing.
    rules: [replica.rest.agree]
    config: {clean_start: true}
    steps:
      - push: {node: 0, tick: 1}
      - drop: {to: 0, first: 0, ticks: 20}

  - name: rest/late-joiner
    purpose: A player joins while the others are at rest.
    rules: [replica.rest.agree]
    config: {clean_start: true, players: 3}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 15}
      - rest: {tick: 15}
      - join: {node: 2, tick: 15}

  - name: recovery/inputs-lost
    purpose: A run of inputs is lost, and the player must get control back.
    rules: [replica.recovery.control, replica.link.datagram, replica.link.mtu]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 70}
      - drop: {from: 0, first: 5, ticks: 60}

  - name: recovery/backlog
    purpose: An outage in both directions must leave no lasting lag.
    rules: [replica.recovery.lag, replica.recovery.smooth, replica.recovery.prompt]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 80}
      - move: {node: 1, direction: -1, first: 0, ticks: 80}
      - drop: {first: 5, ticks: 60}

  - name: recovery/pause
    purpose: A player gets no steps while the other moves.
    rules: [replica.recovery.lag]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 60}
      - pause: {node: 1, first: 5, ticks: 50}

  - name: rest/vanished
    purpose: A player goes silent for good, and the server is told to remove it only later.
    rules: [replica.rest.agree, replica.recovery.control]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 40}
      - move: {node: 1, direction: -1, first: 0, ticks: 40}
      - vanish: {node: 1, tick: 20}

  - name: rest/far-player
    purpose: One player is further from the server than the other.
    rules: [replica.rest.agree, replica.remote.path]
    config: {clean_start: true}
    steps:
      - latency: {from: 1, ms: 100}
      - latency: {to: 1, ms: 100}
      - move: {node: 0, direction: 1, first: 0, ticks: 40}
      - move: {node: 1, direction: -1, first: 0, ticks: 40}

  - name: budget/outage
    purpose: Nothing is acknowledged for a while, and what is sent again must stay within the budget.
    rules: [replica.budget.bytes]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 100}
      - drop: {to: 0, first: 5, ticks: 90}

  - name: rest/hitch-then-release
    purpose: A player's last step with the key down is the long one that ends a pause.
    rules: [replica.rest.agree]
    config: {clean_start: true, latency_ms: 20}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 16}
      - pause: {node: 0, first: 5, ticks: 10}

  - name: rest/smallest-error
    purpose: One tick of input is predicted, and the server may never get it.
    rules: [replica.rest.agree]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 2, ticks: 1}
      - drop: {from: 0, first: 0, ticks: 30}

  - name: rest/leaver-in-pause
    purpose: A player leaves while another is paused.
    rules: [replica.rest.agree]
    config: {players: 3, clean_start: true}
    steps:
      - pause: {node: 0, first: 0, ticks: 40}
      - leave: {node: 2, tick: 20}

  - name: rest/joiner-overtaken
    purpose: The news of a joiner is overtaken by all that the joiner then does.
    rules: [replica.rest.agree]
    config: {players: 3, clean_start: true}
    steps:
      - join: {node: 2, tick: 0}
      - delay: {from: 3, to: 0, first: 0, ticks: 6, ms: 1000}
      - move: {node: 2, direction: 1, first: 0, ticks: 20}
