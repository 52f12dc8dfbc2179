version: 1
role: replica
cases:
  - name: action/copies
    purpose: Every packet with an action arrives twice.
    rules: [replica.action.once]
    config: {clean_start: true}
    steps:
      - act: {node: 0, first: 0, ticks: 30}
      - duplicate: {from: 0, first: 0, ticks: 35, ms: 100}

  - name: action/lost
    purpose: Every packet that first carries an action is lost.
    rules: [replica.action.all]
    config: {clean_start: true}
    steps:
      - act: {node: 0, first: 0, ticks: 30}
      - drop: {from: 0, first: 0, ticks: 35}

  - name: speed/double-clock
    purpose: A player shows its honest speed, and then runs its clock at double rate.
    rules: [replica.speed.limit]
    config: {clean_start: true}
    steps:
      - move: {node: 1, direction: 1, first: 0, ticks: 80}
      - hurry: {node: 0}

  - name: action/after-hitch
    purpose: An action is taken in the long step that ends a pause.
    rules: [replica.action.all, replica.action.once]
    config: {clean_start: true, latency_ms: 20}
    steps:
      - pause: {node: 0, first: 5, ticks: 10}
      - act: {node: 0, first: 15, ticks: 1}
