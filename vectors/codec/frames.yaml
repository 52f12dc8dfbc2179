# A frame's hex is spaced as its mask and then its words. All are little-endian.
version: 1
role: codec
cases:
  - name: frame/empty
    purpose: A frame with no active seat is 2 bytes.
    rules: [codec.frame.encode, codec.frame.decode]
    steps:
      - encode_frame: {inputs: [0, 0]}
        expect: {bytes: "0000"}
      - decode_frame: {bytes: "0000"}
        expect: {inputs: [0, 0]}

  - name: frame/two-active-seats
    purpose: A frame with two active seats is 10 bytes, lowest seat first.
    rules: [codec.frame.encode, codec.frame.decode]
    steps:
      - encode_frame: {inputs: [0x04030201, 9]}
        expect: {bytes: "0300 01020304 09000000"}   # seats 0 and 1
      - decode_frame: {bytes: "0300 01020304 09000000"}
        expect: {inputs: [0x04030201, 9]}

  - name: frame/idle-seats
    purpose: An idle seat takes no bytes, and keeps its place in the list.
    rules: [codec.frame.decode, codec.frame.encode]
    config: {seats: 3}
    steps:
      - encode_frame: {inputs: [7, 0, 258]}
        expect: {bytes: "0500 07000000 02010000"}   # seats 0 and 2
      - decode_frame: {bytes: "0500 07000000 02010000"}
        expect: {inputs: [7, 0, 258]}
      - encode_frame: {inputs: [0, 7, 0]}
        expect: {bytes: "0200 07000000"}            # seat 1
      - decode_frame: {bytes: "0200 07000000"}
        expect: {inputs: [0, 7, 0]}

  - name: frame/all-32-bits
    purpose: A word is active if any of its bits is set, the top one included.
    rules: [codec.frame.encode, codec.frame.decode]
    steps:
      - encode_frame: {inputs: [0x80000000, 0xffffffff]}
        expect: {bytes: "0300 00000080 ffffffff"}
      - decode_frame: {bytes: "0300 00000080 ffffffff"}
        expect: {inputs: [0x80000000, 0xffffffff]}
      - encode_frame: {inputs: [0x00010000, 0x00000100]}
        expect: {bytes: "0300 00000100 00010000"}
      - decode_frame: {bytes: "0300 00000100 00010000"}
        expect: {inputs: [0x00010000, 0x00000100]}

  - name: frame/one-seat
    purpose: The smallest match still has a 16-bit mask, and has no seat 1.
    rules: [codec.frame.encode, codec.frame.decode, codec.frame.reject]
    config: {seats: 1}
    steps:
      - encode_frame: {inputs: [1]}
        expect: {bytes: "0100 01000000"}
      - decode_frame: {bytes: "0100 01000000"}
        expect: {inputs: [1]}
      - decode_frame: {bytes: "0000"}
        expect: {inputs: [0]}
      - decode_frame: {bytes: "0200 01000000"}      # seat 1
        expect: {rejected: true}

  - name: frame/second-mask-byte
    purpose: Seat 7 is the last in the mask's first byte, and seat 8 the first in its second.
    rules: [codec.frame.encode, codec.frame.decode, codec.frame.reject]
    config: {seats: 9}
    steps:
      - encode_frame: {inputs: [0, 0, 0, 0, 0, 0, 0, 5, 0]}
        expect: {bytes: "8000 05000000"}
      - encode_frame: {inputs: [0, 0, 0, 0, 0, 0, 0, 0, 6]}
        expect: {bytes: "0001 06000000"}
      - decode_frame: {bytes: "8001 05000000 06000000"}
        expect: {inputs: [0, 0, 0, 0, 0, 0, 0, 5, 6]}
      - decode_frame: {bytes: "0002 06000000"}      # seat 9
        expect: {rejected: true}

  - name: frame/sixteen-seats
    purpose: The largest match uses the mask's top bit, and its busiest frame is 66 bytes.
    rules: [codec.frame.encode, codec.frame.decode]
    config: {seats: 16}
    steps:
      - encode_frame: {inputs: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9]}
        expect: {bytes: "0080 09000000"}
      - decode_frame: {bytes: "0080 09000000"}
        expect: {inputs: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9]}
      - encode_frame: {inputs: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}
        expect:
          bytes: &busy "ffff
            01000000 02000000 03000000 04000000 05000000 06000000 07000000 08000000
            09000000 0a000000 0b000000 0c000000 0d000000 0e000000 0f000000 10000000"
      - decode_frame: {bytes: *busy}
        expect: {inputs: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}

  - name: frame/too-short
    purpose: A frame that lacks part of its mask or of a word is rejected.
    rules: [codec.frame.reject]
    steps:
      - decode_frame: {bytes: ""}
        expect: {rejected: true}
      - decode_frame: {bytes: "00"}                 # half a mask
        expect: {rejected: true}
      - decode_frame: {bytes: "0100"}               # one bit, no word
        expect: {rejected: true}
      - decode_frame: {bytes: "0100 070000"}        # one byte short
        expect: {rejected: true}
      - decode_frame: {bytes: "0300 07000000"}      # two bits, one word
        expect: {rejected: true}
      - decode_frame: {bytes: "0100 07000000"}
        expect: {inputs: [7, 0]}

  - name: frame/too-long
    purpose: A frame with anything after its last word is rejected.
    rules: [codec.frame.reject]
    steps:
      - decode_frame: {bytes: "0100 07000000"}
        expect: {inputs: [7, 0]}
      - decode_frame: {bytes: "0100 07000000 00"}         # one byte over
        expect: {rejected: true}
      - decode_frame: {bytes: "0100 07000000 08000000"}   # one bit, two words
        expect: {rejected: true}
      - decode_frame: {bytes: "0000 00"}                  # no bit, one byte over
        expect: {rejected: true}
      - decode_frame: {bytes: "0000 07000000"}            # no bit, one word
        expect: {rejected: true}

  - name: frame/absent-seat
    purpose: A mask may name the last seat of the match, and none above it.
    rules: [codec.frame.reject]
    steps:
      - decode_frame: {bytes: "0200 07000000"}            # seat 1
        expect: {inputs: [0, 7]}
      - decode_frame: {bytes: "0400 07000000"}            # seat 2
        expect: {rejected: true}
      - decode_frame: {bytes: "0400"}                     # seat 2, with no word for it
        expect: {rejected: true}
      - decode_frame: {bytes: "0500 07000000 08000000"}   # seats 0 and 2
        expect: {rejected: true}
      - decode_frame: {bytes: "0080 07000000"}            # seat 15
        expect: {rejected: true}

  - name: frame/absent-sixteenth-seat
    purpose: With 15 seats, only the mask's top bit is out of bounds.
    rules: [codec.frame.reject]
    config: {seats: 15}
    steps:
      - decode_frame: {bytes: "0040 07000000"}      # seat 14
        expect: {inputs: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7]}
      - decode_frame: {bytes: "0080 07000000"}      # seat 15
        expect: {rejected: true}

  - name: frame/zero-word
    purpose: A word of zero is rejected wherever it stands.
    rules: [codec.frame.reject]
    steps:
      - decode_frame: {bytes: "0300 01000000 01000000"}
        expect: {inputs: [1, 1]}
      - decode_frame: {bytes: "0300 00000000 01000000"}
        expect: {rejected: true}
      - decode_frame: {bytes: "0300 01000000 00000000"}
        expect: {rejected: true}
      - decode_frame: {bytes: "0100 00000000"}
        expect: {rejected: true}
