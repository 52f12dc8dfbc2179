version: 1
role: stack
cases:
  - name: failure/stdio.reply.alive
    purpose: "Found in stack/fuzz/1 with seed 1. Expected a reply. Got player 1: the adapter exited (exit status: 101)."
    rules: [stdio.reply.alive]
    config: {players: 2, seed: "0", latency_ms: 0, clean_start: false}
    steps:
      - damage: {on: {to: 1, first: 18, ticks: 1, nth: 23}, count: 24, seed: "424166499"}
