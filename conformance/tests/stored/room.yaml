version: 1
role: room
cases:
  - name: failure/room.packet.drop
    purpose: "Found in room/fuzz/187 with seed 1. Expected frame 0 is [1]. Got frame 0 is [0]."
    rules: [room.packet.drop]
    config: {seats: 1, redundant_frames: 3, repair_budget: 256}
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {frame_index: 0, input: 1}}}
      - receive: {seat: 0, packet: "0a"}
      - tick
