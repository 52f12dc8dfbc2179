# Training and income. Each player starts with 100 gold and one scout, and gains 1 after the
# commands of each tick. A scout costs 20 and a tank 50.
version: 1
role: authority
cases:
  - name: train/new-units
    purpose: >-
      A new unit stands at its player's start, whole and with no target, while the older ones take
      their step.
    rules: [arena.train.unit, arena.move.step]
    config: {players: 4}
    steps:
      - receive: {player: 3, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 330, y: 40}}}, {train: {kind: 1}}, {train: {kind: 0}}]}}}
      - tick
      - tick:
        expect:
          gold: [102, 102, 102, 52]
          units:
            - {id: "1"}
            - {id: "2"}
            - {id: "3"}
            - {id: "4", position: {x: 306, y: 8}}
            - {id: "5", owner: 3, team: 1, kind: 1, position: {x: 300, y: 0}, health: 100, stopped: true}
      - tick:
        expect:
          gold: [103, 103, 103, 33]
          units:
            - {id: "1"}
            - {id: "2"}
            - {id: "3"}
            - {id: "4", position: {x: 309, y: 12}}
            - {id: "5", position: {x: 300, y: 0}, stopped: true}
            - {id: "6", owner: 3, team: 1, kind: 0, position: {x: 300, y: 0}, health: 30, stopped: true}

  - name: train/tank-exact-gold
    purpose: >-
      49 gold buys no tank, since the tick's income comes too late. 50 buys one, and the refusal used
      no id.
    rules: [arena.train.unit, authority.tick.income]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 1}}, {train: {kind: 0}}]}}}
      - tick:
        expect: {gold: [51]}
      - tick:
        expect: {gold: [32]}
      - tick:
        repeat: 16
      - tick:
        expect: {tick: 19, gold: [49]}
      - receive: {player: 0, packet: {commands: {first: 3, commands: [{train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 3, gold: [50], units: [{id: "1"}, {id: "2"}, {id: "3"}]}
      - receive: {player: 0, packet: {commands: {first: 4, commands: [{train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 4, gold: [1], units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4", kind: 1}]}

  - name: train/scout-exact-gold
    purpose: 19 gold buys no scout, and 20 buys one.
    rules: [arena.train.unit, authority.tick.income]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 1}}, {train: {kind: 1}}]}}}
      - tick:
        expect: {gold: [51]}
      - tick:
        expect: {gold: [2]}
      - tick:
        repeat: 16
      - tick:
        expect: {tick: 19, gold: [19]}
      - receive: {player: 0, packet: {commands: {first: 3, commands: [{train: {kind: 0}}]}}}
      - tick:
        expect: {ack: 3, gold: [20], units: [{id: "1"}, {id: "2"}, {id: "3"}]}
      - receive: {player: 0, packet: {commands: {first: 4, commands: [{train: {kind: 0}}]}}}
      - tick:
        expect: {ack: 4, gold: [1], units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4", kind: 0}]}

  - name: train/unknown-kind
    purpose: Kind 1 is the last. An unknown kind costs nothing and makes nothing, but the step is taken.
    rules: [arena.train.unit]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 30, y: 40}}}, {train: {kind: 2}}, {train: {kind: 256}},
          {train: {kind: 4294967295}}, {train: {kind: 1}}]}}}
      - tick
      - tick:
        expect: {ack: 2, gold: [102], units: [{id: "1", position: {x: 6, y: 8}}]}
      - tick:
        expect: {ack: 3, gold: [103], units: [{id: "1", position: {x: 9, y: 12}}]}
      - tick:
        expect: {ack: 4, gold: [104], units: [{id: "1", position: {x: 12, y: 16}}]}
      - tick:
        expect: {ack: 5, gold: [55], units: [{id: "1", position: {x: 15, y: 20}}, {id: "2", kind: 1}]}

  - name: train/four-units
    purpose: >-
      A player may have four living units. A death makes room, and the dead unit's id is not used
      again.
    rules: [arena.train.unit, arena.attack.death]
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 0}}, {train: {kind: 0}}, {train: {kind: 0}}, {train: {kind: 0}}]}}}
      - tick:
        repeat: 2
      - tick:
        expect: {gold: [43, 103], units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4"}, {id: "5"}]}
      - tick:
        expect: {ack: 4, gold: [44, 104], units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4"}, {id: "5"}]}
      # Player 1 kills the newest unit with three saved credits.
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "5"}}, {attack: {entity_id: "5"}}, {attack: {entity_id: "5"}}]}}}
      - tick:
        expect: {gold: [45, 115], units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4"}]}
      - receive: {player: 0, packet: {commands: {first: 5, commands: [{train: {kind: 0}}]}}}
      - tick:
        expect: {gold: [26, 116], units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4"}, {id: "6", owner: 0}]}
      # The limit is each player's own.
      - receive: {player: 1, packet: {commands: {first: 4, commands: [{train: {kind: 0}}]}}}
      - tick:
        expect:
          gold: [27, 97]
          units: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4"}, {id: "6"}, {id: "7", owner: 1}]

  - name: gold/income-cap
    purpose: Income stops at 1,000, and nothing is saved above it.
    rules: [authority.tick.income, arena.train.unit]
    steps:
      - tick:
        repeat: 898
      - tick:
        expect: {tick: 899, gold: [999, 999]}
      - tick:
        repeat: 3
        expect: {gold: [1000, 1000]}
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{train: {kind: 0}}]}}}
      - tick:
        expect: {tick: 903, gold: [1000, 981]}

  - name: gold/bounty-cap
    purpose: The gold for a kill stops at 1,000 at once, as a purchase in the same tick shows.
    rules: [arena.attack.death, authority.tick.income]
    config: {players: 4}
    steps:
      - tick:
        repeat: 888
      - tick:
        expect: {gold: [989, 989, 989, 989]}
      # 989 + 10 - 20 + 1.
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}},
          {train: {kind: 0}}]}}}
      - tick:
        expect: {gold: [980, 990, 990, 990]}
      # 990 + 10 is exactly the limit. Then - 20 + 1.
      - receive: {player: 2, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "4"}}, {attack: {entity_id: "4"}}, {attack: {entity_id: "4"}},
          {train: {kind: 0}}]}}}
      - tick:
        expect: {gold: [981, 991, 981, 991]}
      # Player 1 buys a tank, and earns its price back.
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{train: {kind: 1}}]}}}
      - tick:
        expect: {gold: [982, 942, 982, 992]}
      - tick:
        repeat: 48
      - tick:
        expect: {gold: [1000, 991, 1000, 1000]}
      # 991 + 10 is one too many, so it is 1,000. Then - 20 + 1.
      - receive: {player: 1, packet: {commands: {first: 2, commands: [
          {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}}, {train: {kind: 0}}]}}}
      - tick:
        expect:
          gold: [1000, 981, 1000, 1000]
          units: [{id: "3"}, {id: "5"}, {id: "6"}, {id: "7"}, {id: "8"}]
