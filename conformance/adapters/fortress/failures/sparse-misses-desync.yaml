version: 1
role: stack
cases:
  - name: fortress/sparse-misses-desync
    purpose: A player who saves sparsely never sends a checksum, so a desync goes unnoticed.
    rules: [stack.desync.noticed]
    config: {players: 2, clean_start: true}
    steps:
      - set: {name: input_delay, value: "6", node: 0}
      - set: {name: saving, value: sparse, node: 0}
      - spoil: {node: 0, tick: 0}
