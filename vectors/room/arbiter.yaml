version: 1
role: room
cases:
  - name: arbiter/agreement
    purpose: Seats that agree hear nothing, and hashes of different frames are not compared.
    rules: [room.arbiter.majority, room.arbiter.report]
    steps:
      - start
      - tick:
        repeat: 2
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "22"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "22"}}}
        expect: []

  - name: arbiter/two-disagree
    purpose: Two seats that disagree are both told, each time, and both play on.
    rules: [room.arbiter.desync]
    steps:
      - start
      - tick:
        repeat: 2
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "22"}}}
        expect: [{desync: {frame: 1}}]
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "33"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "44"}}}
        expect: [{desync: {frame: 0}}]
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 0], [0, 0], [7, 8]]}}]

  - name: arbiter/all-64-bits
    purpose: Hashes that differ only in the top bit or the bottom bit differ, and zero is a hash.
    rules: [room.arbiter.desync, room.arbiter.report]
    steps:
      - start
      - tick:
        repeat: 2
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "0"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "9223372036854775808"}}}
        expect: [{desync: {frame: 0}}]
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "18446744073709551615"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "18446744073709551614"}}}
        expect: [{desync: {frame: 1}}]

  - name: arbiter/one-seat
    purpose: A lone seat is its own majority.
    rules: [room.arbiter.majority]
    config: {seats: 1}
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0], [7]]}}]

  - name: arbiter/first-is-wrong
    purpose: The majority outvotes the first seat to report, whose input is then cleared and ignored.
    rules: [room.arbiter.majority]
    config: {seats: 3}
    steps:
      - start
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - receive: {seat: 1, packet: {input_cmd: {input: 8}}}
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{seat: 1, kick_notice: {seat: 0}}, {seat: 2, kick_notice: {seat: 0}}]
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 8, 0], [0, 8, 0]]}}]
      - receive: {seat: 0, packet: {input_cmd: {input: 9}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[7, 8, 0], [0, 8, 0], [0, 8, 0]]}}]

  - name: arbiter/last-is-wrong
    purpose: A majority does not kick a silent seat, but does once that seat reports another hash.
    rules: [room.arbiter.majority]
    config: {seats: 3}
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 2, packet: {input_cmd: {input: 9}}}
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 0, 0], [0, 0, 9]]}}]
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{kick_notice: {seat: 2}}]

  - name: arbiter/all-differ
    purpose: Three different hashes are a desync, but only once the third is in.
    rules: [room.arbiter.desync]
    config: {seats: 3}
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "33"}}}
        expect: [{desync: {frame: 0}}]

  - name: arbiter/half-is-not-enough
    purpose: Two of four seats are no majority, whether the rest agree or not, and three are.
    rules: [room.arbiter.majority, room.arbiter.desync]
    config: {seats: 4}
    steps:
      - start
      - tick:
        repeat: 3
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 3, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{desync: {frame: 0}}]
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "11"}}}
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "11"}}}
      - receive: {seat: 2, packet: {state_hash: {frame: 1, hash: "22"}}}
        expect: []
      - receive: {seat: 3, packet: {state_hash: {frame: 1, hash: "33"}}}
        expect: [{desync: {frame: 1}}]
      - receive: {seat: 0, packet: {state_hash: {frame: 2, hash: "11"}}}
      - receive: {seat: 1, packet: {state_hash: {frame: 2, hash: "11"}}}
      - receive: {seat: 2, packet: {state_hash: {frame: 2, hash: "22"}}}
        expect: []
      - receive: {seat: 3, packet: {state_hash: {frame: 2, hash: "11"}}}
        expect: [{kick_notice: {seat: 2}}]

  - name: arbiter/two-kicked
    purpose: Three of five seats kick both the others in one step, with a notice for each.
    rules: [room.arbiter.majority]
    config: {seats: 5}
    steps:
      - start
      - tick
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 4, packet: {state_hash: {frame: 0, hash: "33"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 3, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{kick_notice: {seat: 1}}, {kick_notice: {seat: 4}}]

  - name: arbiter/sixteen-seats
    purpose: Nine of 16 seats are a majority at once, and the seats that have not reported hear of the kick.
    rules: [room.arbiter.majority]
    config: {seats: 16}
    steps:
      - start
      - tick
      - receive: {seat: 15, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 3, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 4, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 5, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 6, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 7, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 8, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{kick_notice: {seat: 15}}]

  - name: arbiter/one-vote-each
    purpose: A seat can neither vote twice nor change its vote.
    rules: [room.arbiter.report, room.arbiter.majority]
    config: {seats: 3}
    steps:
      - start
      - tick
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        repeat: 2
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{kick_notice: {seat: 0}}]

  - name: arbiter/settled-frame
    purpose: A frame on which all have agreed cannot be voted on again.
    rules: [room.arbiter.report]
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "33"}}}
        expect: []

  - name: arbiter/unpublished
    purpose: A report for a frame that is not yet published is ignored, and is not kept for later.
    rules: [room.arbiter.report, room.arbiter.desync]
    steps:
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - start
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "22"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 0xffffffff, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 0xffffffff, hash: "22"}}}
        expect: []
      - tick
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "33"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "33"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "33"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "44"}}}
        expect: [{desync: {frame: 1}}]

  - name: arbiter/newest-256
    purpose: With 300 frames published, frame 44 is the oldest that can be reported.
    rules: [room.arbiter.report, room.arbiter.desync]
    steps:
      - start
      - tick:
        repeat: 300
      - receive: {seat: 0, packet: {state_hash: {frame: 43, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 43, hash: "22"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 44, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 44, hash: "22"}}}
        expect: [{desync: {frame: 44}}]
      - receive: {seat: 0, packet: {state_hash: {frame: 299, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 299, hash: "22"}}}
        expect: [{desync: {frame: 299}}]

  - name: arbiter/reports-expire
    purpose: A report is kept for as long as its frame is among the newest 256, and never counts for another.
    rules: [room.arbiter.report, room.arbiter.desync]
    steps:
      - start
      - tick:
        repeat: 3
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "11"}}}
      - receive: {seat: 0, packet: {state_hash: {frame: 2, hash: "11"}}}
      - tick:   # the newest 256 are 0 to 255
        repeat: 253
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{desync: {frame: 0}}]
      - tick:   # 2 to 257
        repeat: 2
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "22"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 257, hash: "22"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 2, hash: "22"}}}
        expect: [{desync: {frame: 2}}]
      - receive: {seat: 0, packet: {state_hash: {frame: 257, hash: "33"}}}
        expect: [{desync: {frame: 257}}]

  - name: arbiter/kicked-seat-has-no-vote
    purpose: Once a seat is kicked, its old reports do not count, and it can make no new ones.
    rules: [room.arbiter.desync, room.arbiter.report, room.arbiter.majority]
    config: {seats: 3}
    steps:
      - start
      - tick:
        repeat: 3
      - receive: {seat: 2, packet: {state_hash: {frame: 1, hash: "11"}}}
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: [{kick_notice: {seat: 2}}]
      # Seat 2 reported this frame before it was kicked.
      - receive: {seat: 0, packet: {state_hash: {frame: 1, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 1, hash: "22"}}}
        expect: [{desync: {frame: 1}}]
      # And this one after.
      - receive: {seat: 2, packet: {state_hash: {frame: 2, hash: "11"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 2, hash: "11"}}}
        expect: []
      - receive: {seat: 1, packet: {state_hash: {frame: 2, hash: "22"}}}
        expect: [{desync: {frame: 2}}]

  - name: arbiter/smaller-majority
    purpose: After the host kicks one of four seats, two are a majority.
    rules: [room.arbiter.majority]
    config: {seats: 4}
    steps:
      - start
      - tick
      - kick: {seat: 0}
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
      - receive: {seat: 3, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: [{kick_notice: {seat: 2}}]

  - name: arbiter/verdict-needs-a-report
    purpose: Only a recorded report brings a verdict, and not a kick, an ignored report or a tick.
    rules: [room.arbiter.report]
    config: {seats: 3}
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
      - kick: {seat: 2}
        expect: []
      - receive: {seat: 2, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
        expect: []
      - tick:
        expect: [{frames: {first_frame: 0, frames: [[0, 0, 0], [0, 0, 0]]}}]

  - name: arbiter/after-the-end
    purpose: A report after the end is ignored.
    rules: [room.arbiter.report]
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {state_hash: {frame: 0, hash: "11"}}}
      - end
      - receive: {seat: 1, packet: {state_hash: {frame: 0, hash: "22"}}}
        expect: []
