version: 1
role: room
cases:
  - name: failure/stdio.reply.alive
    purpose: "Found in room/datagram/empty-members with seed 1. Expected a reply. Got in `reset`: an exception: no room."
    rules: [stdio.reply.alive]
    config: {seats: 1, redundant_frames: 3, repair_budget: 256}
    steps:
