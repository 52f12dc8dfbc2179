# The playback time, remote units and the view. An absent number is 0, so a unit with no owner is an
# own unit. Unless a case says otherwise, a tick is 50 ms and `delay_ms` is 100, so a first snapshot
# of tick 10 starts playback at 0.4 s.
version: 1
role: predictor
cases:
  - name: remote/clock
    purpose: >-
      Playback starts one delay behind, stops at the newest snapshot, and is raised only to two delays
      behind.
    rules: [predictor.remote.clock]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0}}}
        expect: {game_time: 0.4}
      - update: {delta_time: 0.03}
        expect: {game_time: 0.43}
      # 0.6 less 0.2 is lower, so nothing changes.
      - receive: {packet: {snapshot: {tick: 12, ack: 0}}}
        expect: {game_time: 0.43}
      - receive: {packet: {snapshot: {tick: 13, ack: 0}}}
        expect: {game_time: 0.45}
      - update: {delta_time: 0.199}
        expect: {game_time: 0.649}
      - update: {delta_time: 0.1}
        repeat: 2
        expect: {game_time: 0.65}
      # The time spent waiting is not saved. 0.85 less 0.2 is exactly the playback time.
      - receive: {packet: {snapshot: {tick: 17, ack: 0}}}
        expect: {game_time: 0.65}
      - update: {delta_time: 0.01}
        expect: {game_time: 0.66}
      - receive: {packet: {snapshot: {tick: 100, ack: 0}}}
        expect: {game_time: 4.8}

  - name: remote/clock-from-zero
    purpose: Playback never starts below 0, and only the first snapshot sets it to one delay behind.
    rules: [predictor.remote.clock]
    config: {tick_ms: 20, delay_ms: 70}
    steps:
      - receive: {packet: {snapshot: {tick: 3, ack: 0}}}
        expect: {game_time: 0}
      - receive: {packet: {snapshot: {tick: 4, ack: 0}}}
        expect: {game_time: 0}
      - receive: {packet: {snapshot: {tick: 7, ack: 0}}}
        expect: {game_time: 0}
      - receive: {packet: {snapshot: {tick: 8, ack: 0}}}
        expect: {game_time: 0.02}

  - name: remote/no-delay
    purpose: With no delay, a remote unit is always where the newest snapshot has it.
    rules: [predictor.remote.clock, predictor.remote.rest]
    config: {delay_ms: 0}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 200}, health: 30}]}}}
        expect: {game_time: 0.05, units: [{id: "2", position: {x: 100, y: 200}}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 110, y: 180}, health: 30}]}}}
        expect: {game_time: 0.1, units: [{id: "2", position: {x: 110, y: 180}}]}
      - update: {delta_time: 0.02}
        expect: {game_time: 0.1, units: [{id: "2", position: {x: 110, y: 180}}]}

  - name: remote/between-samples
    purpose: A remote unit waits at its oldest sample, and then follows each pair of samples in turn.
    rules: [predictor.remote.interpolate, predictor.remote.rest, predictor.remote.clock]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 200}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 11, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 110, y: 180}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 12, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 150, y: 190}, health: 30}]}}}
        expect: {game_time: 0.4, units: [{id: "2", position: {x: 100, y: 200}}]}
      - update: {delta_time: 0.1}
        expect: {game_time: 0.5, units: [{id: "2", position: {x: 100, y: 200}}]}
      # A fifth of the way from tick 10 to tick 11.
      - update: {delta_time: 0.01}
        expect: {units: [{id: "2", position: {x: 102, y: 196}}]}
      - update: {delta_time: 0.04}
        expect: {units: [{id: "2", position: {x: 110, y: 180}}]}
      # Three quarters of the way from tick 11 to tick 12.
      - update: {delta_time: 0.0375}
        expect: {units: [{id: "2", position: {x: 140, y: 187.5}}]}
      - update: {delta_time: 0.0125}
        expect: {game_time: 0.6, units: [{id: "2", position: {x: 150, y: 190}}]}

  - name: remote/lost-and-late
    purpose: >-
      The line spans lost snapshots in proportion to time. One that comes late does not become a
      sample.
    rules: [predictor.remote.interpolate, predictor.snapshot.stale]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 200}, health: 30}]}}}
      - update: {delta_time: 0.1}
      - receive: {packet: {snapshot: {tick: 14, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 140, y: 120}, health: 30}]}}}
        expect: {game_time: 0.5, units: [{id: "2", position: {x: 100, y: 200}}]}
      - update: {delta_time: 0.05}
        expect: {units: [{id: "2", position: {x: 110, y: 180}}]}
      - receive: {packet: {snapshot: {tick: 12, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 900, y: 900}, health: 30}]}}}
        expect: {units: [{id: "2", position: {x: 110, y: 180}}]}
      - update: {delta_time: 0.1}
        expect: {units: [{id: "2", position: {x: 130, y: 140}}]}

  - name: remote/rests
    purpose: When snapshots stop, a remote unit reaches its last position and stays, though it has a target.
    rules: [predictor.remote.rest, predictor.remote.interpolate]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: -1000.7, y: 900.3}, health: 30, target: {x: 500, y: -500}}]}}}
      - receive: {packet: {snapshot: {tick: 11, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 0.1, y: -0.3}, health: 30, target: {x: 500, y: -500}}]}}}
      - update: {delta_time: 0.125}
        expect: {units: [{id: "2", position: {x: -500.3, y: 450}}]}
      - update: {delta_time: 0.25}
        repeat: 4
        expect: {game_time: 0.55, units: [{id: "2", position: {x: 0.1, y: -0.3}}]}

  - name: remote/come-and-go
    purpose: >-
      The list of units is the newest snapshot's, and each unit's samples are only the snapshots that
      hold it. One that returns may have lost its earlier samples.
    rules: [predictor.remote.interpolate, predictor.view.units]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 200}, health: 30},
          {id: "3", owner: 1, team: 1, position: {x: 10, y: 20}, health: 30}]}}}
      - update: {delta_time: 0.1}
      # Unit 3 goes and unit 4 comes at once, though playback is still at tick 10.
      - receive: {packet: {snapshot: {tick: 11, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 110, y: 180}, health: 30},
          {id: "4", owner: 1, team: 1, position: {x: -50, y: 60}, health: 30}]}}}
        expect:
          game_time: 0.5
          units: [{id: "2", position: {x: 100, y: 200}}, {id: "4", position: {x: -50, y: 60}}]
      - receive: {packet: {snapshot: {tick: 12, ack: 0, units: [
          {id: "4", owner: 1, team: 1, position: {x: -40, y: 80}, health: 30},
          {id: "3", owner: 1, team: 1, position: {x: 50, y: -60}, health: 30}]}}}
        expect: {units: [{id: "3"}, {id: "4", position: {x: -50, y: 60}}]}
      # Unit 3 is on its line from tick 10 to tick 12, or at its end. Unit 4's runs from 11 to 12.
      - update: {delta_time: 0.025}
        expect: {units: [{id: "3"}, {id: "4", position: {x: -50, y: 60}}]}
      - update: {delta_time: 0.05}
        expect: {units: [{id: "3"}, {id: "4", position: {x: -45, y: 70}}]}

  - name: remote/keeps-32
    purpose: The first snapshot is still a sample when 32 have been taken, and is gone with the 33rd.
    rules: [predictor.remote.bound, predictor.remote.interpolate]
    config: {delay_ms: 2000}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 10, y: 20}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 30, y: 60}, health: 30}]}}}
      # Playback is still at 0, and can go only as far as tick 2.
      - update: {delta_time: 0.075}
        expect: {game_time: 0.075, units: [{id: "2", position: {x: 20, y: 40}}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: &later [
          {id: "2", owner: 1, team: 1, position: {x: 50, y: 70}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 4, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 5, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 6, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 7, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 8, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 9, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 10, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 11, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 12, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 13, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 14, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 15, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 16, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 17, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 18, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 19, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 20, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 21, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 22, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 23, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 24, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 25, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 26, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 27, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 28, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 29, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 30, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 31, ack: 0, units: *later}}}
      - receive: {packet: {snapshot: {tick: 32, ack: 0, units: *later}}}
        expect: {game_time: 0.075, units: [{id: "2", position: {x: 20, y: 40}}]}
      # A dropped snapshot pushes nothing out.
      - receive: {packet: {snapshot: {tick: 32, ack: 0, units: *later}}}
        expect: {units: [{id: "2", position: {x: 20, y: 40}}]}
      - receive: {packet: {snapshot: {tick: 33, ack: 0, units: *later}}}
        expect: {game_time: 0.075, units: [{id: "2", position: {x: 30, y: 60}}]}
      - receive: {packet: {snapshot: {tick: 34, ack: 0, units: *later}}}
        expect: {game_time: 0.075, units: [{id: "2", position: {x: 50, y: 70}}]}

  - name: remote/last-ticks
    purpose: Ticks use all 32 bits and do not wrap, and time is still exact at the end of their range.
    rules: [predictor.remote.interpolate, predictor.remote.clock, predictor.snapshot.stale]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 5, y: 5}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 4294967291, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 200}, health: 30}]}}}
      # This raises playback to four ticks before it, which is the snapshot above.
      - receive: {packet: {snapshot: {tick: 4294967295, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 140, y: 120}, health: 30}]}}}
        expect: {units: [{id: "2", position: {x: 100, y: 200}}]}
      - update: {delta_time: 0.01}
        expect: {units: [{id: "2", position: {x: 102, y: 196}}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0}}}
        expect: {units: [{id: "2", position: {x: 102, y: 196}}]}

  - name: alpha/between
    purpose: An alpha between 0 and 1 gives that share of the way, on both axes.
    rules: [predictor.remote.alpha]
    steps:
      - interpolate: {current: {x: 10, y: 200}, target: {x: 50, y: 120}, alpha: 0.25}
        expect: {position: {x: 20, y: 180}}
      - interpolate: {current: {x: -1000, y: 1000}, target: {x: 1000, y: -1000}, alpha: 0.001}
        expect: {position: {x: -998, y: 998}}
      - interpolate: {current: {x: -1000, y: 1000}, target: {x: 1000, y: -1000}, alpha: 0.999}
        expect: {position: {x: 998, y: -998}}
      - interpolate: {current: {x: 7, y: -9}, target: {x: 7, y: -9}, alpha: 0.5}
        expect: {position: {x: 7, y: -9}}

  - name: alpha/ends
    purpose: >-
      At and beyond either end the result is that end, however far the formula would go. NaN counts
      as 0.
    rules: [predictor.remote.alpha]
    steps:
      - interpolate: {current: {x: 1000.7, y: 0.3}, target: {x: 0.1, y: -900.9}, alpha: 0}
        expect: {position: {x: 1000.7, y: 0.3}}
      - interpolate: {current: {x: 1000.7, y: 0.3}, target: {x: 0.1, y: -900.9}, alpha: -0.001}
        expect: {position: {x: 1000.7, y: 0.3}}
      - interpolate: {current: {x: 1000.7, y: 0.3}, target: {x: 0.1, y: -900.9}, alpha: -Infinity}
        expect: {position: {x: 1000.7, y: 0.3}}
      - interpolate: {current: {x: 1000.7, y: 0.3}, target: {x: 0.1, y: -900.9}, alpha: NaN}
        expect: {position: {x: 1000.7, y: 0.3}}
      - interpolate: {current: {x: 1000.7, y: 0.3}, target: {x: 0.1, y: -900.9}, alpha: 1}
        expect: {position: {x: 0.1, y: -900.9}}
      - interpolate: {current: {x: 1000.7, y: 0.3}, target: {x: 0.1, y: -900.9}, alpha: 1.001}
        expect: {position: {x: 0.1, y: -900.9}}
      - interpolate: {current: {x: 1000.7, y: 0.3}, target: {x: 0.1, y: -900.9}, alpha: Infinity}
        expect: {position: {x: 0.1, y: -900.9}}

  - name: view/newest-fields
    purpose: >-
      Health, type, team and gold come from the newest snapshot at once, with no delay and no
      blending.
    rules: [predictor.view.units, predictor.view.finite]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0, resources: [{player: 0, gold: 110}, {player: 1, gold: 60}], units: [
          {id: "1", position: {x: 10, y: 20}, health: 30},
          {id: "2", owner: 1, team: 1, kind: 1, position: {x: 100, y: 200}, health: 100}]}}}
        expect:
          units:
            - {id: "1", health: [30, 30], unit_type: scout, team_id: 0}
            - {id: "2", health: [100, 100], unit_type: tank, team_id: 1}
          resources: [{player: 0, gold: 110}, {player: 1, gold: 60}]
      - receive: {packet: {snapshot: {tick: 11, ack: 0, resources: [{player: 1, gold: 1000}, {player: 0, gold: 0}], units: [
          {id: "2", owner: 1, team: 7, kind: 1, position: {x: 110, y: 180}, health: 65},
          {id: "1", team: 2, position: {x: 10, y: 20}, health: 5}]}}}
        expect:
          units:
            - {id: "1", position: {x: 10, y: 20}, health: [5, 30], unit_type: scout, team_id: 2}
            - {id: "2", position: {x: 100, y: 200}, health: [65, 100], unit_type: tank, team_id: 7}
          resources: [{player: 0, gold: 0}, {player: 1, gold: 1000}]
      - receive: {packet: {snapshot: {tick: 12, ack: 0}}}
        expect: {units: [], predicted: [], resources: []}

  - name: view/ascending-ids
    purpose: >-
      Units are listed by the value of all 64 bits of their ids. As doubles, 2^53 and 2^53 + 1 would
      be one id.
    rules: [predictor.view.units]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "18446744073709551615", position: {x: 1, y: 2}, health: 30},
          {id: "9007199254740993", owner: 1, team: 1, position: {x: 3, y: 4}, health: 30},
          {id: "10", position: {x: 5, y: 6}, health: 30},
          {id: "9007199254740992", position: {x: 7, y: 8}, health: 30},
          {id: "4294967305", owner: 1, team: 1, position: {x: 9, y: 10}, health: 30},
          {id: "9", owner: 1, team: 1, position: {x: 11, y: 12}, health: 30}]}}}
        expect:
          predicted: [{id: "10"}, {id: "9007199254740992"}, {id: "18446744073709551615"}]
          units:
            - {id: "9", position: {x: 11, y: 12}}
            - {id: "10", position: {x: 5, y: 6}}
            - {id: "4294967305", position: {x: 9, y: 10}}
            - {id: "9007199254740992", position: {x: 7, y: 8}}
            - {id: "9007199254740993", position: {x: 3, y: 4}}
            - {id: "18446744073709551615", position: {x: 1, y: 2}}
