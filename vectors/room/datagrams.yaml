# Hex is spaced as tag, length and value. The tags are:
#   ClientPacket  0a input_cmd, 12 frame_request
#   InputCmd      08 frame_index, 15 input
#   FrameRequest  08 from, 10 to
# Tags 8001 to 8701 are the unknown field 16, with wire types 0 to 7.
version: 1
role: room
cases:
  - name: datagram/empty-members
    purpose: A member with no fields is a release, or a request for frame 0.
    rules: [room.packet.accept]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - receive: {seat: 0, packet: "0a 00"}
        expect: []
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 0], [0, 0]]}}]
      - receive: {seat: 1, packet: "12 00"}
        expect: [{seat: 1, frames: {first_frame: 0, frames: [[7, 0]]}}]

  - name: datagram/unusual-encodings
    purpose: Unknown fields, field order, repeated scalars and padding do not change what a packet does.
    rules: [room.packet.accept]
    steps:
      - start
      # Unknown fields beside the member, and inside it (18 is field 3).
      - receive: {seat: 0, packet: "8001 01   0a 07  18 05  15 01000000   8201 02 1200"}
      # The input twice, and the index last.
      - receive: {seat: 1, packet: "0a 0c  15 09000000  15 02000000  08 00"}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 2]]}}]
      # The length 5, padded to 5 bytes.
      - receive: {seat: 0, packet: "0a 8580808000  15 03000000"}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[1, 2], [3, 2]]}}]
      # To 1, padded to 5 bytes, and then from 1.
      - receive: {seat: 1, packet: "12 08  10 8180808000  08 01"}
        expect: [{seat: 1, frames: {first_frame: 1, frames: [[3, 2]]}}]

  - name: datagram/two-members
    purpose: Of two different members, the room acts on the last alone.
    rules: [room.packet.accept]
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: "0a 05 15 07000000   12 00"}   # input 7, then a request
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[0, 0]]}}]
      - receive: {seat: 1, packet: "12 00   0a 05 15 08000000"}   # a request, then input 8
        expect: []
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 0], [0, 8]]}}]

  - name: datagram/no-member
    purpose: A packet with no member that the room knows is neither a release nor a request.
    rules: [room.packet.drop]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - receive: {seat: 0, packet: ""}
        expect: []
      - receive: {seat: 0, packet: "8001 01"}
        expect: []
      - receive: {seat: 0, packet: "7a 05  15 09000000"}   # member 15
        expect: []
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 0], [7, 0]]}}]

  - name: datagram/malformed
    purpose: No part of a malformed datagram is acted on, and the seat's next packet is.
    rules: [room.packet.drop]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - receive: {seat: 0, packet: "0a 05  15 090000"}           # 3 bytes of input
        expect: []
      - receive: {seat: 0, packet: "0a 05 15 09000000   8201"}   # an input, then a tag with no length
        expect: []
      - receive: {seat: 0, packet: "0a 05 15 09000000   8401"}   # an input, then wire type 4
        expect: []
      - receive: {seat: 0, packet: "12 00   8201 03 0102"}       # a request, then 2 bytes of 3
        expect: []
      - tick
      - receive: {seat: 0, packet: {input_cmd: {input: 8}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 0], [7, 0], [8, 0]]}}]

  - name: datagram/ambiguous
    purpose: Whatever ambiguous datagrams meant, the other seat and the history are untouched.
    rules: [room.input.seat, room.history.immutable]
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick
      - receive: {seat: 1, packet: "0a 02  10 09"}                # input as a varint
      - receive: {seat: 1, packet: "0a 05 15 09000000   0a 00"}   # the same member twice
      - receive: {seat: 1, packet: "12 06  10 ffffffff1f"}        # a uint32 of 33 bits
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 0], [7, 8]]}}]

  - name: datagram/longest
    purpose: A datagram of exactly 1,200 bytes is acted on.
    rules: [room.packet.accept]
    steps:
      - start
      - receive:
          seat: 0
          # An input of 7 bytes, 4 bytes of tag and length, and 1,189 unknown bytes.
          packet: "0a 05 15 07000000   8201 a509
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
            0000000000000000000000000000000000000000000000000000000000"
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 0]]}}]
