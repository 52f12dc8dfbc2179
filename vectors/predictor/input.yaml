# Inputs, commands and the client's ticks. An absent number is 0, so a unit with no owner or kind is
# a scout of player 0. A scout's step is 5 long and a tank's 2. Unless a case says otherwise, a tick
# is 50 ms.
version: 1
role: predictor
cases:
  - name: input/own-units-only
    purpose: A Move shows at once on each own unit, at its own speed. Allies and enemies stay where they are.
    rules: [predictor.input.predict]
    config: {player: 3}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30},
          {id: "2", owner: 1, team: 1, position: {x: 10, y: 20}, health: 30},
          {id: "4", owner: 3, team: 1, position: {x: 10, y: 20}, health: 30},
          {id: "5", owner: 3, team: 1, kind: 1, position: {x: 80, y: 30}, health: 100}]}}}
      - predict_input: {input: {move: {target: {x: 40, y: 60}}}}
        expect:
          accepted: true
          predicted: [{id: "4", position: {x: 13, y: 24}}, {id: "5", position: {x: 78.4, y: 31.2}}]
          units:
            - {id: "1", position: {x: 10, y: 20}}
            - {id: "2", position: {x: 10, y: 20}}
            - {id: "4", position: {x: 13, y: 24}}
            - {id: "5", position: {x: 78.4, y: 31.2}}

  - name: input/lands
    purpose: >-
      The prediction lands on a target within one step, stops short of one a little farther, and then
      stays.
    rules: [predictor.input.predict]
    steps:
      # The units are 4.9, 5.1, 2.1 and 0 from the target.
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 7.06, y: 16.08}, health: 30},
          {id: "2", position: {x: 13.06, y: 24.08}, health: 30},
          {id: "3", kind: 1, position: {x: 11.26, y: 18.32}, health: 30},
          {id: "4", position: {x: 10, y: 20}, health: 30}]}}}
      - predict_input: {input: {move: {target: {x: 10, y: 20}}}}
        expect:
          predicted:
            - {id: "1", position: {x: 10, y: 20}}
            - {id: "2", position: {x: 10.06, y: 20.08}}
            - {id: "3", position: {x: 10.06, y: 19.92}}
            - {id: "4", position: {x: 10, y: 20}}
      - update: {delta_time: 0.15}
        expect:
          predicted:
            - {id: "1", position: {x: 10, y: 20}}
            - {id: "2", position: {x: 10, y: 20}}
            - {id: "3", position: {x: 10, y: 20}}
            - {id: "4", position: {x: 10, y: 20}}

  - name: input/attack-and-train
    purpose: A predicted Train only takes the step, and a predicted Attack only stops the units.
    rules: [predictor.input.predict]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, resources: [{player: 0, gold: 101}], units: [
          {id: "1", position: {x: 10, y: 20}, health: 30, target: {x: 40, y: 60}},
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 0}, health: 10}]}}}
      - predict_input: {input: {train: {kind: 1}}}
        expect:
          accepted: true
          units: [{id: "1", position: {x: 13, y: 24}}, {id: "2"}]
          resources: [{player: 0, gold: 101}]
      - update: {delta_time: 0.05}
      - predict_input: {input: {attack: {entity_id: "2"}}}
        expect:
          accepted: true
          units: [{id: "1", position: {x: 13, y: 24}}, {id: "2", health: [10, 30]}]
          resources: [{player: 0, gold: 101}]
      - update: {delta_time: 0.1}
        expect: {unacknowledged: 3, predicted: [{id: "1", position: {x: 13, y: 24}}]}

  - name: input/attack-any-id
    purpose: An Attack may name an id that the client has never seen, and all 64 bits of it are sent.
    rules: [predictor.input.refuse, predictor.input.predict, predictor.command.send]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30, target: {x: 40, y: 60}}]}}}
      - predict_input: {input: {attack: {entity_id: "9007199254740993"}}}
        expect: {accepted: true, predicted: [{id: "1", position: {x: 10, y: 20}}]}
      - predict_input: {input: {attack: {entity_id: "18446744073709551615"}}}
        expect: {accepted: true}
      - predict_input: {input: {attack: {entity_id: "0"}}}
        expect: {accepted: true}
      - update: {delta_time: 0.1}
        expect:
          sent: {first: 1, commands: [
            {attack: {entity_id: "9007199254740993"}}, {attack: {entity_id: "18446744073709551615"}},
            {attack: {entity_id: "0"}}]}
          predicted: [{id: "1", position: {x: 10, y: 20}}]

  - name: input/refused
    purpose: A bad target or an unknown kind is refused. It uses no number, and does not use up the tick.
    rules: [predictor.input.refuse, predictor.view.finite]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - predict_input: {input: {move: {target: {x: 1024.0001, y: 5}}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: -1024.0001, y: 5}}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: 5, y: 1024.0001}}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: 5, y: -1024.0001}}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: NaN, y: 5}}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: 5, y: NaN}}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: Infinity, y: 5}}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: 5, y: -Infinity}}}}
        expect: {accepted: false}
      - predict_input: {input: {train: {kind: 2}}}
        expect: {accepted: false}
      - predict_input: {input: {train: {kind: 256}}}
        expect: {accepted: false, unacknowledged: 0, units: [{id: "1", position: {x: 10, y: 20}}]}
      - predict_input: {input: {train: {kind: 1}}}
        expect: {accepted: true, sent: {first: 1, commands: [{train: {kind: 1}}]}}
      - predict_input: {input: {move: {target: {x: 1024, y: -1024}}}}
        expect: {accepted: true}
      - predict_input: {input: {move: {target: {x: -1024, y: 1024}}}}
        expect: {accepted: true}
      # A refused Move does not replace the one that is waiting.
      - predict_input: {input: {move: {target: {x: NaN, y: NaN}}}}
        expect: {accepted: false}
      - update: {delta_time: 0.05}
        expect: {sent: {first: 1, commands: [{train: {kind: 1}}, {move: {target: {x: -1024, y: 1024}}}]}}

  - name: input/drag
    purpose: Of the Moves that wait in a row, only the last is made. A Move that is already a command stays.
    rules: [predictor.input.refuse, predictor.command.each_tick]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - predict_input: {input: {move: {target: {x: 40, y: 60}}}}
        expect: {predicted: [{id: "1", position: {x: 13, y: 24}}]}
      - predict_input: {input: {move: {target: {x: 500, y: 500}}}}
        expect: {accepted: true, unacknowledged: 1, predicted: [{id: "1", position: {x: 13, y: 24}}]}
      - predict_input: {input: {move: {target: {x: -27, y: 54}}}}
        expect: {accepted: true, unacknowledged: 1, predicted: [{id: "1", position: {x: 13, y: 24}}]}
      - update: {delta_time: 0.05}
        expect:
          sent: {first: 1, commands: [{move: {target: {x: 40, y: 60}}}, {move: {target: {x: -27, y: 54}}}]}
          predicted: [{id: "1", position: {x: 9, y: 27}}]
      - update: {delta_time: 0.1}
        expect: {unacknowledged: 3, predicted: [{id: "1", position: {x: 5, y: 30}}]}

  - name: input/replaces-only-the-back
    purpose: Only a Move replaces, and only a Move at the back of the queue is replaced.
    rules: [predictor.input.refuse, predictor.command.each_tick]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0}}}
      - predict_input: {input: {train: {kind: 0}}}
      - predict_input: {input: {move: {target: {x: 1, y: 2}}}}
      - predict_input: {input: {attack: {entity_id: "7"}}}
      - predict_input: {input: {attack: {entity_id: "7"}}}
      - predict_input: {input: {move: {target: {x: 3, y: 4}}}}
      - predict_input: {input: {move: {target: {x: 5, y: 6}}}}
        expect: {unacknowledged: 1}
      - update: {delta_time: 0.25}
        expect:
          sent: {first: 1, commands: [
            {train: {kind: 0}}, {move: {target: {x: 1, y: 2}}}, {attack: {entity_id: "7"}},
            {attack: {entity_id: "7"}}, {move: {target: {x: 5, y: 6}}}]}

  - name: input/queue-of-16
    purpose: Sixteen inputs may wait. A seventeenth is refused, unless it is a Move that replaces the last.
    rules: [predictor.input.refuse, predictor.command.each_tick]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0}}}
      # The first is made at once, and 15 wait.
      - predict_input: {input: {train: {kind: 0}}}
        repeat: 16
        expect: {accepted: true, unacknowledged: 1}
      - predict_input: {input: {move: {target: {x: 1, y: 2}}}}
        expect: {accepted: true}
      - predict_input: {input: {attack: {entity_id: "7"}}}
        expect: {accepted: false}
      - predict_input: {input: {train: {kind: 1}}}
        expect: {accepted: false}
      - predict_input: {input: {move: {target: {x: 3, y: 4}}}}
        expect: {accepted: true}
      # A tick makes room for one. A Move behind it has nothing to replace.
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 2}
      - predict_input: {input: {attack: {entity_id: "8"}}}
        expect: {accepted: true}
      - predict_input: {input: {move: {target: {x: 5, y: 6}}}}
        expect: {accepted: false}
      - update: {delta_time: 0.25}
        repeat: 2
      - update: {delta_time: 0.2}
        expect: {unacknowledged: 16}
      - receive: {packet: {snapshot: {tick: 2, ack: 16}}}
      # The tick of command 16 ends, and then four more.
      - update: {delta_time: 0.25}
        expect:
          sent: {first: 17, commands: [{move: {target: {x: 3, y: 4}}}, {attack: {entity_id: "8"}}, {}, {}]}

  - name: input/before-first-snapshot
    purpose: >-
      Before the first snapshot an input is made or queued, but no time passes. That snapshot replays
      it.
    rules: [predictor.time.advance, predictor.command.each_tick, predictor.reconcile.replay]
    steps:
      - predict_input: {input: {move: {target: {x: 40, y: 60}}}}
        expect:
          accepted: true
          unacknowledged: 1
          sent: {first: 1, commands: [{move: {target: {x: 40, y: 60}}}]}
          predicted: []
      - predict_input: {input: {train: {kind: 0}}}
        expect: {accepted: true, unacknowledged: 1}
      - update: {delta_time: 0.24}
        expect: {unacknowledged: 1, game_time: 0, units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
        expect: {unacknowledged: 1, units: [{id: "1", position: {x: 13, y: 24}}]}
      - update: {delta_time: 0.049999}
        expect: {unacknowledged: 1}
      - update: {delta_time: 0.000001}
        expect:
          sent: {first: 1, commands: [{move: {target: {x: 40, y: 60}}}, {train: {kind: 0}}]}
          units: [{id: "1", position: {x: 16, y: 28}}]

  - name: command/slow-frame
    purpose: >-
      A frame of four ticks makes one click into one command, and fills the other ticks with idle
      ones.
    rules: [predictor.command.each_tick, predictor.time.advance]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30, target: {x: 70, y: 100}}]}}}
      - predict_input: {input: {train: {kind: 0}}}
      - update: {delta_time: 0.2}
        expect:
          sent: {first: 1, commands: [{train: {kind: 0}}, {}, {}, {}]}
          predicted: [{id: "1", position: {x: 22, y: 36}}]
      # A click late in a tick shows at once, and takes the place of the idle command.
      - update: {delta_time: 0.04}
        expect: {unacknowledged: 4}
      - predict_input: {input: {train: {kind: 1}}}
        expect: {unacknowledged: 5, predicted: [{id: "1", position: {x: 25, y: 40}}]}
      - update: {delta_time: 0.01}
        expect:
          sent: {first: 1, commands: [{train: {kind: 0}}, {}, {}, {}, {train: {kind: 1}}]}
          predicted: [{id: "1", position: {x: 25, y: 40}}]

  - name: command/oldest-64
    purpose: A packet holds the whole buffer up to 64 commands, and after that the oldest 64.
    rules: [predictor.command.send]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0}}}
      - update: {delta_time: 0.25}
        repeat: 12
      - update: {delta_time: 0.15}
        expect: {unacknowledged: 63, sent: {first: 1, count: 63}}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 64, sent: {first: 1, count: 64}}
      - predict_input: {input: {train: {kind: 1}}}
        expect:
          unacknowledged: 65
          sent: {first: 1, commands: [
            {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
            {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
            {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
            {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 1}}}
      # This tick ends with no new command, and still sends.
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 64, sent: {first: 2, count: 64}}
      - receive: {packet: {snapshot: {tick: 3, ack: 64}}}
      - update: {delta_time: 0.05}
        expect: {sent: {first: 65, commands: [{train: {kind: 1}}, {}]}}

  - name: command/buffer-of-128
    purpose: In a blackout the client stops at 128 commands. An input waits until an ack makes room.
    rules: [predictor.command.bound, predictor.command.send, predictor.command.each_tick]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30, target: {x: 610, y: 820}}]}}}
      - update: {delta_time: 0.25}
        repeat: 25
      - update: {delta_time: 0.1}
        expect: {unacknowledged: 127, predicted: [{id: "1", position: {x: 391, y: 528}}]}
      - update: {delta_time: 0.05}
        repeat: 3
        expect:
          unacknowledged: 128
          sent: {first: 1, count: 64}
          predicted: [{id: "1", position: {x: 394, y: 532}}]
      - predict_input: {input: {attack: {entity_id: "7"}}}
        expect: {accepted: true, unacknowledged: 128}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 128}
      # Neither a snapshot nor part of a tick makes a command.
      - receive: {packet: {snapshot: {tick: 2, ack: 1, units: [
          {id: "1", position: {x: 13, y: 24}, health: 30, target: {x: 610, y: 820}}]}}}
        expect: {unacknowledged: 127, predicted: [{id: "1", position: {x: 394, y: 532}}]}
      - update: {delta_time: 0.01}
        expect: {unacknowledged: 127}
      - update: {delta_time: 0.04}
        expect:
          unacknowledged: 128
          sent: {first: 2, count: 64}
          predicted: [{id: "1", position: {x: 394, y: 532}}]
      # The ticks that went without a command are not made up.
      - receive: {packet: {snapshot: {tick: 3, ack: 128, units: [
          {id: "1", position: {x: 394, y: 532}, health: 30, target: {x: 610, y: 820}}]}}}
        expect: {unacknowledged: 1}
      - update: {delta_time: 0.05}
        expect:
          sent: {first: 129, commands: [{attack: {entity_id: "7"}}, {}]}
          predicted: [{id: "1", position: {x: 394, y: 532}}]

  - name: command/after-a-full-buffer
    purpose: >-
      Once there is room, a new input releases the oldest waiting one, and a tick's end may make two
      commands.
    rules: [predictor.command.each_tick, predictor.command.bound]
    config: {tick_ms: 5}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0}}}
      - update: {delta_time: 0.25}
        repeat: 2
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 128}
      - predict_input: {input: {attack: {entity_id: "1"}}}
      - predict_input: {input: {attack: {entity_id: "2"}}}
      - predict_input: {input: {attack: {entity_id: "3"}}}
        expect: {unacknowledged: 128}
      - receive: {packet: {snapshot: {tick: 2, ack: 128}}}
        expect: {unacknowledged: 0}
      - predict_input: {input: {attack: {entity_id: "4"}}}
        expect: {sent: {first: 129, commands: [{attack: {entity_id: "1"}}]}}
      - update: {delta_time: 0.005}
        expect: {sent: {first: 129, commands: [{attack: {entity_id: "1"}}, {attack: {entity_id: "2"}}]}}
      - update: {delta_time: 0.25}
        repeat: 3
      - predict_input: {input: {attack: {entity_id: "5"}}}
      - predict_input: {input: {attack: {entity_id: "6"}}}
        expect: {unacknowledged: 128}
      - receive: {packet: {snapshot: {tick: 3, ack: 256}}}
        expect: {unacknowledged: 0}
      # One for the tick that ends, and one for the tick that starts.
      - update: {delta_time: 0.005}
        expect: {sent: {first: 257, commands: [{attack: {entity_id: "5"}}, {attack: {entity_id: "6"}}]}}

  - name: command/pace
    purpose: >-
      With 2 commands queued on the authority, the ticks after the 8th and the 16th go without a
      command.
    rules: [predictor.command.pace, predictor.command.each_tick]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, queued: 2}}}
      - update: {delta_time: 0.25}
      - update: {delta_time: 0.1}
        expect: {unacknowledged: 7}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 8}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 8, sent: {first: 1, count: 8}}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 9}
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 14}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 15}
      # An input in such a tick waits for the next.
      - predict_input: {input: {train: {kind: 1}}}
        expect: {accepted: true, unacknowledged: 15}
      - receive: {packet: {snapshot: {tick: 2, ack: 15, queued: 2}}}
      - update: {delta_time: 0.05}
        expect: {sent: {first: 16, commands: [{train: {kind: 1}}]}}

  - name: command/pace-follows-newest
    purpose: One queued command is no backlog. What counts is the newest snapshot as each eighth tick ends.
    rules: [predictor.command.pace]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, queued: 128}}}
      - update: {delta_time: 0.25}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, queued: 1}}}
      # A stale snapshot says nothing.
      - receive: {packet: {snapshot: {tick: 2, ack: 0, queued: 5}}}
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 10}
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 15}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, queued: 3}}}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 16}
      # The 17th tick has already lost its command.
      - receive: {packet: {snapshot: {tick: 4, ack: 0, queued: 0}}}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 16}
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 21}
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 26}

  - name: time/left-over
    purpose: >-
      Time left over from an update is kept, across snapshots too, and a tick ends on its last
      microsecond.
    rules: [predictor.time.advance]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0}}}
      - update: {delta_time: 0.02}
        repeat: 2
        expect: {unacknowledged: 0}
      - update: {delta_time: 0.009999}
        expect: {unacknowledged: 0}
      - update: {delta_time: 0.000001}
        expect: {unacknowledged: 1}
      # 130 ms is two ticks, and 30 ms over.
      - update: {delta_time: 0.13}
        expect: {unacknowledged: 3}
      - receive: {packet: {snapshot: {tick: 2, ack: 0}}}
      - update: {delta_time: 0.019999}
        expect: {unacknowledged: 3}
      - update: {delta_time: 0.000001}
        expect: {unacknowledged: 4}

  - name: time/rounds
    purpose: Each update is rounded to the nearest microsecond, before it is added.
    rules: [predictor.time.advance]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0}}}
      - update: {delta_time: 0.0499996}
        expect: {unacknowledged: 1}
      - update: {delta_time: 0.0499994}
        expect: {unacknowledged: 1}
      - update: {delta_time: 0.0000004}
        repeat: 5
        expect: {unacknowledged: 1}
      - update: {delta_time: 0.0000006}
        expect: {unacknowledged: 2}

  - name: time/bad
    purpose: Zero, negative and non-finite times move neither the ticks nor the playback time, either way.
    rules: [predictor.time.bad, predictor.view.finite]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30, target: {x: 40, y: 60}}]}}}
      - update: {delta_time: 0.03}
        expect: {unacknowledged: 0, game_time: 0.43}
      - update: {delta_time: 0}
        expect: {unacknowledged: 0, game_time: 0.43}
      - update: {delta_time: -0.02}
        expect: {unacknowledged: 0, game_time: 0.43}
      - update: {delta_time: NaN}
        expect: {unacknowledged: 0, game_time: 0.43}
      - update: {delta_time: Infinity}
        expect: {unacknowledged: 0, game_time: 0.43}
      - update: {delta_time: -Infinity}
        expect: {unacknowledged: 0, game_time: 0.43}
      - update: {delta_time: 0.019999}
        expect: {unacknowledged: 0}
      - update: {delta_time: 0.000001}
        expect: {unacknowledged: 1, game_time: 0.45, units: [{id: "1", position: {x: 13, y: 24}}]}

  - name: time/quarter-second
    purpose: An update counts in full up to 0.25 s. Anything above that is lost, for the playback time too.
    rules: [predictor.time.bad, predictor.time.advance, predictor.remote.clock]
    config: {delay_ms: 2000}
    steps:
      - receive: {packet: {snapshot: {tick: 60, ack: 0}}}
        expect: {game_time: 1}
      - update: {delta_time: 0.249999}
        expect: {unacknowledged: 4}
      - update: {delta_time: 0.000001}
        expect: {unacknowledged: 5}
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 10, game_time: 1.5}
      - update: {delta_time: 0.250001}
        expect: {unacknowledged: 15}
      - update: {delta_time: 0.049999}
        expect: {unacknowledged: 15}
      # The limit is on the update, not on its sum with the time left over.
      - update: {delta_time: 3600}
        expect: {unacknowledged: 20}
      - update: {delta_time: 0.000001}
        expect: {unacknowledged: 21, game_time: 2.05}
      - update: {delta_time: 1.0e+30}
        expect: {unacknowledged: 26, game_time: 2.3}

  - name: time/longest-tick
    purpose: The length of a tick comes from the configuration, for commands and for a snapshot's time.
    rules: [predictor.time.advance, predictor.remote.clock]
    config: {tick_ms: 250}
    steps:
      - receive: {packet: {snapshot: {tick: 4, ack: 0}}}
        expect: {game_time: 0.9}
      - update: {delta_time: 0.249999}
        expect: {unacknowledged: 0}
      - update: {delta_time: 0.000001}
        expect: {unacknowledged: 1, game_time: 1}
      - update: {delta_time: 10}
        expect: {unacknowledged: 2}
