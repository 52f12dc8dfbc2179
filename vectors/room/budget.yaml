version: 1
role: room
cases:
  - name: budget/default
    purpose: The default budget pays for 256 frames, and not for a 257th.
    rules: [room.budget.limit, room.budget.full]
    steps:
      - start
      - tick:
        repeat: 300
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 255}}}
        expect: [{seat: 0, frames: {first_frame: 0, count: 256}}]
      - receive: {seat: 0, packet: {frame_request: {from: 256, to: 256}}}
        expect: []
      - receive: {seat: 1, packet: {frame_request: {from: 10, to: 266}}}
        expect: [{seat: 1, frames: {first_frame: 10, count: 256}}]

  - name: budget/adds-up
    purpose: Answers share the budget, and the last is cut to what is left.
    rules: [room.budget.limit, room.budget.full]
    steps:
      - start
      - tick:
        repeat: 300
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 99}}}      # leaves 156
        expect: [{seat: 0, frames: {first_frame: 0, count: 100}}]
      - receive: {seat: 0, packet: {frame_request: {from: 100, to: 254}}}   # leaves 1
        expect: [{seat: 0, frames: {first_frame: 100, count: 155}}]
      - receive: {seat: 0, packet: {frame_request: {from: 280, to: 289}}}
        expect: [{seat: 0, frames: {first_frame: 280, frames: [[0, 0]]}}]
      - receive: {seat: 0, packet: {frame_request: {from: 281, to: 289}}}
        expect: []

  - name: budget/same-frame
    purpose: A frame costs one each time that it is sent.
    rules: [room.budget.limit, room.budget.full]
    steps:
      - start
      - tick
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}
        repeat: 256
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[0, 0]]}}]
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}
        repeat: 2
        expect: []

  - name: budget/only-frames-sent
    purpose: Frames that are asked for but not sent cost nothing.
    rules: [room.budget.full, room.budget.limit]
    steps:
      - start
      - tick:
        repeat: 300
      - receive: {seat: 0, packet: {frame_request: {from: 300, to: 999}}}
        expect: []
      - receive: {seat: 0, packet: {frame_request: {from: 9, to: 2}}}
        expect: []
      - receive: {seat: 0, packet: {frame_request: {from: 294, to: 0xffffffff}}}   # leaves 250
        expect: [{seat: 0, frames: {first_frame: 294, count: 6}}]
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0xffffffff}}}
        expect: [{seat: 0, frames: {first_frame: 0, count: 250}}]

  - name: budget/each-seat
    purpose: A seat that spends its budget takes nothing from another, and a tick refills both.
    rules: [room.budget.full, room.budget.refill, room.budget.limit]
    steps:
      - start
      - tick:
        repeat: 300
      - repeat: 2
        steps:
          - receive: {seat: 1, packet: {frame_request: {from: 0, to: 299}}}
            expect: [{seat: 1, frames: {first_frame: 0, count: 256}}]
          - receive: {seat: 0, packet: {frame_request: {from: 0, to: 299}}}
            expect: [{seat: 0, frames: {first_frame: 0, count: 256}}]
          - receive: {seat: 1, packet: {frame_request: {from: 256, to: 299}}}
            expect: []
          - tick

  - name: budget/no-saving-up
    purpose: A tick sets the budget, and does not add to what was left.
    rules: [room.budget.refill, room.budget.limit]
    config: {repair_budget: 4}
    steps:
      - start
      - tick:
        repeat: 20
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}   # leaves 3
        expect: [{seat: 0, frames: {first_frame: 0, count: 1}}]
      - tick
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 19}}}
        expect: [{seat: 0, frames: {first_frame: 0, count: 4}}]

  - name: budget/one
    purpose: The smallest budget pays for one frame a tick, does not shorten the tail, and only a tick refills it.
    rules: [room.budget.limit, room.budget.refill, room.budget.full]
    config: {repair_budget: 1}
    steps:
      - start
      - tick:
        repeat: 3
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 1}}}
        expect: [{seat: 0, frames: {first_frame: 0, frames: [[0, 0]]}}]
      - receive: {seat: 0, packet: {input_cmd: {input: 7}}}
      - start
      - receive: {seat: 0, packet: {frame_request: {from: 1, to: 1}}}
        expect: []
      - tick:
        expect: [{frames: {first_frame: 1, frames: [[0, 0], [0, 0], [7, 0]]}}]
      - receive: {seat: 0, packet: {frame_request: {from: 1, to: 1}}}
        expect: [{seat: 0, frames: {first_frame: 1, frames: [[0, 0]]}}]

  - name: budget/large
    purpose: A budget above the default is used in full, over as many datagrams as it takes.
    rules: [room.budget.full, room.budget.limit]
    config: {repair_budget: 1000}
    steps:
      - start
      - tick:
        repeat: 1001
      - receive: {seat: 1, packet: {frame_request: {from: 0, to: 1000}}}
        expect: [{seat: 1, frames: {first_frame: 0, count: 1000}}]
      - receive: {seat: 1, packet: {frame_request: {from: 1000, to: 1000}}}
        expect: []

  - name: budget/after-the-end
    purpose: The end does not refill the budget, but every tick after it does, even once the room is silent.
    rules: [room.budget.refill, room.budget.limit]
    steps:
      - start
      - tick:
        repeat: 300
      - &ask_for_all
        receive: {seat: 0, packet: {frame_request: {from: 0, to: 299}}}
        expect: [{seat: 0, frames: {first_frame: 0, count: 256}}]
      - end
      - receive: {seat: 0, packet: {frame_request: {from: 0, to: 0}}}
        expect: []
      - repeat: 32
        steps:
          - tick
          - *ask_for_all
