version: 1
role: stack
cases:
  - name: away/deaf
    purpose: One player hears nothing for longer than most timeouts, so only it may time out at first.
    rules: [stack.link.notice]
    config: {clean_start: true}
    steps:
      - drop: {to: 1, first: 5, ticks: 640}

  - name: away/resume
    purpose: A player's connection is cut and closes, and it resumes on another.
    rules: [stack.rejoin.recover]
    config: {clean_start: true}
    steps:
      - resume: {node: 1, first: 10, ticks: 20, closed: 0}

  - name: away/late-close
    purpose: A player restarts, and its old connection is seen to close only after it is back.
    rules: [stack.rejoin.recover]
    config: {clean_start: true}
    steps:
      - restart: {node: 1, first: 10, ticks: 5, closed: 40}

  - name: away/first-packets-lost
    purpose: A player restarts, and the first packets that it is sent are lost.
    rules: [stack.rejoin.recover]
    config: {players: 3, clean_start: true}
    steps:
      - restart: {node: 2, first: 100, ticks: 10}
      - drop: {to: 2, first: 110, ticks: 8}

  - name: away/too-late
    purpose: A player comes back after 1,000 ticks, when its seat may have run out.
    rules: [stack.rejoin.refused]
    config: {players: 3, clean_start: true}
    steps:
      - resume: {node: 2, first: 10, ticks: 1000, closed: 0}
