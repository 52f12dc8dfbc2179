# Which snapshots are taken. An absent number is 0, so a unit with no owner or kind is a scout of
# player 0. Where a snapshot is dropped, a legal one with the same tick often follows, to show that
# the dropped one left no trace.
version: 1
role: predictor
cases:
  - name: snapshot/stale
    purpose: A duplicated, reordered or tick 0 snapshot changes nothing. The very next tick is taken.
    rules: [predictor.snapshot.stale]
    steps:
      - receive: {packet: {snapshot: {tick: 0, ack: 0, resources: [{player: 0, gold: 100}], units: [
          {id: "1", position: {x: 500, y: 500}, health: 30}]}}}
        expect: {units: [], predicted: [], resources: [], game_time: 0}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, resources: [{player: 0, gold: 101}], units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
        expect: {resources: [{player: 0, gold: 101}]}
      - predict_input: {input: {move: {target: {x: 40, y: 60}}}}
      - receive: {packet: {snapshot: {tick: 5, ack: 0, resources: [{player: 0, gold: 105}], units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
        expect:
          unacknowledged: 1
          units: [{id: "1", position: {x: 13, y: 24}}]
          resources: [{player: 0, gold: 105}]
      # The same tick with other contents, and then an earlier one. Neither one's ack counts.
      - receive: {packet: {snapshot: {tick: 5, ack: 1, resources: [{player: 0, gold: 7}], units: [
          {id: "1", position: {x: 500, y: 500}, health: 30}]}}}
        expect:
          unacknowledged: 1
          predicted: [{id: "1", position: {x: 13, y: 24}}]
          resources: [{player: 0, gold: 105}]
      - receive: {packet: {snapshot: {tick: 4, ack: 1, resources: [{player: 0, gold: 104}]}}}
        expect:
          unacknowledged: 1
          predicted: [{id: "1", position: {x: 13, y: 24}}]
          resources: [{player: 0, gold: 105}]
      - receive: {packet: {snapshot: {tick: 6, ack: 1, resources: [{player: 0, gold: 106}], units: [
          {id: "1", position: {x: 13, y: 24}, health: 30, target: {x: 40, y: 60}}]}}}
        expect:
          unacknowledged: 0
          predicted: [{id: "1", position: {x: 13, y: 24}}]
          resources: [{player: 0, gold: 106}]

  - name: snapshot/ack-goes-back
    purpose: A later tick with a lower ack is dropped. The same ack again is taken.
    rules: [predictor.snapshot.stale, predictor.snapshot.ack]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, resources: [{player: 0, gold: 101}]}}}
      - update: {delta_time: 0.15}
        expect: {unacknowledged: 3}
      - receive: {packet: {snapshot: {tick: 2, ack: 2, resources: [{player: 0, gold: 102}]}}}
        expect: {unacknowledged: 1, resources: [{player: 0, gold: 102}]}
      - receive: {packet: {snapshot: {tick: 9, ack: 1, resources: [{player: 0, gold: 109}]}}}
        expect: {unacknowledged: 1, resources: [{player: 0, gold: 102}], game_time: 0.05}
      - receive: {packet: {snapshot: {tick: 3, ack: 2, resources: [{player: 0, gold: 103}]}}}
        expect: {unacknowledged: 1, resources: [{player: 0, gold: 103}]}

  - name: snapshot/ack-from-the-future
    purpose: >-
      An ack may name the last command made, but not the next, even if that one is waiting in the
      queue.
    rules: [predictor.snapshot.future, predictor.snapshot.ack]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 1, resources: [{player: 0, gold: 7}]}}}
        expect: {resources: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, resources: [{player: 0, gold: 101}]}}}
        expect: {resources: [{player: 0, gold: 101}]}
      - update: {delta_time: 0.1}
      - predict_input: {input: {train: {kind: 0}}}
      - predict_input: {input: {train: {kind: 1}}}
        expect: {unacknowledged: 3}
      - receive: {packet: {snapshot: {tick: 2, ack: 4, resources: [{player: 0, gold: 7}]}}}
        expect: {unacknowledged: 3, resources: [{player: 0, gold: 101}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 4294967295, resources: [{player: 0, gold: 7}]}}}
        expect: {unacknowledged: 3, resources: [{player: 0, gold: 101}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 3, resources: [{player: 0, gold: 82}]}}}
        expect: {unacknowledged: 0, resources: [{player: 0, gold: 82}]}
      # With an empty buffer, the last command made is still 3.
      - receive: {packet: {snapshot: {tick: 3, ack: 4, resources: [{player: 0, gold: 7}]}}}
        expect: {resources: [{player: 0, gold: 82}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 3, resources: [{player: 0, gold: 83}]}}}
        expect: {resources: [{player: 0, gold: 83}]}
      - update: {delta_time: 0.05}
        expect: {sent: {first: 4, commands: [{train: {kind: 1}}]}}

  - name: snapshot/ack-removes-exactly
    purpose: An ack removes the commands up to its number. Those that the authority has only queued stay.
    rules: [predictor.snapshot.ack, predictor.command.send]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0}}}
      - predict_input: {input: {attack: {entity_id: "11"}}}
      - predict_input: {input: {attack: {entity_id: "12"}}}
      - predict_input: {input: {attack: {entity_id: "13"}}}
      - predict_input: {input: {attack: {entity_id: "14"}}}
      - predict_input: {input: {attack: {entity_id: "15"}}}
      - update: {delta_time: 0.15}
        expect: {unacknowledged: 4}
      - receive: {packet: {snapshot: {tick: 2, ack: 1, queued: 1}}}
        expect: {unacknowledged: 3}
      - update: {delta_time: 0.05}
        expect:
          sent: {first: 2, commands: [
            {attack: {entity_id: "12"}}, {attack: {entity_id: "13"}}, {attack: {entity_id: "14"}},
            {attack: {entity_id: "15"}}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 4, queued: 1}}}
        expect: {unacknowledged: 1}
      - update: {delta_time: 0.05}
        expect: {sent: {first: 5, commands: [{attack: {entity_id: "15"}}]}}

  - name: invalid/dropped-whole
    purpose: >-
      One bad unit drops everything: the good units, the gold, the ack, the tick and the clock.
    rules: [predictor.snapshot.invalid, predictor.view.finite]
    steps:
      - receive: {packet: {snapshot: {tick: 10, ack: 0, resources: [{player: 0, gold: 110}], units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
      - predict_input: {input: {move: {target: {x: 40, y: 60}}}}
      - receive: {packet: {snapshot: {tick: 50, ack: 1, resources: [{player: 0, gold: 7}], units: [
          {id: "1", position: {x: 500, y: 500}, health: 30},
          {id: "2", owner: 1, team: 1, position: {x: NaN, y: 0}, health: 30},
          {id: "3", owner: 1, team: 1, position: {x: 1, y: 2}, health: 30}]}}}
        expect:
          unacknowledged: 1
          predicted: [{id: "1", position: {x: 13, y: 24}}]
          units: [{id: "1", position: {x: 13, y: 24}}]
          resources: [{player: 0, gold: 110}]
          game_time: 0.4
      - receive: {packet: {snapshot: {tick: 11, ack: 0, resources: [{player: 0, gold: 111}], units: [
          {id: "1", position: {x: 10, y: 20}, health: 30}]}}}
        expect: {unacknowledged: 1, resources: [{player: 0, gold: 111}]}

  - name: invalid/sixteen-units
    purpose: A snapshot may hold 16 units, but not 17.
    rules: [predictor.snapshot.invalid, predictor.view.units]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 0, team: 0, health: 30},
          {id: "2", owner: 0, team: 0, health: 30},
          {id: "3", owner: 0, team: 0, health: 30},
          {id: "4", owner: 0, team: 0, health: 30},
          {id: "5", owner: 1, team: 1, health: 30},
          {id: "6", owner: 1, team: 1, health: 30},
          {id: "7", owner: 1, team: 1, health: 30},
          {id: "8", owner: 1, team: 1, health: 30},
          {id: "9", owner: 2, team: 0, health: 30},
          {id: "10", owner: 2, team: 0, health: 30},
          {id: "11", owner: 2, team: 0, health: 30},
          {id: "12", owner: 2, team: 0, health: 30},
          {id: "13", owner: 3, team: 1, health: 30},
          {id: "14", owner: 3, team: 1, health: 30},
          {id: "15", owner: 3, team: 1, health: 30},
          {id: "16", owner: 3, team: 1, health: 30},
          {id: "17", owner: 1, team: 1, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 0, team: 0, health: 30},
          {id: "2", owner: 0, team: 0, health: 30},
          {id: "3", owner: 0, team: 0, health: 30},
          {id: "4", owner: 0, team: 0, health: 30},
          {id: "5", owner: 1, team: 1, health: 30},
          {id: "6", owner: 1, team: 1, health: 30},
          {id: "7", owner: 1, team: 1, health: 30},
          {id: "8", owner: 1, team: 1, health: 30},
          {id: "9", owner: 2, team: 0, health: 30},
          {id: "10", owner: 2, team: 0, health: 30},
          {id: "11", owner: 2, team: 0, health: 30},
          {id: "12", owner: 2, team: 0, health: 30},
          {id: "13", owner: 3, team: 1, health: 30},
          {id: "14", owner: 3, team: 1, health: 30},
          {id: "15", owner: 3, team: 1, health: 30},
          {id: "16", owner: 3, team: 1, health: 30}]}}}
        expect:
          units:
            - {id: "1"}
            - {id: "2"}
            - {id: "3"}
            - {id: "4"}
            - {id: "5"}
            - {id: "6"}
            - {id: "7"}
            - {id: "8"}
            - {id: "9"}
            - {id: "10"}
            - {id: "11"}
            - {id: "12"}
            - {id: "13"}
            - {id: "14"}
            - {id: "15"}
            - {id: "16"}

  - name: invalid/same-id
    purpose: Two units may not share an id, even when they are apart in the list and have different owners.
    rules: [predictor.snapshot.invalid]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "7", health: 30},
          {id: "8", health: 30},
          {id: "7", owner: 1, team: 1, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "7", owner: 1, team: 1, health: 30},
          {id: "7", owner: 1, team: 1, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "7", health: 30},
          {id: "8", health: 30},
          {id: "9", owner: 1, team: 1, health: 30}]}}}
        expect: {units: [{id: "7"}, {id: "8"}, {id: "9"}]}

  - name: invalid/position
    purpose: A unit may stand in a corner of the arena, but not just past any edge, nor at NaN or infinity.
    rules: [predictor.snapshot.invalid, predictor.view.finite]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 1024.0001, y: 5}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, position: {x: -1024.0001, y: 5}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, position: {x: 5, y: 1024.0001}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 5, y: -1024.0001}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: NaN, y: 5}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, position: {x: 5, y: NaN}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, position: {x: Infinity, y: 5}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 5, y: -Infinity}, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", position: {x: 1024, y: -1024}, health: 30},
          {id: "2", owner: 1, team: 1, position: {x: -1024, y: 1024}, health: 30}]}}}
        expect: {units: [{id: "1", position: {x: 1024, y: -1024}}, {id: "2", position: {x: -1024, y: 1024}}]}

  - name: invalid/target
    purpose: A target has the same limits as a position, even on a remote unit, which never uses it.
    rules: [predictor.snapshot.invalid]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, health: 30, target: {x: 1024.0001, y: 5}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", health: 30, target: {x: -1024.0001, y: 5}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", health: 30, target: {x: 5, y: 1024.0001}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, health: 30, target: {x: 5, y: -1024.0001}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, health: 30, target: {x: NaN, y: 5}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", health: 30, target: {x: 5, y: NaN}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", health: 30, target: {x: -Infinity, y: 5}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", owner: 1, team: 1, health: 30, target: {x: 5, y: Infinity}}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [
          {id: "1", health: 30, target: {x: 1024, y: -1024}},
          {id: "2", owner: 1, team: 1, health: 30, target: {x: -1024, y: 1024}}]}}}
        expect: {units: [{id: "1", position: {x: 0, y: 0}}, {id: "2", position: {x: 0, y: 0}}]}

  - name: invalid/owner-team-kind
    purpose: >-
      The last owner is 3, the last team 255 and the last kind 1. A value of 256 is not cut down to a
      byte.
    rules: [predictor.snapshot.invalid]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [{id: "1", owner: 4, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [{id: "1", owner: 256, health: 30}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [{id: "1", owner: 3, health: 30}]}}}
        expect: {units: [{id: "1"}], predicted: []}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [{id: "2", team: 256, health: 30}]}}}
        expect: {units: [{id: "1"}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [{id: "2", team: 255, health: 30}]}}}
        expect: {units: [{id: "2", team_id: 255}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [{id: "3", kind: 2, health: 30}]}}}
        expect: {units: [{id: "2"}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [{id: "3", kind: 256, health: 30}]}}}
        expect: {units: [{id: "2"}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [{id: "3", kind: 1, health: 30}]}}}
        expect: {units: [{id: "3", unit_type: tank}]}

  - name: invalid/health
    purpose: Health runs from 1 to the full health of the unit's own kind.
    rules: [predictor.snapshot.invalid]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [{id: "1", health: 0}]}}}
        expect: {units: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, units: [{id: "1", health: 1}]}}}
        expect: {units: [{id: "1", health: [1, 30]}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [{id: "1", health: 31}]}}}
        expect: {units: [{id: "1", health: [1, 30]}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, units: [{id: "1", health: 30}]}}}
        expect: {units: [{id: "1", health: [30, 30]}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "2", owner: 1, team: 1, kind: 1, health: 101}]}}}
        expect: {units: [{id: "1"}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "2", owner: 1, team: 1, kind: 1, health: 0}]}}}
        expect: {units: [{id: "1"}]}
      - receive: {packet: {snapshot: {tick: 3, ack: 0, units: [
          {id: "2", owner: 1, team: 1, kind: 1, health: 100}]}}}
        expect: {units: [{id: "2", health: [100, 100]}]}

  - name: invalid/resources
    purpose: Gold may be given for players 0 to 3, once each.
    rules: [predictor.snapshot.invalid]
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, resources: [{player: 4, gold: 5}], units: [
          {id: "1", health: 30}]}}}
        expect: {units: [], resources: []}
      - receive: {packet: {snapshot: {tick: 1, ack: 0, resources: [{player: 3, gold: 5}], units: [
          {id: "1", health: 30}]}}}
        expect: {units: [{id: "1"}], resources: [{player: 3, gold: 5}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, resources: [{player: 1, gold: 6}, {player: 0, gold: 7}, {player: 1, gold: 8}]}}}
        expect: {units: [{id: "1"}], resources: [{player: 3, gold: 5}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, resources: [{player: 0, gold: 6}, {player: 0, gold: 6}]}}}
        expect: {units: [{id: "1"}], resources: [{player: 3, gold: 5}]}
      - receive: {packet: {snapshot: {tick: 2, ack: 0, resources: [{player: 0, gold: 6}, {player: 3, gold: 6}]}}}
        expect: {units: [], resources: [{player: 0, gold: 6}, {player: 3, gold: 6}]}

  - name: invalid/bytes
    purpose: A datagram that the codec drops has no effect. In a whole one, an empty target is (0, 0).
    rules: [predictor.snapshot.invalid, predictor.reconcile.replay]
    steps:
      # An empty datagram, and a match_end, which belongs to lockstep.
      - receive: {packet: ""}
        expect: {units: []}
      - receive: {packet: 1202 0802}
        expect: {units: []}
      # A snapshot (`32`) of tick 2 with one unit (`22`): id 1, at (30, 40), with health 30 and an empty
      # target (`3a00`). First it is cut inside y, and then it is followed by field 16 with wire type 4.
      - receive: {packet: 3216 0802 2212 0801 301e 3a00 2a0a 0d 0000f041 15 000020}
        expect: {units: []}
      - receive: {packet: 3216 0802 2212 0801 301e 3a00 2a0a 0d 0000f041 15 00002042 8401}
        expect: {units: []}
      # With wire type 0, field 16 is only unknown.
      - receive: {packet: 3216 0802 2212 0801 301e 3a00 2a0a 0d 0000f041 15 00002042 8001 07}
        expect: {units: [{id: "1", position: {x: 30, y: 40}}]}
      - update: {delta_time: 0.05}
        expect: {predicted: [{id: "1", position: {x: 27, y: 36}}]}
