version: 1
role: replica
cases:
  - name: own/far
    purpose: At a round trip of 400 ms, commands are still unacknowledged after the release.
    rules: [replica.own.rest, replica.own.forward]
    config: {clean_start: true, latency_ms: 200}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 30}

  - name: own/prompt
    purpose: At a round trip of 500 ms, a move shows before the server can have answered.
    rules: [replica.own.prompt]
    config: {clean_start: true, latency_ms: 250}
    steps: []

  - name: own/taps
    purpose: An ack that is out by one drops or repeats a tap.
    rules: [replica.own.rest, replica.own.forward]
    config: {clean_start: true, latency_ms: 50}
    steps:
      - move: {node: 0, direction: -1, first: 0, ticks: 30, tap: 1}

  - name: own/stale-copies
    purpose: Every snapshot comes again 300 ms later.
    rules: [replica.own.forward]
    config: {clean_start: true}
    steps:
      - move: {node: 0, direction: 1, first: 0, ticks: 40}
      - duplicate: {to: 0, first: 0, ticks: 40, ms: 300}
