version: 1
role: frame_buffer
cases:
  - name: order/empty
    purpose: A new buffer has nothing to give and nothing to report.
    rules: [frame_buffer.consume.wait, frame_buffer.state.counts]
    steps:
      - consume:
        repeat: 2
        expect: {ready: false, gaps: [], next: 0, buffered: 0}

  - name: order/one-at-a-time
    purpose: Frames that arrive in order pass straight through, and an empty buffer has no gap.
    rules: [frame_buffer.consume.next, frame_buffer.add.accept, frame_buffer.gap.quiet]
    steps:
      - add: {frame: 0, inputs: [1, 2]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 1}
      - consume:
        expect: {frame: 0, inputs: [1, 2], gaps: [], next: 1, buffered: 0}
      - consume:
        expect: {ready: false, gaps: [], next: 1, buffered: 0}
      - add: {frame: 1, inputs: [3, 4]}
        expect: {accepted: true, gaps: [], next: 1, buffered: 1}
      - consume:
        expect: {frame: 1, inputs: [3, 4], gaps: [], next: 2, buffered: 0}

  - name: order/three-frame-tail
    purpose: A tail of three frames is all ready, one frame for each consume.
    rules: [frame_buffer.consume.next, frame_buffer.state.counts]
    steps:
      - add: {frame: 0, inputs: [1, 0]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 1}
      - add: {frame: 1, inputs: [2, 0]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 2}
      - add: {frame: 2, inputs: [3, 0]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 3}
      - consume:
        expect: {frame: 0, inputs: [1, 0], gaps: [], next: 1, buffered: 2}
      - consume:
        expect: {frame: 1, inputs: [2, 0], gaps: [], next: 2, buffered: 1}
      - consume:
        expect: {frame: 2, inputs: [3, 0], gaps: [], next: 3, buffered: 0}
      - consume:
        expect: {ready: false, gaps: [], next: 3, buffered: 0}

  - name: order/reversed
    purpose: Frames that arrive newest first come out oldest first.
    rules: [frame_buffer.consume.next, frame_buffer.add.accept, frame_buffer.gap.report]
    steps:
      - add: {frame: 2, inputs: [3, 0]}
        expect: {accepted: true, gaps: [[0, 1]], next: 0, buffered: 1}
      - add: {frame: 1, inputs: [2, 0]}
        expect: {accepted: true, gaps: [[0, 0]], next: 0, buffered: 2}
      - add: {frame: 0, inputs: [1, 0]}
        expect: {accepted: true, gaps: [], next: 0, buffered: 3}
      - consume:
        expect: {frame: 0, inputs: [1, 0], gaps: []}
      - consume:
        expect: {frame: 1, inputs: [2, 0], gaps: []}
      - consume:
        expect: {frame: 2, inputs: [3, 0], gaps: [], next: 3, buffered: 0}

  - name: order/waits-at-a-hole
    purpose: However often the game asks, a lost frame is neither skipped nor reported again.
    rules: [frame_buffer.consume.wait, frame_buffer.state.counts]
    steps:
      - add: {frame: 1, inputs: [2, 0]}
        expect: {accepted: true, gaps: [[0, 0]]}
      - consume:
        repeat: 100
        expect: {ready: false, gaps: [], next: 0, buffered: 1}
      - add: {frame: 0, inputs: [1, 0]}
      - consume:
        expect: {frame: 0, inputs: [1, 0], next: 1, buffered: 1}

  - name: order/inputs-unchanged
    purpose: An idle frame is a frame like any other, and words keep all 32 bits.
    rules: [frame_buffer.consume.next]
    steps:
      - add: {frame: 0, inputs: [0, 0]}
        expect: {accepted: true, buffered: 1}
      - add: {frame: 1, inputs: [0xffffffff, 0x80000000]}
      - consume:
        expect: {frame: 0, inputs: [0, 0], next: 1}
      - consume:
        expect: {frame: 1, inputs: [0xffffffff, 0x80000000], next: 2}

  - name: order/sixteen-seats
    purpose: A frame keeps a word for each of 16 seats.
    rules: [frame_buffer.consume.next]
    steps:
      - add: {frame: 0, inputs: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}
      - consume:
        expect: {frame: 0, inputs: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}

  - name: order/no-window
    purpose: Frames a power of two apart are all held, and none takes another's place.
    rules: [frame_buffer.add.accept, frame_buffer.state.counts]
    steps:
      - add: {frame: 0, inputs: [1, 0]}
      - add: {frame: 256, inputs: [2, 0]}
        expect: {accepted: true, gaps: [], buffered: 2}
      - add: {frame: 4096, inputs: [3, 0]}
        expect: {accepted: true, gaps: [], buffered: 3}
      - add: {frame: 65536, inputs: [4, 0]}
        expect: {accepted: true, gaps: [], buffered: 4}
      - consume:
        expect: {frame: 0, inputs: [1, 0], gaps: [[1, 255]], next: 1, buffered: 3}
