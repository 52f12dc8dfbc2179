# Hex is spaced as tag, length and value. The tags are:
#   ClientPacket  0a input_cmd, 12 frame_request    ServerPacket  0a frames, 12 match_end
#   InputCmd      08 frame_index, 15 input          Frames        08 first_frame, 12 a frame
#   FrameRequest  08 from, 10 to                    MatchEnd      08 frame_count
# Tags 8001 to 8701 are the unknown field 16, with wire types 0 to 7.
version: 1
role: codec
cases:
  - name: reject/no-member
    purpose: A packet with no member, or only one that nobody implements, is dropped.
    rules: [codec.packet.reject]
    steps:
      - decode_client: {bytes: ""}
        expect: {rejected: true}
      - decode_server: {bytes: ""}
        expect: {rejected: true}
      - decode_client: {bytes: "8001 01"}
        expect: {rejected: true}
      - decode_server: {bytes: "8201 02 1200"}           # unknown bytes that look like a member
        expect: {rejected: true}
      - decode_client: {bytes: "7a 05  15 07000000"}     # member 15
        expect: {rejected: true}
      - decode_server: {bytes: "7a 02  08 03"}
        expect: {rejected: true}

  - name: reject/cut-tag-or-length
    purpose: A datagram that ends inside its first tag is dropped. So is one that ends inside a length, even after a whole member.
    rules: [codec.packet.reject]
    steps:
      - decode_client: {bytes: "0a 05 15 07000000"}
        expect: {message: {input_cmd: {frame_index: 0, input: 7}}}
      - decode_client: {bytes: "80"}                            # half a tag
        expect: {rejected: true}
      - decode_client: {bytes: "0a 05 15 07000000   8201 80"}   # half a length
        expect: {rejected: true}
      - decode_client: {bytes: "0a"}                            # no length
        expect: {rejected: true}
      - decode_server: {bytes: "0a 80"}                         # half the member's length
        expect: {rejected: true}
      - decode_server: {bytes: "12 02 08 03   8201"}            # a tag, and no length
        expect: {rejected: true}

  - name: reject/cut-value
    purpose: A datagram that ends one byte before a known field does is dropped.
    rules: [codec.packet.reject]
    steps:
      - decode_client: {bytes: "0a 05  15 070000"}         # 3 bytes of input
        expect: {rejected: true}
      - decode_client: {bytes: "0a 04  15 070000"}         # the same, and the member ends there too
        expect: {rejected: true}
      - decode_client: {bytes: "12 03  10 ac"}             # half a varint
        expect: {rejected: true}
      - decode_server: {bytes: "12 02  08 ac"}             # the same, and the member ends there too
        expect: {rejected: true}
      - decode_server: {bytes: "0a 08  12 06 0100070000"}  # 5 bytes of a 6-byte frame
        expect: {rejected: true}
      - decode_server: {bytes: "0a 08  12 06 010007000000"}
        expect: {message: {frames: {first_frame: 0, frames: [[7, 0]]}}}

  - name: reject/cut-unknown-value
    purpose: Skipping an unknown field must not run past the end of the datagram.
    rules: [codec.packet.reject]
    steps:
      - decode_client: {bytes: "12 00   8001 80"}               # half a varint
        expect: {rejected: true}
      - decode_client: {bytes: "12 00   8101 01020304050607"}   # 7 bytes of 8
        expect: {rejected: true}
      - decode_client: {bytes: "12 00   8501 010203"}           # 3 bytes of 4
        expect: {rejected: true}
      - decode_server: {bytes: "12 00   8201 ffffff7f 01"}      # 1 byte of 268,435,455
        expect: {rejected: true}
      - decode_server: {bytes: "12 00   8201 03 0102"}          # 2 bytes of 3
        expect: {rejected: true}
      - decode_server: {bytes: "12 00   8201 03 010203"}
        expect: {message: {match_end: {frame_count: 0}}}

  - name: reject/wire-types
    purpose: An unknown field of wire type 4, which ends a group that never started, spoils the datagram at either level.
    rules: [codec.packet.reject]
    steps:
      - decode_client: {bytes: "0a 05 15 07000000   8401"}
        expect: {rejected: true}
      - decode_client: {bytes: "8401   0a 05 15 07000000"}
        expect: {rejected: true}
      - decode_server: {bytes: "12 03  08 03  1c"}       # field 3, after the count
        expect: {rejected: true}
      - decode_server: {bytes: "12 03  1c  08 03"}       # the same, before it
        expect: {rejected: true}

  - name: reject/one-bad-frame
    purpose: One rejected frame drops the whole packet, wherever it stands.
    rules: [codec.packet.frames]
    steps:
      - decode_server: {bytes: "0a 0c  12 02 0000  12 06 020007000000"}
        expect: {message: {frames: {first_frame: 0, frames: [[0, 0], [0, 7]]}}}
      - decode_server: {bytes: "0a 0c  12 02 0000  12 06 040007000000"}   # the last names seat 2
        expect: {rejected: true}
      - decode_server: {bytes: "0a 0c  12 06 020000000000  12 02 0000"}   # the first has a zero word
        expect: {rejected: true}
      - decode_server: {bytes: "0a 0a  12 02 0000  12 00  12 02 0000"}    # the middle has no bytes
        expect: {rejected: true}

  - name: reject/frame-number-overflow
    purpose: The last frame of a packet may be number 4,294,967,295, and no higher.
    rules: [codec.packet.frames]
    steps:
      - decode_server: {bytes: "0a 06  08 ffffffff0f"}
        expect: {message: {frames: {first_frame: 0xffffffff, frames: []}}}
      - decode_server: {bytes: "0a 0a  08 ffffffff0f  12 02 0000"}
        expect: {message: {frames: {first_frame: 0xffffffff, frames: [[0, 0]]}}}
      - decode_server: {bytes: "0a 0e  08 ffffffff0f  12 02 0000  12 02 0000"}
        expect: {rejected: true}
      - decode_server: {bytes: "0a 0e  08 feffffff0f  12 02 0000  12 02 0000"}
        expect: {message: {frames: {first_frame: 0xfffffffe, frames: [[0, 0], [0, 0]]}}}
      - decode_server: {bytes: "0a 12  08 feffffff0f  12 02 0000  12 02 0000  12 02 0000"}
        expect: {rejected: true}

  - name: ambiguous/keeps-working
    purpose: Whatever a decoder makes of ambiguous datagrams, it reads the next regular one.
    rules: [codec.packet.decode]
    steps:
      - decode_client: {bytes: "8a00 00"}                  # a padded tag
      - decode_client: {bytes: "00 00"}                    # field 0
      - decode_client: {bytes: "12 06  08 ffffffff1f"}     # a uint32 of 33 bits
      - decode_client: {bytes: "0a 02  10 07"}             # input as a varint
      - decode_client: {bytes: "8301 8401   12 00"}        # a group
      - decode_client: {bytes: "0a 03  15 07000000"}       # input passes the end of its member
      - decode_server: {bytes: "12 02 08 01   12 00"}      # the same member twice
      - decode_server: {bytes: "0a 09  08 01"}             # the member claims to be longer
      - decode_client: {bytes: "0a 05  15 07000000"}
        expect: {message: {input_cmd: {frame_index: 0, input: 7}}}
      - decode_server: {bytes: "12 02  08 03"}
        expect: {message: {match_end: {frame_count: 3}}}
