version: 1
role: frame_buffer
cases:
  - name: failure/frame_buffer.gap.report
    purpose: "Found in frame_buffer/gap/narrows with seed 1. Expected gaps: [[0, 0]]. Got gaps: []."
    rules: [frame_buffer.gap.report]
    config: {}
    steps:
      - add: {frame: 2, inputs: [0]}
      - add: {frame: 1, inputs: [0]}
