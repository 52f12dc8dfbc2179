# A client may send a hash again in any later step, so no case expects `hashes` after its first good report.
version: 1
role: lockstep_client
cases:
  - name: hash/consumed-edge
    purpose: A hash for frame next is dropped, though the frame is held, and one for the frame before is sent.
    rules: [lockstep_client.hash.report, lockstep_client.hash.consumed]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}}
      - consume: {limit: 2}
      - report_hash: {frame: 2, hash: "22"}
        expect: {hashes: []}
      - report_hash: {frame: 1, hash: "18446744073709551615"}
        expect: {hashes: [{frame: 1, hash: "18446744073709551615"}]}

  - name: hash/not-kept
    purpose: A dropped report is not sent once its frame has been consumed.
    rules: [lockstep_client.hash.consumed]
    steps:
      - report_hash: {frame: 0, hash: "11"}
        expect: {hashes: []}
      - report_hash: {frame: 0xffffffff, hash: "22"}
        expect: {hashes: []}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - consume: {limit: 10}
        expect: {consumed: 1, hashes: []}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {hashes: []}

  - name: hash/zero
    purpose: A hash of zero for frame 0 is sent, as are later reports in any order.
    rules: [lockstep_client.hash.report]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0], [2, 0], [3, 0]]}}}
      - consume: {limit: 10}
      - report_hash: {frame: 0, hash: "0"}
        expect: {hashes: [{frame: 0, hash: "0"}]}
      - report_hash: {frame: 2, hash: "9223372036854775808"}
      - report_hash: {frame: 1, hash: "4294967296"}

  - name: hash/after-finishing
    purpose: The hash of the last frame is sent, though the client has finished.
    rules: [lockstep_client.hash.report]
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - receive: {packet: {match_end: {frame_count: 1}}}
      - consume: {limit: 10}
      - report_hash: {frame: 0, hash: "72623859790382856"}   # 0x0102030405060708
        expect: {hashes: [{frame: 0, hash: "72623859790382856"}], finished: true}
