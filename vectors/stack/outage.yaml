# An outage is cut short where it would pass half of a stack's timeout.
version: 1
role: stack
cases:
  - name: outage/one-tick
    purpose: One tick of packets is lost.
    rules: [stack.recovery.progress, stack.frames.agree]
    config: {clean_start: true}
    steps:
      - drop: {first: 5, ticks: 1}

  - name: outage/inbound
    purpose: One player hears nothing, while it is still heard. The catch-up must fit its datagrams.
    rules: [stack.recovery.progress, stack.link.timeout, stack.link.datagram, stack.link.mtu]
    config: {clean_start: true}
    steps:
      - drop: {to: 1, first: 5, ticks: 50}

  - name: outage/outbound
    purpose: One player is not heard, while it still hears.
    rules: [stack.recovery.progress, stack.link.timeout]
    config: {clean_start: true}
    steps:
      - drop: {from: 1, first: 5, ticks: 50}

  - name: outage/total
    purpose: Nobody hears anything.
    rules: [stack.recovery.progress, stack.link.timeout, stack.recovery.prompt, stack.recovery.pace, stack.recovery.lag]
    config: {clean_start: true}
    steps:
      - drop: {first: 5, ticks: 50}

  - name: outage/lost-repair
    purpose: A player loses more than any tail covers, and then its request for repair is lost too.
    rules: [stack.recovery.progress]
    config: {clean_start: true}
    steps:
      - drop: {to: 1, first: 3, ticks: 18}
      - drop: {from: 1, first: 21, ticks: 6}

  - name: outage/lost-answer
    purpose: A player loses a run of packets, hears one tick, and then loses the repair that it asked for.
    rules: [stack.recovery.progress]
    config: {clean_start: true}
    steps:
      - drop: {to: 1, first: 3, ticks: 18}
      - drop: {to: 1, first: 22, ticks: 6}

  - name: outage/overtaken
    purpose: Old packets arrive after newer ones, in both directions.
    rules: [stack.frames.agree, stack.frames.consecutive]
    config: {clean_start: true}
    steps:
      - delay: {to: 1, first: 5, ticks: 6, ms: 300}
      - delay: {from: 1, first: 15, ticks: 6, ms: 300}

  - name: outage/from-spectator
    purpose: A spectator's acknowledgements are lost, and the players must not suffer.
    rules: [stack.recovery.progress]
    config: {clean_start: true, spectators: 1}
    steps:
      - drop: {from: 3, first: 5, ticks: 62}
      - linger: {frames: 130}

  - name: outage/to-spectator
    purpose: A spectator hears nothing, and falls behind.
    rules: [stack.recovery.progress]
    config: {clean_start: true, spectators: 1}
    steps:
      - drop: {to: 3, first: 5, ticks: 62}

  - name: outage/mostly-one-way
    purpose: A player is heard only now and then, for longer than a short timeout.
    rules: [stack.link.timeout]
    config: {clean_start: true}
    steps:
      - weather: {on: {from: 1, first: 5, ticks: 300}, network: {loss: 0.8}}
