# Replaying and correcting. An absent number is 0, so a unit with no owner or kind is a scout of
# player 0. `predicted` is where a unit is predicted, and `units` where it is shown. Unless a case
# says otherwise, a tick is 50 ms, `threshold` is 0.5, `snap_distance` is 50 and `smooth_ms` is 200.
version: 1
role: predictor
cases:
  - name: reconcile/timeline
    purpose: A click shows at 0 ms, is applied at 50 ms, and is confirmed at 100 ms with no correction.
    rules:
      - predictor.reconcile.replay
      - predictor.input.predict
      - predictor.snapshot.ack
      - predictor.reconcile.accept
      - predictor.command.send
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, resources: [{player: 0, gold: 101}, {player: 1, gold: 101}], units: [
          {id: "1", position: {x: 0, y: 0}, health: 30},
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 0}, health: 30}]}}}
        expect: {unacknowledged: 0, predicted: [{id: "1", position: {x: 0, y: 0}}]}
      # 0 ms: the player clicks. The target is 50 away, so a scout's step is a tenth of the way.
      - predict_input: {input: {move: {target: {x: 30, y: 40}}}}
        expect:
          accepted: true
          unacknowledged: 1
          sent: {first: 1, commands: [{move: {target: {x: 30, y: 40}}}]}
          units: [{id: "1", position: {x: 3, y: 4}}, {id: "2", position: {x: 100, y: 0}}]
      # 50 ms: the authority applies command 1. The tick that ends here has had its command.
      - update: {delta_time: 0.05}
        expect:
          unacknowledged: 1
          sent: {first: 1, count: 1}
          predicted: [{id: "1", position: {x: 3, y: 4}}]
      # 100 ms: the second tick ends with an idle command, and the snapshot arrives.
      - update: {delta_time: 0.05}
        expect:
          unacknowledged: 2
          sent: {first: 1, commands: [{move: {target: {x: 30, y: 40}}}, {}]}
          predicted: [{id: "1", position: {x: 6, y: 8}}]
      - receive: {packet: {snapshot: {tick: 2, ack: 1, resources: [{player: 0, gold: 102}, {player: 1, gold: 102}], units: [
          {id: "1", position: {x: 3, y: 4}, health: 30, target: {x: 30, y: 40}},
          {id: "2", owner: 1, team: 1, position: {x: 100, y: 0}, health: 30}]}}}
        expect:
          unacknowledged: 1
          predicted: [{id: "1", position: {x: 6, y: 8}}]
          units: [{id: "1", position: {x: 6, y: 8}}, {id: "2", position: {x: 100, y: 0}}]
          resources: [{player: 0, gold: 102}, {player: 1, gold: 102}]
      - update: {delta_time: 0.05}
        expect:
          sent: {first: 2, commands: [{}, {}]}
          units: [{id: "1", position: {x: 9, y: 12}}, {id: "2", position: {x: 100, y: 0}}]

  - name: reconcile/compares-after-replay
    purpose: >-
      A snapshot 20 behind the prediction can be right, and one that equals the prediction can be
      wrong.
    rules: [predictor.reconcile.replay, predictor.reconcile.accept, predictor.reconcile.smooth]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - predict_input: {input: {move: {target: {x: 70, y: 100}}}}
      - update: {delta_time: 0.25}
        expect: {unacknowledged: 5, predicted: [{id: "1", position: {x: 25, y: 40}}]}
      # Four steps of (3, 4) from here lead to the prediction.
      - receive: {packet: {snapshot: {tick: 2, ack: 1, units: [
          {id: "1", position: {x: 13, y: 24}, health: 30, target: {x: 70, y: 100}}]}}}
        expect:
          unacknowledged: 4
          predicted: [{id: "1", position: {x: 25, y: 40}}]
          units: [{id: "1", position: {x: 25, y: 40}}]
      # Three steps from here lead past it.
      - receive: {packet: {snapshot: {tick: 3, ack: 2, units: [
          {id: "1", position: {x: 25, y: 40}, health: 30, target: {x: 70, y: 100}}]}}}
        expect:
          unacknowledged: 3
          predicted: [{id: "1", position: {x: 34, y: 52}}]
          units: [{id: "1", position: {x: 25, y: 40}}]

  - name: reconcile/replays-in-order
    purpose: Commands are replayed oldest first. In reverse, these would end at (15, 25), still moving.
    rules: [predictor.reconcile.replay, predictor.snapshot.ack]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - predict_input: {input: {move: {target: {x: 110, y: 20}}}}
        expect: {predicted: [{id: "1", position: {x: 15, y: 20}}]}
      - update: {delta_time: 0.05}
      - predict_input: {input: {move: {target: {x: 15, y: 120}}}}
        expect: {predicted: [{id: "1", position: {x: 15, y: 25}}]}
      - update: {delta_time: 0.1}
        expect: {predicted: [{id: "1", position: {x: 15, y: 30}}]}
      - predict_input: {input: {attack: {entity_id: "2"}}}
        expect:
          sent: {first: 1, commands: [
            {move: {target: {x: 110, y: 20}}}, {move: {target: {x: 15, y: 120}}}, {},
            {attack: {entity_id: "2"}}]}
          predicted: [{id: "1", position: {x: 15, y: 30}}]
      - receive: {packet: {snapshot: {tick: 2, ack: 1, units: [
          {id: "1", position: {x: 15, y: 20}, health: 30, target: {x: 110, y: 20}}]}}}
        expect:
          unacknowledged: 3
          predicted: [{id: "1", position: {x: 15, y: 30}}]
          units: [{id: "1", position: {x: 15, y: 30}}]
      - update: {delta_time: 0.1}
        expect: {unacknowledged: 4, predicted: [{id: "1", position: {x: 15, y: 30}}]}

  - name: reconcile/takes-the-target
    purpose: The replay starts from the snapshot's target, whether it is another one, (0, 0) or none.
    rules: [predictor.reconcile.replay]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 30, y: 40}, health: 30, target: {x: 130, y: 40}}]}}}
      - update: {delta_time: 0.1}
        expect: {unacknowledged: 2, predicted: [{id: "1", position: {x: 40, y: 40}}]}
      # The ack has not moved, but each snapshot is replayed all the same.
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 30, y: 40}, health: 30, target: {x: 30, y: -60}}]}}}
        expect: {predicted: [{id: "1", position: {x: 30, y: 30}}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "1", position: {x: 30, y: 40}, health: 30, target: {x: 0, y: 0}}]}}}
        expect: {predicted: [{id: "1", position: {x: 24, y: 32}}]}
      - receive: {packet: {snapshot: {tick: 4, ack: 0, units: [
          {id: "1", position: {x: 30, y: 40}, health: 30}]}}}
        expect: {predicted: [{id: "1", position: {x: 30, y: 40}}]}
      - update: {delta_time: 0.05}
        expect: {unacknowledged: 3, predicted: [{id: "1", position: {x: 30, y: 40}}]}

  - name: reconcile/threshold
    purpose: >-
      An error of 0.47 is accepted, and still becomes the prediction. One of 0.53 is smoothed, though
      it is below 0.5 on each axis.
    rules: [predictor.reconcile.accept, predictor.reconcile.smooth, predictor.reconcile.replay]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30},
          {id: "2", position: {x: -10, y: -20}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 10.282, y: 20.376}, health: 30},
          {id: "2", position: {x: -10.318, y: -20.424}, health: 30}]}}}
        expect:
          predicted:
            - {id: "1", position: {x: 10.282, y: 20.376}}
            - {id: "2", position: {x: -10.318, y: -20.424}}
          units: [{id: "1", position: {x: 10.282, y: 20.376}}, {id: "2", position: {x: -10, y: -20}}]

  - name: reconcile/snap-distance
    purpose: An error of 49.97 is smoothed, and one of 50.03 jumps. Each unit is judged alone.
    rules: [predictor.reconcile.snap, predictor.reconcile.smooth]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30},
          {id: "2", position: {x: 100, y: 200}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 39.982, y: 59.976}, health: 30},
          {id: "2", position: {x: 69.982, y: 159.976}, health: 30}]}}}
        expect:
          predicted:
            - {id: "1", position: {x: 39.982, y: 59.976}}
            - {id: "2", position: {x: 69.982, y: 159.976}}
          units: [{id: "1", position: {x: 10, y: 20}}, {id: "2", position: {x: 69.982, y: 159.976}}]

  - name: reconcile/configured-limits
    purpose: Both limits come from the configuration. The errors are 4.97, 5.03, 9.97 and 10.03.
    rules: [predictor.reconcile.accept, predictor.reconcile.smooth, predictor.reconcile.snap]
    config: {threshold: 5, snap_distance: 10}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30},
          {id: "2", position: {x: 10, y: 20}, health: 30},
          {id: "3", position: {x: 10, y: 20}, health: 30},
          {id: "4", position: {x: 10, y: 20}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 14.97, y: 20}, health: 30},
          {id: "2", position: {x: 10, y: 25.03}, health: 30},
          {id: "3", position: {x: 0.03, y: 20}, health: 30},
          {id: "4", position: {x: 10, y: 9.97}, health: 30}]}}}
        expect:
          units:
            - {id: "1", position: {x: 14.97, y: 20}}
            - {id: "2", position: {x: 10, y: 20}}
            - {id: "3", position: {x: 10, y: 20}}
            - {id: "4", position: {x: 10, y: 9.97}}

  - name: reconcile/accept-keeps-offset
    purpose: An accepted error leaves the offset as it is, even when the total would be long enough to jump.
    rules: [predictor.reconcile.accept]
    config: {threshold: 5, snap_distance: 10}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      # The offset becomes (-5.4, -7.2), which is 9 long.
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 15.4, y: 27.2}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 10, y: 20}}]}
      # The error is 4 long, and the total 13.
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "1", position: {x: 17.8, y: 30.4}, health: 30}]}}}
        expect:
          predicted: [{id: "1", position: {x: 17.8, y: 30.4}}]
          units: [{id: "1", position: {x: 12.4, y: 23.2}}]
      - receive: {packet: {snapshot: {tick: 4, ack: 0, units: [
          {id: "1", position: {x: 17.8, y: 30.4}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 12.4, y: 23.2}}]}

  - name: reconcile/errors-add-up
    purpose: >-
      The total decides, not the error. Small errors can add up to a jump, and a large one can cancel
      an offset.
    rules: [predictor.reconcile.snap, predictor.reconcile.smooth]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      # Totals of (-12, -16) and (-24, -32).
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 22, y: 36}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 10, y: 20}}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "1", position: {x: 34, y: 52}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 10, y: 20}}]}
      # An error of (42, 56) is 70 long, but the total is (18, 24).
      - receive: {packet: {snapshot: {tick: 4, ack: 0, units: [
          {id: "1", position: {x: -8, y: -4}, health: 30}]}}}
        expect:
          predicted: [{id: "1", position: {x: -8, y: -4}}]
          units: [{id: "1", position: {x: 10, y: 20}}]
      # An error of (18, 24) is 30 long, but the total is 60. The whole offset goes.
      - receive: {packet: {snapshot: {tick: 5, ack: 0, units: [
          {id: "1", position: {x: -26, y: -28}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: -26, y: -28}}]}

  - name: reconcile/new-unit
    purpose: A new own unit has no offset, and the unacknowledged commands are replayed on it too.
    rules: [predictor.reconcile.replay, predictor.view.units]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - predict_input: {input: {train: {kind: 1}}}
      - update: {delta_time: 0.05}
      - predict_input: {input: {move: {target: {x: 40, y: 60}}}}
        expect: {predicted: [{id: "1", position: {x: 13, y: 24}}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 1, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30},
          {id: "3", kind: 1, position: {x: 10, y: 20}, health: 100}]}}}
        expect:
          predicted: [{id: "1", position: {x: 13, y: 24}}, {id: "3", position: {x: 11.2, y: 21.6}}]
          units: [{id: "1", position: {x: 13, y: 24}}, {id: "3", position: {x: 11.2, y: 21.6}}]

  - name: reconcile/forgets-offsets
    purpose: A unit that was missing or remote in the snapshot before starts again with no offset.
    rules: [predictor.view.units, predictor.reconcile.smooth]
    config: {delay_ms: 0}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30},
          {id: "2", position: {x: 50, y: 60}, health: 30},
          {id: "3", position: {x: 70, y: 80}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 13, y: 24}, health: 30},
          {id: "2", position: {x: 53, y: 64}, health: 30},
          {id: "3", position: {x: 74, y: 83}, health: 30}]}}}
        expect:
          units:
            - {id: "1", position: {x: 10, y: 20}}
            - {id: "2", position: {x: 50, y: 60}}
            - {id: "3", position: {x: 70, y: 80}}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "2", owner: 1, team: 1, position: {x: 53, y: 64}, health: 30},
          {id: "3", position: {x: 74, y: 83}, health: 30}]}}}
        expect:
          predicted: [{id: "3", position: {x: 74, y: 83}}]
          units: [{id: "2", position: {x: 53, y: 64}}, {id: "3", position: {x: 70, y: 80}}]
      - receive: {packet: {snapshot: {tick: 4, ack: 0, units: [
          {id: "1", position: {x: 16, y: 28}, health: 30},
          {id: "2", position: {x: 56, y: 68}, health: 30},
          {id: "3", position: {x: 74, y: 83}, health: 30}]}}}
        expect:
          units:
            - {id: "1", position: {x: 16, y: 28}}
            - {id: "2", position: {x: 56, y: 68}}
            - {id: "3", position: {x: 70, y: 80}}

  - name: smooth/converges
    purpose: >-
      The offset is gone after exactly smooth_ms, while the unit walks on. The curve on the way is
      free.
    rules: [predictor.smooth.converge, predictor.smooth.monotonic, predictor.reconcile.smooth]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 22, y: 4}, health: 30, target: {x: 82, y: 84}}]}}}
        expect: {units: [{id: "1", position: {x: 10, y: 20}}]}
      - update: {delta_time: 0.02}
        repeat: 9
      - update: {delta_time: 0.02}
        expect:
          predicted: [{id: "1", position: {x: 34, y: 20}}]
          units: [{id: "1", position: {x: 34, y: 20}}]
      - update: {delta_time: 0.05}
        expect: {units: [{id: "1", position: {x: 37, y: 24}}]}

  - name: smooth/only-in-updates
    purpose: An input, a dropped snapshot and an update that counts no time all leave the offset alone.
    rules: [predictor.smooth.monotonic, predictor.time.bad, predictor.reconcile.smooth]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      # The offset becomes (-12, 16).
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 22, y: 4}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 10, y: 20}}]}
      - predict_input: {input: {move: {target: {x: 52, y: 44}}}}
        expect:
          predicted: [{id: "1", position: {x: 25, y: 8}}]
          units: &held [{id: "1", position: {x: 13, y: 24}}]
      - receive: {packet: {snapshot: {tick: 2, ack: 1, units: [
          {id: "1", position: {x: 90, y: 90}, health: 30}]}}}
        expect: {units: *held}
      - update: {delta_time: 0}
        expect: {units: *held}
      - update: {delta_time: -1}
        expect: {units: *held}
      - update: {delta_time: NaN}
        expect: {units: *held}
      - update: {delta_time: Infinity}
        expect: {units: *held}

  - name: smooth/deadline
    purpose: >-
      An accepted error does not put off the end of a correction, and a later correction has its own
      end.
    rules: [predictor.smooth.converge, predictor.reconcile.accept, predictor.reconcile.smooth]
    config: {smooth_ms: 80}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: 22, y: 4}, health: 30}]}}}
      - update: {delta_time: 0.06}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "1", position: {x: 22.1, y: 4.2}, health: 30}]}}}
      - update: {delta_time: 0.02}
        expect: {units: [{id: "1", position: {x: 22.1, y: 4.2}}]}
      - receive: {packet: {snapshot: {tick: 4, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 22.1, y: 4.2}}]}
      - update: {delta_time: 0.04}
      - receive: {packet: {snapshot: {tick: 5, ack: 0, units: [
          {id: "1", position: {x: 4, y: 28}, health: 30}]}}}
      - update: {delta_time: 0.04}
      - update: {delta_time: 0.04}
        expect: {units: [{id: "1", position: {x: 4, y: 28}}]}

  - name: smooth/long-frame
    purpose: >-
      An update far longer than smooth_ms ends the correction, and does not carry the unit past its
      place.
    rules: [predictor.smooth.converge, predictor.smooth.monotonic]
    config: {smooth_ms: 1}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [
          {id: "1", position: {x: -2, y: 36}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 10, y: 20}}]}
      - update: {delta_time: 0.25}
        repeat: 2
        expect: {units: [{id: "1", position: {x: -2, y: 36}}]}
