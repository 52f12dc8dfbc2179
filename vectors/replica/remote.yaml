version: 1
role: replica
cases:
  - name: remote/hold
    purpose: A remote avatar moves in nearly every tick of a long hold.
    rules: [replica.remote.smooth, replica.remote.forward]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 125}

  - name: remote/old-packet
    purpose: A few snapshots arrive long after later ones.
    rules: [replica.remote.forward]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 70}
      - delay: {to: 1, first: 10, ticks: 4, ms: 900}

  - name: remote/outage
    purpose: An avatar stops while a player hears nothing, and must not be drawn running on.
    rules: [replica.remote.path]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 20}
      - drop: {to: 1, first: 15, ticks: 60}

  - name: remote/ghost
    purpose: Copies of the snapshots from before a player left arrive after it has gone.
    rules: [replica.entity.gone]
    config: {clean_start: true}
    steps:
      - leave: {node: 1, tick: 10}
      - duplicate: {to: 0, first: 0, ticks: 11, ms: 700}
