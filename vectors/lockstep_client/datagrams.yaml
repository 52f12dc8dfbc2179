# Hex is spaced as tag, length and value. The tags are:
#   ServerPacket  0a frames, 12 match_end
#   Frames        08 first_frame, 12 a frame (its mask, then its words)
#   MatchEnd      08 frame_count
# Tags 8001 to 8701 are the unknown field 16, with wire types 0 to 7.
version: 1
role: lockstep_client
cases:
  - name: datagram/dropped
    purpose: Empty, unknown and malformed datagrams neither deliver a frame nor end the match.
    rules: [lockstep_client.packet.drop]
    steps:
      - receive: {packet: ""}
      - receive: {packet: "7a 00"}                         # member 15
      - receive: {packet: "0a 08  12 06 0100090000"}       # 5 bytes of a 6-byte frame
      - receive: {packet: "0a 04 12 02 0000   8201"}       # frame 0, then a tag with no length
      - receive: {packet: "12 00   8401"}                  # a count of 0, then wire type 4
        expect: {finished: false}
      - consume: {limit: 10}
        expect: {frames: [], finished: false}
      - receive: {packet: {frames: {first_frame: 0, frames: [[7, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [7, 0]}]}

  - name: datagram/one-bad-frame
    purpose: The good frames beside a bad one are not stored, and do not raise the horizon.
    rules: [lockstep_client.packet.drop]
    steps:
      - receive: {packet: "0a 0c  12 02 0000  12 06 0400 09000000"}          # frame 1 names seat 2
      - receive: {packet: "0a 0c  12 06 0100 00000000  12 02 0000"}          # frame 0 has a zero word
      - receive: {packet: "0a 0b  08 05  12 02 0000  12 03 0000 00"}         # frame 6 is a byte too long
      - consume: {limit: 10}
        expect: {frames: []}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 2
        expect: {quiet: true}
      - receive: {packet: {frames: {first_frame: 0, frames: [[7, 0], [8, 0]]}}}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [7, 0]}, {frame: 1, inputs: [8, 0]}]}

  - name: datagram/frame-number-overflow
    purpose: A packet whose second frame would wrap round to 0 has no effect.
    rules: [lockstep_client.packet.drop]
    steps:
      - receive: {packet: "0a 0e  08 ffffffff0f  12 02 0000  12 02 0000"}   # two frames from 4,294,967,295
      - consume: {limit: 10}
        expect: {frames: []}
      - tick: {elapsed_ms: 200, input: 0}
        repeat: 2
        expect: {quiet: true}

  - name: datagram/unusual-encodings
    purpose: The client reads any regular datagram, and acts on the last of two members alone.
    rules: [lockstep_client.window.store, lockstep_client.end.count]
    steps:
      # An unknown field, then the frame, then first_frame 1 padded to 2 bytes.
      - receive: {packet: "8001 05   0a 0b  12 06 0200 08000000  08 8100"}
      # A count of 0, which loses to frame 0.
      - receive: {packet: "12 00   0a 08 12 06 0100 07000000"}
        expect: {finished: false}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [7, 0]}, {frame: 1, inputs: [0, 8]}]}
      # The count twice: 9, then 2.
      - receive: {packet: "12 04  08 09  08 02"}
        expect: {finished: true}

  - name: datagram/notices
    purpose: A kick notice and a desync leave the frames, the inputs and the end as they were.
    rules: [lockstep_client.window.store, lockstep_client.input.every_tick]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[7, 8]]}}}
      - receive: {packet: "1a 02  08 01"}   # kick_notice, seat 1
      - receive: {packet: "22 00"}          # desync, frame 0
        expect: {finished: false}
      - tick: {elapsed_ms: 400, input: 7}
        expect: {input: 7, quiet: true}
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [7, 8]}], finished: false}

  - name: datagram/longest
    purpose: A datagram of exactly 1,200 bytes is read.
    rules: [lockstep_client.window.store]
    steps:
      - receive:
          # A member of 10 bytes, 4 bytes of tag and length, and 1,186 unknown bytes.
          packet: "0a 08 12 06 0100 07000000   8201 a209
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            00000000000000000000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000"
      - consume: {limit: 10}
        expect: {frames: [{frame: 0, inputs: [7, 0]}]}
