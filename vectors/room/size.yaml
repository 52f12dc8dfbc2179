# In the shortest encoding, a frame in a packet costs 4 bytes, and 4 more for each active seat. A long
# packet adds 3 bytes for the member, and for first_frame none at 0, 2 up to 127, 3 up to 16,383 and
# then 4. The sizes below are those of a repair if it were sent as one datagram.
version: 1
role: room
cases:
  - name: size/longest-tail
    purpose: The largest tail, 16 frames of 16 busy seats, fits in one datagram.
    rules: [room.send.size, room.tail.everyone, room.tail.length]
    config: {seats: 16, redundant_frames: 16}
    steps:
      - start
      - &everyone_presses
        repeat: 1
        steps:
          - receive: {seat: 0, packet: {input_cmd: {input: 1}}}
          - receive: {seat: 1, packet: {input_cmd: {input: 2}}}
          - receive: {seat: 2, packet: {input_cmd: {input: 3}}}
          - receive: {seat: 3, packet: {input_cmd: {input: 4}}}
          - receive: {seat: 4, packet: {input_cmd: {input: 5}}}
          - receive: {seat: 5, packet: {input_cmd: {input: 6}}}
          - receive: {seat: 6, packet: {input_cmd: {input: 7}}}
          - receive: {seat: 7, packet: {input_cmd: {input: 8}}}
          - receive: {seat: 8, packet: {input_cmd: {input: 9}}}
          - receive: {seat: 9, packet: {input_cmd: {input: 10}}}
          - receive: {seat: 10, packet: {input_cmd: {input: 11}}}
          - receive: {seat: 11, packet: {input_cmd: {input: 12}}}
          - receive: {seat: 12, packet: {input_cmd: {input: 13}}}
          - receive: {seat: 13, packet: {input_cmd: {input: 14}}}
          - receive: {seat: 14, packet: {input_cmd: {input: 15}}}
          - receive: {seat: 15, packet: {input_cmd: {input: 16}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [&b [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]]}}]
      - tick:
        repeat: 15
      - tick:   # 5 + 16 * 68 = 1,093 bytes
        expect:
          - frames:
              first_frame: 1
              frames: [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b]

  - name: size/sixteen-busy-seats
    purpose: With 16 busy seats, 17 frames fit in a datagram and 18 do not.
    rules: [room.send.size, room.repair.range]
    config: {seats: 16}
    steps:
      - start
      - *everyone_presses
      - tick:
        repeat: 256
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 16}}}     # 3 + 17 * 68 = 1,159 bytes
        expect: [{seat: 0, frames: {first_frame: 0, count: 17}}]
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 17}}}     # 3 + 18 * 68 = 1,227 bytes
        expect: [{seat: 1, frames: {first_frame: 0, count: 18}}]
      - receive: {seat: 15, packet: {frame_request: {from: 0, to: 255}}}   # at least 16 datagrams
        expect: [{seat: 15, frames: {first_frame: 0, count: 256}}]

  - name: size/one-byte-over
    purpose: A repair of 1,199 bytes may be one datagram, and one of 1,201 may not.
    rules: [room.send.size, room.repair.range]
    steps:
      - start
      # Frames 0 and 100 have one active seat, and the 99 between them have two.
      - &uneven_frames
        repeat: 1
        steps:
          - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
          - tick
          - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
          - tick:
            repeat: 99
          - receive: {seat: 1, packet: {input_cmd: {input: 0}}}
          - tick
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 99}}}    # 3 + 8 + 99 * 12 = 1,199
        expect: [{seat: 0, frames: {first_frame: 0, count: 100}}]
      - receive: {seat: 0, packet: {frame_request: {from: 1, to: 100}}}   # 5 + 99 * 12 + 8 = 1,201
        expect: [{seat: 0, frames: {first_frame: 1, count: 100}}]
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 100}}}   # 3 + 8 + 99 * 12 + 8 = 1,207
        expect: [{seat: 1, frames: {first_frame: 0, count: 101}}]

  - name: size/long-frame-numbers
    purpose: The bytes of first_frame count towards the limit as it grows.
    rules: [room.send.size, room.repair.range]
    steps:
      - start
      - tick:
        repeat: 128
      - *uneven_frames   # frames 128 to 228
      - receive: {seat: 0, packet: {frame_request: {from: 128, to: 227}}}       # 6 + 8 + 99 * 12 = 1,202
        expect: [{seat: 0, frames: {first_frame: 128, count: 100}}]
      - tick:
        repeat: 16155
      - *uneven_frames   # frames 16,384 to 16,484
      - receive: {seat: 0, packet: {frame_request: {from: 16384, to: 16483}}}   # 7 + 8 + 99 * 12 = 1,203
        expect: [{seat: 0, frames: {first_frame: 16384, count: 100}}]

  - name: size/busy-after-idle
    purpose: Frames may grow in the middle of a repair, and every datagram of it must still fit.
    rules: [room.send.size, room.repair.range]
    steps:
      - start
      - tick:
        repeat: 10
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick:
        repeat: 246
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 255}}}   # 3 + 10 * 4 + 246 * 12 = 2,995
        expect: [{seat: 1, frames: {first_frame: 0, count: 256}}]
