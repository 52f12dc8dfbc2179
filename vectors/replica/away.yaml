version: 1
role: replica
cases:
  - name: away/mute
    purpose: The server hears nothing from one player for 220 ticks, so only it may time out at first.
    rules: [replica.link.notice]
    config: {clean_start: true}
    steps:
      - drop: {from: 1, first: 5, ticks: 220}

  - name: away/missed-move
    purpose: A player is away while another moves, and must be told of it though nothing moves afterwards.
    rules: [replica.rejoin.recover]
    config: {clean_start: true}
    steps:
      - resume: {node: 1, first: 2, ticks: 30, closed: 0}
      - move: {node: 0, direction: 1, first: 5, ticks: 10}

  - name: away/one-avatar
    purpose: A player who has moved restarts before its old connection is seen to close, and has one avatar.
    rules: [replica.rejoin.recover, replica.rest.owned]
    config: {clean_start: true}
    steps:
      - move: {node: 1, direction: 1, first: 0, ticks: 10}
      - restart: {node: 1, first: 10, ticks: 5, closed: 40}

  - name: away/too-late
    purpose: A player comes back after 320 ticks, when its seat may have run out.
    rules: [replica.rejoin.refused]
    config: {clean_start: true}
    steps:
      - restart: {node: 1, first: 5, ticks: 320, closed: 0}

  - name: frames/race
    purpose: A player holds a direction for as long at two frame rates.
    rules: [replica.speed.even]
    config: {clean_start: true}
    steps:
      - race: {node: 0}
