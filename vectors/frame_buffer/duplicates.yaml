version: 1
role: frame_buffer
cases:
  - name: duplicate/old
    purpose: A copy of the frame just consumed is refused, and the frame after it is accepted.
    rules: [frame_buffer.add.old, frame_buffer.state.counts]
    steps:
      - add: {frame: 0, inputs: [1, 0]}
      - consume:
        expect: {frame: 0, next: 1, buffered: 0}
      - add: {frame: 0, inputs: [1, 0]}
        expect: {accepted: false, gaps: [], next: 1, buffered: 0}
      - consume:
        expect: {ready: false}
      - add: {frame: 1, inputs: [2, 0]}
        expect: {accepted: true, gaps: [], next: 1, buffered: 1}

  - name: duplicate/old-during-a-gap
    purpose: Consumed frames of any age are refused, and do not make the gap new again.
    rules: [frame_buffer.add.old, frame_buffer.gap.quiet]
    steps:
      - add: {frame: 0, inputs: [1, 0]}
      - add: {frame: 1, inputs: [2, 0]}
      - consume:
        repeat: 2
      - add: {frame: 4, inputs: [5, 0]}
        expect: {accepted: true, gaps: [[2, 3]], next: 2, buffered: 1}
      - add: {frame: 0, inputs: [1, 0]}
        expect: {accepted: false, gaps: [], next: 2, buffered: 1}
      - add: {frame: 1, inputs: [2, 0]}
        expect: {accepted: false, gaps: [], next: 2, buffered: 1}
      - add: {frame: 5, inputs: [6, 0]}
        expect: {accepted: true, gaps: [], next: 2, buffered: 2}

  - name: duplicate/ready
    purpose: A second copy of the ready frame is refused, and the first is the one played.
    rules: [frame_buffer.add.duplicate, frame_buffer.consume.next]
    steps:
      - add: {frame: 0, inputs: [1, 2]}
      - add: {frame: 0, inputs: [8, 9]}
        expect: {accepted: false, gaps: [], next: 0, buffered: 1}
      - consume:
        expect: {frame: 0, inputs: [1, 2], next: 1, buffered: 0}
      - consume:
        expect: {ready: false}

  - name: duplicate/behind-a-gap
    purpose: Copies of a frame that waits behind a gap change nothing and report nothing.
    rules: [frame_buffer.add.duplicate, frame_buffer.gap.quiet]
    steps:
      - add: {frame: 1, inputs: [0, 0]}
        expect: {accepted: true, gaps: [[0, 0]], buffered: 1}
      - add: {frame: 1, inputs: [8, 9]}
        repeat: 3
        expect: {accepted: false, gaps: [], next: 0, buffered: 1}
      - add: {frame: 2, inputs: [3, 0]}
        expect: {accepted: true, gaps: [], buffered: 2}
      - add: {frame: 0, inputs: [1, 0]}
      - consume
      - consume:
        expect: {frame: 1, inputs: [0, 0], next: 2, buffered: 1}

  - name: duplicate/overlapping-tails
    purpose: Of each overlapping tail only the new frame is taken, though all have the same inputs.
    rules: [frame_buffer.add.old, frame_buffer.add.duplicate, frame_buffer.add.accept]
    steps:
      - add: {frame: 0, inputs: [7, 7]}
      # The tail 0-1.
      - add: {frame: 0, inputs: [7, 7]}
        expect: {accepted: false, buffered: 1}
      - add: {frame: 1, inputs: [7, 7]}
        expect: {accepted: true, buffered: 2}
      - consume:
        expect: {frame: 0, next: 1, buffered: 1}
      # The tail 0-2: one old, one held, one new.
      - add: {frame: 0, inputs: [7, 7]}
        expect: {accepted: false, buffered: 1}
      - add: {frame: 1, inputs: [7, 7]}
        expect: {accepted: false, buffered: 1}
      - add: {frame: 2, inputs: [7, 7]}
        expect: {accepted: true, gaps: [], next: 1, buffered: 2}
