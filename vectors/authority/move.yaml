# Targets and steps. Player p starts with scout p + 1, at (100p, 0). A scout's step is 5 long and a
# tank's 2. Most headings are the long side of a 3-4-5 triangle.
version: 1
role: authority
cases:
  - name: move/every-direction
    purpose: >-
      A unit steps straight toward its target from wherever it stands, and a new Move turns it at
      once.
    rules: [arena.move.step, arena.move.target]
    steps:
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 130, y: 40}}}, {}, {move: {target: {x: 66, y: 38}}},
          {move: {target: {x: 72, y: -29}}}, {move: {target: {x: 139, y: -23}}}]}}}
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 0, y: 0}}
            - {id: "2", position: {x: 103, y: 4}, target: {x: 130, y: 40}}
      - tick:
        expect: {units: [{id: "1"}, {id: "2", position: {x: 106, y: 8}, target: {x: 130, y: 40}}]}
      # The targets lie at (-40, 30), (-30, -40) and (40, -30) from the unit.
      - tick:
        expect: {units: [{id: "1"}, {id: "2", position: {x: 102, y: 11}, target: {x: 66, y: 38}}]}
      - tick:
        expect: {units: [{id: "1"}, {id: "2", position: {x: 99, y: 7}, target: {x: 72, y: -29}}]}
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 0, y: 0}}
            - {id: "2", position: {x: 103, y: 4}, target: {x: 139, y: -23}}

  - name: move/lands
    purpose: >-
      A scout lands on a target up to 5 away, stops short of one a little farther, and never
      overshoots.
    rules: [arena.move.step]
    steps:
      # Exactly 5 away.
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{move: {target: {x: 103, y: 4}}}]}}}
      - tick:
        expect: {units: [{id: "1"}, {id: "2", position: {x: 103, y: 4}, target: {x: 103, y: 4}}]}
      # 4.9 away.
      - receive: {player: 1, packet: {commands: {first: 2, commands: [
          {move: {target: {x: 105.94, y: 7.92}}}]}}}
      - tick:
        expect: {units: [{id: "1"}, {id: "2", position: {x: 105.94, y: 7.92}}]}
      # 5.1 away, though less than 5 on each axis.
      - receive: {player: 1, packet: {commands: {first: 3, commands: [
          {move: {target: {x: 109, y: 12}}}, {}, {}]}}}
      - tick:
        expect: {units: [{id: "1"}, {id: "2", position: {x: 108.94, y: 11.92}}]}
      - tick:
        repeat: 2
        expect: {units: [{id: "1"}, {id: "2", position: {x: 109, y: 12}, target: {x: 109, y: 12}}]}
      # No distance at all, so there is no direction to divide by.
      - receive: {player: 1, packet: {commands: {first: 6, commands: [{move: {target: {x: 109, y: 12}}}]}}}
      - tick:
        expect:
          player: 1
          ack: 6
          units: [{id: "1"}, {id: "2", position: {x: 109, y: 12}, target: {x: 109, y: 12}}]

  - name: move/tank
    purpose: Move orders every unit of the player, and each goes at its own speed from its own position.
    rules: [arena.move.step, arena.move.target]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 1}}, {move: {target: {x: 3, y: 4}}}, {}, {},
          {move: {target: {x: 4.26, y: 5.68}}}, {}]}}}
      - tick
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 3, y: 4}, target: {x: 3, y: 4}}
            - {id: "2", position: {x: 1.2, y: 1.6}, target: {x: 3, y: 4}}
      - tick:
        expect: {units: [{id: "1", position: {x: 3, y: 4}}, {id: "2", position: {x: 2.4, y: 3.2}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 3, y: 4}}, {id: "2", position: {x: 3, y: 4}}]}
      # 2.1 away: just too far for a tank.
      - tick:
        expect: {units: [{id: "1", position: {x: 4.26, y: 5.68}}, {id: "2", position: {x: 4.2, y: 5.6}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 4.26, y: 5.68}}, {id: "2", position: {x: 4.26, y: 5.68}}]}

  - name: move/target-limits
    purpose: >-
      A target may lie on any edge of the arena. One just outside is ignored, and the step is still
      taken.
    rules: [arena.move.target]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 1024, y: 0}}}, {move: {target: {x: -1024.0001, y: 0}}},
          {move: {target: {x: -1024, y: 0}}}, {move: {target: {x: 1024.0001, y: 0}}}]}}}
      - tick:
        expect: {units: [{id: "1", position: {x: 5, y: 0}, target: {x: 1024, y: 0}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 10, y: 0}, target: {x: 1024, y: 0}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 5, y: 0}, target: {x: -1024, y: 0}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 0, y: 0}, target: {x: -1024, y: 0}}]}
      - receive: {player: 0, packet: {commands: {first: 5, commands: [
          {move: {target: {x: 0, y: 1024}}}, {move: {target: {x: 0, y: -1024.0001}}},
          {move: {target: {x: 0, y: -1024}}}, {move: {target: {x: 0, y: 1024.0001}}}]}}}
      - tick:
        expect: {units: [{id: "1", position: {x: 0, y: 5}, target: {x: 0, y: 1024}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 0, y: 10}, target: {x: 0, y: 1024}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 0, y: 5}, target: {x: 0, y: -1024}}]}
      - tick:
        expect: {units: [{id: "1", position: {x: 0, y: 0}, target: {x: 0, y: -1024}}]}
      # The limit is on each axis, so a corner is valid. The step is 5 / sqrt(2) on each.
      - receive: {player: 0, packet: {commands: {first: 9, commands: [
          {move: {target: {x: -1024, y: 1024}}}]}}}
      - tick:
        expect: {ack: 9, units: [{id: "1", position: {x: -3.5355, y: 3.5355}, target: {x: -1024, y: 1024}}]}

  - name: move/target-not-finite
    purpose: A Move to NaN, infinity or a huge coordinate is acknowledged, and acts as an idle command.
    rules: [arena.move.target, authority.snapshot.ack]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {move: {target: {x: NaN, y: NaN}}}, {move: {target: {x: 60, y: 80}}},
          {move: {target: {x: NaN, y: 1}}}, {move: {target: {x: 1, y: NaN}}},
          {move: {target: {x: Infinity, y: 1}}}, {move: {target: {x: 1, y: -Infinity}}},
          {move: {target: {x: 3.0e+38, y: -3.0e+38}}}]}}}
      - tick:
        expect: {ack: 1, queued: 6, units: [{id: "1", position: {x: 0, y: 0}, stopped: true}]}
      - tick:
        expect: {ack: 2, units: [{id: "1", position: {x: 3, y: 4}, target: {x: 60, y: 80}}]}
      - tick:
        expect: {ack: 3, units: [{id: "1", position: {x: 6, y: 8}, target: {x: 60, y: 80}}]}
      - tick:
        expect: {ack: 4, units: [{id: "1", position: {x: 9, y: 12}, target: {x: 60, y: 80}}]}
      - tick:
        expect: {ack: 5, units: [{id: "1", position: {x: 12, y: 16}, target: {x: 60, y: 80}}]}
      - tick:
        expect: {ack: 6, units: [{id: "1", position: {x: 15, y: 20}, target: {x: 60, y: 80}}]}
      - tick:
        expect: {ack: 7, units: [{id: "1", position: {x: 18, y: 24}, target: {x: 60, y: 80}}]}

  - name: move/only-by-owner
    purpose: A unit moves only with its owner's commands, not with the clock, an enemy's or an ally's.
    rules: [authority.command.owner, arena.move.step]
    config: {players: 3}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{move: {target: {x: 30, y: 40}}}]}}}
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 3, y: 4}, target: {x: 30, y: 40}}
            - {id: "2", position: {x: 100, y: 0}, stopped: true}
            - {id: "3", position: {x: 200, y: 0}, stopped: true}
      - tick:
        repeat: 2
        expect: {units: [{id: "1", position: {x: 3, y: 4}, target: {x: 30, y: 40}}, {id: "2"}, {id: "3"}]}
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{move: {target: {x: 60, y: 30}}}]}}}
      - receive: {player: 2, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 240, y: -30}}}, {}]}}}
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 3, y: 4}, target: {x: 30, y: 40}}
            - {id: "2", position: {x: 96, y: 3}, target: {x: 60, y: 30}}
            - {id: "3", position: {x: 208, y: -6}, target: {x: 240, y: -30}}
      # An Attack stops only the attacker's own units.
      - receive: {player: 2, packet: {commands: {first: 3, commands: [{attack: {entity_id: "99"}}]}}}
      - receive: {player: 0, packet: {commands: {first: 2, commands: [{}]}}}
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 6, y: 8}, target: {x: 30, y: 40}}
            - {id: "2", position: {x: 96, y: 3}, target: {x: 60, y: 30}}
            - {id: "3", position: {x: 208, y: -6}, stopped: true}
