version: 1
role: frame_buffer
cases:
  - name: gap/early-frames
    purpose: Frames 2 and 3 arrive first, are both held, and raise one report of 0-1.
    rules: [frame_buffer.gap.report, frame_buffer.gap.quiet, frame_buffer.state.counts]
    steps:
      - add: {frame: 2, inputs: [3, 0]}
        expect: {accepted: true, gaps: [[0, 1]], next: 0, buffered: 1}
      - add: {frame: 3, inputs: [4, 0]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 2}
      - consume:
        expect: {ready: false, gaps: [], next: 0, buffered: 2}

  - name: gap/filled-from-below
    purpose: A half-filled gap is reported again when the game reaches it, so 0-1 and then 1-1.
    rules: [frame_buffer.gap.report, frame_buffer.consume.next, frame_buffer.gap.quiet]
    steps:
      - add: {frame: 2, inputs: [3, 0]}
        expect: {gaps: [[0, 1]]}
      - add: {frame: 3, inputs: [4, 0]}
        expect: {gaps: [], next: 0, buffered: 2}
      - add: {frame: 0, inputs: [1, 0]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 3}
      - consume:
        expect: {frame: 0, inputs: [1, 0], gaps: [[1, 1]], next: 1, buffered: 2}
      - add: {frame: 1, inputs: [2, 0]}
        expect: {accepted: true, gaps: [], next: 1, buffered: 3}
      - consume:
        expect: {frame: 1, inputs: [2, 0], gaps: [], next: 2, buffered: 2}
      - consume:
        expect: {frame: 2, inputs: [3, 0], gaps: [], next: 3, buffered: 1}
      - consume:
        expect: {frame: 3, inputs: [4, 0], gaps: [], next: 4, buffered: 0}

  - name: gap/narrows
    purpose: A frame inside the gap makes a new, shorter gap, and one above the gap does not.
    rules: [frame_buffer.gap.report, frame_buffer.gap.quiet]
    steps:
      - add: {frame: 10, inputs: [1, 0]}
        expect: {gaps: [[0, 9]]}
      - add: {frame: 9, inputs: [1, 0]}
        expect: {gaps: [[0, 8]]}
      - add: {frame: 4, inputs: [1, 0]}
        expect: {gaps: [[0, 3]]}
      - add: {frame: 6, inputs: [1, 0]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 4}

  - name: gap/behind-ready-frames
    purpose: A hole is not a gap until every frame before it has been consumed.
    rules: [frame_buffer.gap.quiet, frame_buffer.gap.report]
    steps:
      - add: {frame: 0, inputs: [1, 0]}
      - add: {frame: 1, inputs: [2, 0]}
      - add: {frame: 5, inputs: [6, 0]}
        expect: {accepted: true, gaps: []}
      - consume:
        expect: {frame: 0, gaps: []}
      - consume:
        expect: {frame: 1, gaps: [[2, 4]], next: 2, buffered: 1}
      - add: {frame: 6, inputs: [7, 0]}
        expect: {accepted: true, gaps: []}

  - name: gap/one-hole-at-a-time
    purpose: Of several holes only the first is reported, and each later one in its turn.
    rules: [frame_buffer.gap.report, frame_buffer.gap.quiet]
    steps:
      - add: {frame: 1, inputs: [2, 0]}
        expect: {gaps: [[0, 0]]}
      - add: {frame: 3, inputs: [4, 0]}
        expect: {gaps: []}
      - add: {frame: 6, inputs: [7, 0]}
        expect: {gaps: []}
      - add: {frame: 0, inputs: [1, 0]}
        expect: {gaps: []}
      - consume:
        expect: {frame: 0, gaps: []}
      - consume:
        expect: {frame: 1, gaps: [[2, 2]]}
      - add: {frame: 2, inputs: [3, 0]}
        expect: {gaps: []}
      - consume:
        expect: {frame: 2, gaps: []}
      - consume:
        expect: {frame: 3, gaps: [[4, 5]], next: 4, buffered: 1}

  - name: gap/after-draining
    purpose: In a drained buffer, the frame one past next makes a gap of just next.
    rules: [frame_buffer.gap.report]
    steps:
      - add: {frame: 0, inputs: [1, 0]}
      - consume:
        expect: {frame: 0, gaps: [], next: 1, buffered: 0}
      - add: {frame: 2, inputs: [3, 0]}
        expect: {accepted: true, gaps: [[1, 1]], next: 1, buffered: 1}

  - name: gap/waiting-forgets-nothing
    purpose: A consume that returns nothing leaves the last gap remembered.
    rules: [frame_buffer.consume.wait, frame_buffer.gap.quiet]
    steps:
      - add: {frame: 2, inputs: [3, 0]}
        expect: {gaps: [[0, 1]]}
      - consume:
        expect: {ready: false, gaps: []}
      - add: {frame: 3, inputs: [4, 0]}
        expect: {accepted: true, gaps: []}

  - name: gap/largest-numbers
    purpose: Frame numbers are unsigned, so the largest is far ahead and not old.
    rules: [frame_buffer.add.accept, frame_buffer.gap.report, frame_buffer.add.duplicate]
    steps:
      - add: {frame: 0xffffffff, inputs: [1, 0]}
        expect: {accepted: true, gaps: [[0, 0xfffffffe]], next: 0, buffered: 1}
      - add: {frame: 0xffffffff, inputs: [1, 0]}
        expect: {accepted: false, gaps: [], buffered: 1}
      - add: {frame: 0x80000000, inputs: [2, 0]}
        expect: {accepted: true, gaps: [[0, 0x7fffffff]], buffered: 2}
      - add: {frame: 0, inputs: [3, 0]}
        expect: {accepted: true, gaps: [], buffered: 3}
      - consume:
        expect: {frame: 0, inputs: [3, 0], gaps: [[1, 0x7fffffff]], next: 1, buffered: 2}
