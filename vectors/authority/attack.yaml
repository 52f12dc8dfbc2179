# Damage and death. Player p starts with 100 gold and scout p + 1, and is on team p mod 2. A scout
# has 30 health and deals 10. A tank has 100 and deals 25.
version: 1
role: authority
cases:
  - name: attack/kills
    purpose: >-
      The third hit takes a scout to exactly no health. It pays 10 gold once, and a fourth hit finds
      nothing.
    rules: [arena.attack.damage, arena.attack.death]
    steps:
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}},
          {attack: {entity_id: "1"}}]}}}
      - tick:
        expect: {gold: [101, 101], units: [{id: "1", health: 20}, {id: "2", health: 30}]}
      - tick:
        expect: {gold: [102, 102], units: [{id: "1", health: 10}, {id: "2", health: 30}]}
      - tick:
        expect: {gold: [103, 113], units: [{id: "2", health: 30}]}
      - tick:
        expect: {player: 1, ack: 4, gold: [104, 114], units: [{id: "2", health: 30}]}

  - name: attack/sums-damage
    purpose: Two scouts and a tank deal 45 together, and more damage than is left still kills.
    rules: [arena.attack.damage, arena.attack.death]
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 1}}, {train: {kind: 0}}, {attack: {entity_id: "4"}},
          {attack: {entity_id: "4"}}, {attack: {entity_id: "4"}}]}}}
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{train: {kind: 1}}]}}}
      - tick:
        repeat: 2
      - tick:
        expect:
          units:
            - {id: "1"}
            - {id: "2", health: 30}
            - {id: "3", owner: 0, health: 100}
            - {id: "4", owner: 1, health: 55}
            - {id: "5"}
      - tick:
        expect: {gold: [34, 54], units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4", health: 10}, {id: "5"}]}
      - tick:
        expect: {gold: [45, 55], units: [{id: "1"}, {id: "2", health: 30}, {id: "3", health: 100}, {id: "5"}]}

  - name: attack/dead-deal-nothing
    purpose: >-
      Players act lowest first, and a unit killed earlier in the tick adds nothing to its owner's
      attack.
    rules: [arena.attack.death, arena.attack.damage]
    steps:
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {train: {kind: 1}}, {}, {attack: {entity_id: "1"}}]}}}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}}]}}}
      - tick:
        repeat: 2
      # Scout 2 dies first, so the tank hits alone: 25, where both would have killed.
      - tick:
        expect: {gold: [113, 53], units: [{id: "1", health: 5}, {id: "3", health: 100}]}
      # A wounded unit deals its full damage.
      - receive: {player: 0, packet: {commands: {first: 4, commands: [{attack: {entity_id: "3"}}]}}}
      - tick:
        expect: {units: [{id: "1", health: 5}, {id: "3", health: 90}]}

  - name: attack/no-units-left
    purpose: A player with no units deals no damage, but is still acknowledged, earns and can train.
    rules: [arena.attack.death, arena.attack.damage, arena.train.unit]
    steps:
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}},
          {move: {target: {x: 50, y: 50}}}, {train: {kind: 0}}]}}}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}}]}}}
      - tick:
        repeat: 2
      - tick:
        expect: {player: 1, ack: 3, gold: [113, 103], units: [{id: "1", health: 10}]}
      - tick:
        expect:
          player: 1
          ack: 4
          gold: [114, 104]
          units: [{id: "1", position: {x: 0, y: 0}, stopped: true}]
      # Id 2 is not used again, and the earlier Move does not reach the new unit.
      - tick:
        expect:
          player: 1
          ack: 5
          gold: [115, 85]
          units: [{id: "1"}, {id: "3", owner: 1, position: {x: 100, y: 0}, health: 30, stopped: true}]

  - name: attack/teams
    purpose: Only the other team takes damage, and an ally's units add nothing to it.
    rules: [arena.attack.damage]
    config: {players: 4}
    steps:
      # Player 2 names itself, its ally, and then each enemy.
      - receive: {player: 2, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "3"}}, {attack: {entity_id: "1"}}, {attack: {entity_id: "2"}},
          {attack: {entity_id: "4"}}]}}}
      - tick:
        repeat: 2
        expect:
          units: [{id: "1", health: 30}, {id: "2", health: 30}, {id: "3", health: 30}, {id: "4", health: 30}]
      - tick:
        expect:
          units: [{id: "1", health: 30}, {id: "2", health: 20}, {id: "3", health: 30}, {id: "4", health: 30}]
      - tick:
        expect:
          units: [{id: "1", health: 30}, {id: "2", health: 20}, {id: "3", health: 30}, {id: "4", health: 20}]
      - receive: {player: 3, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "2"}}, {attack: {entity_id: "1"}}]}}}
      - tick:
        expect:
          units: [{id: "1", health: 20}, {id: "2", health: 20}, {id: "3", health: 30}, {id: "4", health: 20}]

  - name: attack/clears-targets
    purpose: >-
      An Attack stops all the player's units before the step, whatever it names. The victim keeps its
      target.
    rules: [arena.attack.damage, authority.command.owner]
    steps:
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {train: {kind: 1}}, {move: {target: {x: 130, y: 40}}}]}}}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 1}}, {move: {target: {x: 30, y: 40}}}, {attack: {entity_id: "4"}},
          {move: {target: {x: 30, y: 40}}}, {attack: {entity_id: "99"}},
          {move: {target: {x: 30, y: 40}}}, {attack: {entity_id: "1"}}, {}]}}}
      - tick:
        repeat: 2
      # An enemy.
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 3, y: 4}, stopped: true}
            - {id: "2", position: {x: 103, y: 4}, target: {x: 130, y: 40}}
            - {id: "3", position: {x: 1.2, y: 1.6}, stopped: true}
            - {id: "4", position: {x: 101.2, y: 1.6}, health: 65, target: {x: 130, y: 40}}
      - tick
      # An unknown id.
      - tick:
        expect:
          units:
            - {id: "1", position: {x: 6, y: 8}, stopped: true}
            - {id: "2"}
            - {id: "3", position: {x: 2.4, y: 3.2}, stopped: true}
            - {id: "4", health: 65}
      - tick
      # One of its own, and then an idle command.
      - tick:
        repeat: 2
        expect:
          units:
            - {id: "1", position: {x: 9, y: 12}, health: 30, stopped: true}
            - {id: "2"}
            - {id: "3", position: {x: 3.6, y: 4.8}, stopped: true}
            - {id: "4", health: 65}

  - name: attack/unknown-ids
    purpose: An id is all 64 bits. None of these names unit 2, though some end in the same 32 or 53 bits.
    rules: [arena.attack.damage]
    steps:
      # 0, the next id to be given, 2^32 + 2, 2^53 + 2, 2^63 + 2 and 2^64 - 1.
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "0"}}, {attack: {entity_id: "3"}}, {attack: {entity_id: "4294967298"}},
          {attack: {entity_id: "9007199254740994"}}, {attack: {entity_id: "9223372036854775810"}},
          {attack: {entity_id: "18446744073709551615"}}, {attack: {entity_id: "2"}}]}}}
      - tick:
        repeat: 6
        expect: {units: [{id: "1", health: 30}, {id: "2", health: 30}]}
      - tick:
        expect: {ack: 7, gold: [107, 107], units: [{id: "1", health: 30}, {id: "2", health: 20}]}
