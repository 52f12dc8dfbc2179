version: 1
role: stack
cases:
  - name: traffic/after-outage
    purpose: What is sent to mend an outage stays within any budget, and stops again.
    rules: [stack.link.traffic, stack.budget.recovery, stack.budget.bytes]
    config: {clean_start: true}
    steps:
      - latency: {from: 1, ms: 60}
      - drop: {first: 5, ticks: 40}
      - linger: {ms: 10000}
