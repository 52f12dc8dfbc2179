version: 1
role: stack
cases:
  - name: failure/stack.frames.agree
    purpose: "Found in stack/models/2 with seed 1. Expected the same inputs everywhere. Got player 5 confirms frame 9 as [[1310899871], [2372600718], [3434301565], [201035116], [1262735963], [2861307722], [3386137657], [152871208], [1214572055], [2276272902], [3337973749], [104707300], [1166408147], [2228108994], [3289809841], [56543392]], but player 0 as [[1310899871], [2372600718], [3434301565], [201035116], [1262735963], [2324436810], [3386137657], [152871208], [1214572055], [2276272902], [3337973749], [104707300], [1166408147], [2228108994], [3289809841], [56543392]]."
    rules: [stack.frames.agree]
    config: {players: 16, seed: "3605133279", latency_ms: 0, clean_start: true}
    steps:
      - weather: {on: {first: 4, ticks: 182}, network: {corrupt: 0.2}, seed: "2075763323"}
