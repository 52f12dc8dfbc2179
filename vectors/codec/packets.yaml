# Hex is spaced as tag, length and value. The tags are:
#   ClientPacket  0a input_cmd, 12 frame_request    ServerPacket  0a frames, 12 match_end
#   InputCmd      08 frame_index, 15 input          Frames        08 first_frame, 12 a frame
#   FrameRequest  08 from, 10 to                    MatchEnd      08 frame_count
# Tags 8001 to 8701 are the unknown field 16, with wire types 0 to 7.
version: 1
role: codec
cases:
  - name: packet/input-cmd
    purpose: An InputCmd holds a varint index and a fixed 32-bit word.
    rules: [codec.packet.encode, codec.packet.decode]
    steps:
      - encode_client: {message: {input_cmd: {frame_index: 300, input: 0x04030201}}}
        expect: {bytes: "0a 08  08 ac02  15 01020304"}   # 300 is 0x2c + 2 * 128
      - decode_client: {bytes: "0a 08  08 ac02  15 01020304"}
        expect: {message: {input_cmd: {frame_index: 300, input: 0x04030201}}}

  - name: packet/frame-request
    purpose: A FrameRequest holds two varints, which the codec does not compare.
    rules: [codec.packet.encode, codec.packet.decode]
    steps:
      - encode_client: {message: {frame_request: {from: 127, to: 128}}}
        expect: {bytes: "12 05  08 7f  10 8001"}         # the last 1-byte varint, and the first of 2
      - decode_client: {bytes: "12 05  08 7f  10 8001"}
        expect: {message: {frame_request: {from: 127, to: 128}}}
      - encode_client: {message: {frame_request: {from: 16384, to: 16383}}}
        expect: {bytes: "12 07  08 808001  10 ff7f"}     # the first of 3 bytes, and the last of 2
      - decode_client: {bytes: "12 07  08 808001  10 ff7f"}
        expect: {message: {frame_request: {from: 16384, to: 16383}}}

  - name: packet/frames
    purpose: A Frames holds its first number and then each frame in order, idle ones included.
    rules: [codec.packet.encode, codec.packet.decode]
    steps:
      - encode_server: {message: {frames: {first_frame: 5, frames: [[7, 0], [0, 0], [1, 2]]}}}
        # 26 bytes: first_frame, then frames of 6, 2 and 10 bytes
        expect: {bytes: &three "0a 1a  08 05  12 06 010007000000  12 02 0000  12 0a 03000100000002000000"}
      - decode_server: {bytes: *three}
        expect: {message: {frames: {first_frame: 5, frames: [[7, 0], [0, 0], [1, 2]]}}}

  - name: packet/match-end
    purpose: A MatchEnd holds the frame count.
    rules: [codec.packet.encode, codec.packet.decode]
    steps:
      - encode_server: {message: {match_end: {frame_count: 1000}}}
        expect: {bytes: "12 03  08 e807"}                # 1000 is 0x68 + 7 * 128
      - decode_server: {bytes: "12 03  08 e807"}
        expect: {message: {match_end: {frame_count: 1000}}}

  - name: packet/all-fields-zero
    purpose: A member whose fields are all zero is still written, and still read.
    rules: [codec.packet.encode, codec.packet.decode]
    steps:
      - encode_client: {message: {input_cmd: {frame_index: 0, input: 0}}}
        expect: {bytes: "0a 00"}
      - encode_client: {message: {frame_request: {from: 0, to: 0}}}
        expect: {bytes: "12 00"}
      - encode_server: {message: {frames: {first_frame: 0, frames: []}}}
        expect: {bytes: "0a 00"}
      - encode_server: {message: {match_end: {frame_count: 0}}}
        expect: {bytes: "12 00"}
      - decode_client: {bytes: "0a 00"}
        expect: {message: {input_cmd: {frame_index: 0, input: 0}}}
      - decode_client: {bytes: "12 00"}
        expect: {message: {frame_request: {from: 0, to: 0}}}
      - decode_server: {bytes: "0a 00"}
        expect: {message: {frames: {first_frame: 0, frames: []}}}
      - decode_server: {bytes: "12 00"}
        expect: {message: {match_end: {frame_count: 0}}}

  - name: packet/largest-numbers
    purpose: Every number is unsigned and has 32 bits.
    rules: [codec.packet.encode, codec.packet.decode]
    steps:
      - encode_client: {message: {input_cmd: {frame_index: 0xffffffff, input: 0xffffffff}}}
        expect: {bytes: "0a 0b  08 ffffffff0f  15 ffffffff"}
      - decode_client: {bytes: "0a 0b  08 ffffffff0f  15 ffffffff"}
        expect: {message: {input_cmd: {frame_index: 0xffffffff, input: 0xffffffff}}}
      - encode_client: {message: {frame_request: {from: 0x80000000, to: 0xffffffff}}}
        expect: {bytes: "12 0c  08 8080808008  10 ffffffff0f"}
      - decode_client: {bytes: "12 0c  08 8080808008  10 ffffffff0f"}
        expect: {message: {frame_request: {from: 0x80000000, to: 0xffffffff}}}
      - encode_server: {message: {frames: {first_frame: 0xffffffff, frames: [[0, 0]]}}}
        expect: {bytes: "0a 0a  08 ffffffff0f  12 02 0000"}
      - encode_server: {message: {match_end: {frame_count: 0xffffffff}}}
        expect: {bytes: "12 06  08 ffffffff0f"}
      - decode_server: {bytes: "12 06  08 ffffffff0f"}
        expect: {message: {match_end: {frame_count: 0xffffffff}}}

  - name: packet/two-byte-length
    purpose: A member of 128 bytes or more has a length of two bytes.
    rules: [codec.packet.encode, codec.packet.decode]
    config: {seats: 16}
    steps:
      - encode_server:
          message: &long
            frames:
              first_frame: 0
              frames:
                - [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
                - [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 0, 0]
        expect:
          # Frames of 66 and 58 bytes, each with a tag and a length, make 128.
          bytes: &long_bytes "0a 8001
            12 42 ffff 01000000 02000000 03000000 04000000 05000000 06000000 07000000 08000000
                       09000000 0a000000 0b000000 0c000000 0d000000 0e000000 0f000000 10000000
            12 3a ff3f 01000000 02000000 03000000 04000000 05000000 06000000 07000000 08000000
                       09000000 0a000000 0b000000 0c000000 0d000000 0e000000"
      - decode_server: {bytes: *long_bytes}
        expect: {message: *long}

  - name: regular/absent-and-explicit-zeros
    purpose: An absent field and an explicit zero mean the same.
    rules: [codec.packet.decode]
    steps:
      - decode_client: {bytes: "0a 05  15 07000000"}
        expect: {message: {input_cmd: {frame_index: 0, input: 7}}}
      - decode_client: {bytes: "0a 02  08 09"}
        expect: {message: {input_cmd: {frame_index: 9, input: 0}}}
      - decode_client: {bytes: "0a 07  08 00  15 00000000"}
        expect: {message: {input_cmd: {frame_index: 0, input: 0}}}
      - decode_client: {bytes: "12 04  08 00  10 03"}
        expect: {message: {frame_request: {from: 0, to: 3}}}
      - decode_server: {bytes: "0a 06  08 00  12 02 0000"}
        expect: {message: {frames: {first_frame: 0, frames: [[0, 0]]}}}

  - name: regular/field-order
    purpose: Fields may come in any order, even between two frames.
    rules: [codec.packet.decode]
    steps:
      - decode_client: {bytes: "0a 07  15 07000000  08 09"}
        expect: {message: {input_cmd: {frame_index: 9, input: 7}}}
      - decode_client: {bytes: "12 04  10 05  08 02"}
        expect: {message: {frame_request: {from: 2, to: 5}}}
      - decode_server: {bytes: "0a 0e  12 06 010007000000  08 04  12 02 0000"}
        expect: {message: {frames: {first_frame: 4, frames: [[7, 0], [0, 0]]}}}

  - name: regular/repeated-scalar
    purpose: The last value of a repeated scalar wins, even if it is zero.
    rules: [codec.packet.decode]
    steps:
      - decode_client: {bytes: "0a 0a  15 07000000  15 08000000"}
        expect: {message: {input_cmd: {frame_index: 0, input: 8}}}
      - decode_client: {bytes: "12 08  08 05  10 09  08 00  10 06"}
        expect: {message: {frame_request: {from: 0, to: 6}}}
      - decode_server: {bytes: "12 04  08 09  08 02"}
        expect: {message: {match_end: {frame_count: 2}}}
      # The first value of first_frame would overflow, but it is not the one that counts.
      - decode_server: {bytes: "0a 10  08 ffffffff0f  12 02 0000  12 02 0000  08 01"}
        expect: {message: {frames: {first_frame: 1, frames: [[0, 0], [0, 0]]}}}

  - name: regular/last-member
    purpose: The last of two different members wins, and takes no field from the first.
    rules: [codec.packet.decode]
    steps:
      - decode_client: {bytes: "0a 07 08 09 15 07000000   12 02 10 03"}
        expect: {message: {frame_request: {from: 0, to: 3}}}
      - decode_client: {bytes: "12 04 08 02 10 03   0a 05 15 07000000"}
        expect: {message: {input_cmd: {frame_index: 0, input: 7}}}
      - decode_server: {bytes: "0a 06 08 04 12 02 0000   12 00"}
        expect: {message: {match_end: {frame_count: 0}}}
      - decode_server: {bytes: "12 02 08 09   0a 04 12 02 0000"}
        expect: {message: {frames: {first_frame: 0, frames: [[0, 0]]}}}

  - name: regular/unknown-beside-member
    purpose: Unknown fields of every wire type are skipped before and after the member.
    rules: [codec.packet.decode]
    steps:
      - decode_client: {bytes: "8001 ffffffffffffffffff01   0a 05 15 07000000"}   # a 64-bit varint
        expect: &seven {message: {input_cmd: {frame_index: 0, input: 7}}}
      - decode_client: {bytes: "8101 0102030405060708   0a 05 15 07000000"}       # 8 fixed bytes
        expect: *seven
      - decode_client: {bytes: "0a 05 15 07000000   8201 02 1200"}     # bytes that look like a member
        expect: *seven
      - decode_client: {bytes: "0a 05 15 07000000   8501 01020304"}    # 4 fixed bytes
        expect: *seven
      - decode_client: {bytes: "0a 05 15 07000000   f8ffffff0f 01"}    # the highest field number
        expect: *seven
      - decode_server: {bytes: "8201 00   12 02 08 03   8101 0102030405060708"}
        expect: {message: {match_end: {frame_count: 3}}}

  - name: regular/unknown-inside-member
    purpose: Unknown fields are skipped inside every member.
    rules: [codec.packet.decode]
    steps:
      # Tags 18, 19, 1a and 1d are field 3 as a varint, 8 bytes, counted bytes and 4 bytes.
      - decode_client: {bytes: "0a 08  18 ac02  15 07000000"}
        expect: {message: {input_cmd: {frame_index: 0, input: 7}}}
      - decode_client: {bytes: "12 0d  08 01  19 0102030405060708  10 02"}
        expect: {message: {frame_request: {from: 1, to: 2}}}
      - decode_server: {bytes: "0a 0c  12 02 0000  1a 02 ffff  12 02 0000"}
        expect: {message: {frames: {first_frame: 0, frames: [[0, 0], [0, 0]]}}}
      - decode_server: {bytes: "12 07  08 03  1d 01020304"}
        expect: {message: {match_end: {frame_count: 3}}}

  - name: regular/padded-varints
    purpose: Values and lengths may be padded to 5 bytes.
    rules: [codec.packet.decode]
    steps:
      - decode_client: {bytes: "12 09  08 8100  10 8580808000"}    # 1 in two bytes, 5 in five
        expect: {message: {frame_request: {from: 1, to: 5}}}
      - decode_client: {bytes: "0a 8580808000  15 07000000"}       # the member's length
        expect: {message: {input_cmd: {frame_index: 0, input: 7}}}
      - decode_server: {bytes: "0a 08  12 8280808000 0000"}        # a frame's length
        expect: {message: {frames: {first_frame: 0, frames: [[0, 0]]}}}

  - name: regular/longest-datagram
    purpose: A datagram of exactly 1,200 bytes is accepted.
    rules: [codec.packet.decode]
    steps:
      - decode_client:
          # A member of 4 bytes, 4 bytes of tag and length, and 1,192 unknown bytes.
          bytes: &longest "12 02 08 03   8201 a809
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
            0000000000000000000000000000000000000000000000000000000000000000"
        expect: {message: {frame_request: {from: 3, to: 0}}}
      - decode_server: {bytes: *longest}
        expect: {message: {match_end: {frame_count: 3}}}
