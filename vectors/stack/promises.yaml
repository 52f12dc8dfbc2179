version: 1
role: stack
cases:
  - name: promises/backlog
    purpose: A player's inputs wait out an outage, and each must still be played once.
    rules: [stack.input.exact]
    config: {clean_start: true}
    steps:
      - drop: {from: 1, first: 5, ticks: 30}
      - duplicate: {from: 1, first: 35, ticks: 10, ms: 100}

  - name: promises/old-hashes
    purpose: Packets come late, with the hashes of old frames, and that is no desync.
    rules: [stack.desync.false]
    config: {clean_start: true}
    steps:
      - duplicate: {first: 5, ticks: 30, ms: 300}

  - name: promises/spoiled
    purpose: The last player's state changes, and its next packets are lost.
    rules: [stack.desync.noticed]
    config: {clean_start: true}
    steps:
      - spoil: {node: 1, tick: 10}
      - drop: {from: 1, first: 10, ticks: 15}
