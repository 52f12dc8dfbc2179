# What the authority tells each player. Player p starts with 100 gold and scout p + 1, at (100p, 0).
version: 1
role: authority
cases:
  - name: snapshot/timeline
    purpose: A click at 0 ms is applied at 50 ms, in a snapshot that confirms it to the client at 100 ms.
    rules:
      - authority.snapshot.ack
      - authority.snapshot.state
      - authority.snapshot.everyone
      - arena.move.target
      - arena.move.step
    steps:
      # 0 ms: the player clicks. The target is 50 away, so a scout's step is a tenth of the way.
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{move: {target: {x: 30, y: 40}}}]}}}
      # 50 ms: command 1 is applied.
      - tick:
        expect:
          tick: 1
          ack: 1
          queued: 0
          gold: [101, 101]
          units:
            - {id: "1", owner: 0, team: 0, kind: 0, position: {x: 3, y: 4}, health: 30, target: {x: 30, y: 40}}
            - {id: "2", owner: 1, team: 1, kind: 0, position: {x: 100, y: 0}, health: 30, stopped: true}
      # 100 ms: the client has not yet seen that snapshot, so it repeats command 1 beside command 2.
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{move: {target: {x: 30, y: 40}}}, {}]}}}
      - tick:
        expect:
          tick: 2
          ack: 2
          queued: 0
          gold: [102, 102]
          units: [{id: "1", position: {x: 6, y: 8}}, {id: "2", position: {x: 100, y: 0}}]

  - name: snapshot/four-players
    purpose: Every player gets the whole arena on every tick, though nobody has sent anything.
    rules: [authority.snapshot.everyone, authority.snapshot.state, authority.tick.income]
    config: {players: 4}
    steps:
      - tick:
        expect:
          player: 3
          tick: 1
          ack: 0
          queued: 0
          gold: [101, 101, 101, 101]
          units: &start
            - {id: "1", owner: 0, team: 0, kind: 0, position: {x: 0, y: 0}, health: 30, stopped: true}
            - {id: "2", owner: 1, team: 1, kind: 0, position: {x: 100, y: 0}, health: 30, stopped: true}
            - {id: "3", owner: 2, team: 0, kind: 0, position: {x: 200, y: 0}, health: 30, stopped: true}
            - {id: "4", owner: 3, team: 1, kind: 0, position: {x: 300, y: 0}, health: 30, stopped: true}
      - tick:
        expect: {player: 2, tick: 2, gold: [102, 102, 102, 102], units: *start}
      - tick:
        expect: {player: 1, tick: 3, gold: [103, 103, 103, 103], units: *start}
      - tick:
        expect: {player: 0, tick: 4, gold: [104, 104, 104, 104], units: *start}

  - name: snapshot/ack-is-applied
    purpose: The ack counts commands applied, not received, and always matches the state beside it.
    rules: [authority.snapshot.ack, authority.credit.limit]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 30, y: 40}}}, {}, {}]}}}
      - tick:
        expect: {tick: 1, ack: 1, queued: 2, gold: [101], units: [{id: "1", position: {x: 3, y: 4}}]}
      - tick:
        expect: {tick: 2, ack: 2, queued: 1, units: [{id: "1", position: {x: 6, y: 8}}]}
      - tick:
        expect: {tick: 3, ack: 3, queued: 0, units: [{id: "1", position: {x: 9, y: 12}}]}
      - tick:
        expect: {tick: 4, ack: 3, queued: 0, units: [{id: "1", position: {x: 9, y: 12}}]}

  - name: snapshot/ack-per-player
    purpose: Each player has its own numbers, and is told its own ack and queue length.
    rules: [authority.snapshot.ack, authority.queue.order]
    config: {players: 3}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{}]}}}
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{}, {}, {}, {}, {}, {}, {}]}}}
      - tick:
        expect: {player: 1, ack: 1, queued: 6}
      - tick:
        expect: {player: 0, ack: 1, queued: 0}
      - tick:
        expect: {player: 2, ack: 0, queued: 0}
      - tick:
        expect: {player: 1, ack: 4, queued: 3}

  - name: snapshot/largest
    purpose: Sixteen units with targets fit one snapshot. Within a tick, ids go to the lowest player first.
    rules: [authority.snapshot.state, authority.snapshot.everyone, arena.train.unit]
    config: {players: 4}
    steps:
      - receive: {player: 3, packet: {commands: {first: 1, commands: [
          {train: {kind: 0}}, {train: {kind: 0}}, {train: {kind: 0}},
          {move: {target: {x: 900, y: -800}}}]}}}
      - receive: {player: 2, packet: {commands: {first: 1, commands: [
          {train: {kind: 0}}, {train: {kind: 0}}, {train: {kind: 0}},
          {move: {target: {x: 800, y: -800}}}]}}}
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {train: {kind: 0}}, {train: {kind: 0}}, {train: {kind: 0}},
          {move: {target: {x: 700, y: -800}}}]}}}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 0}}, {train: {kind: 0}}, {train: {kind: 0}},
          {move: {target: {x: 600, y: -800}}}]}}}
      - tick:
        repeat: 3
      - tick:
        expect:
          ack: 4
          gold: [44, 44, 44, 44]
          units:
            - {id: "1", owner: 0, team: 0, position: {x: 3, y: -4}, target: {x: 600, y: -800}}
            - {id: "2", owner: 1, team: 1, position: {x: 103, y: -4}, target: {x: 700, y: -800}}
            - {id: "3", owner: 2, team: 0, position: {x: 203, y: -4}, target: {x: 800, y: -800}}
            - {id: "4", owner: 3, team: 1, position: {x: 303, y: -4}, target: {x: 900, y: -800}}
            - {id: "5", owner: 0, team: 0, position: {x: 3, y: -4}}
            - {id: "6", owner: 1, team: 1, position: {x: 103, y: -4}}
            - {id: "7", owner: 2, team: 0, position: {x: 203, y: -4}}
            - {id: "8", owner: 3, team: 1, position: {x: 303, y: -4}}
            - {id: "9", owner: 0}
            - {id: "10", owner: 1}
            - {id: "11", owner: 2}
            - {id: "12", owner: 3}
            - {id: "13", owner: 0, position: {x: 3, y: -4}, target: {x: 600, y: -800}}
            - {id: "14", owner: 1, position: {x: 103, y: -4}, target: {x: 700, y: -800}}
            - {id: "15", owner: 2, position: {x: 203, y: -4}, target: {x: 800, y: -800}}
            - {id: "16", owner: 3, position: {x: 303, y: -4}, target: {x: 900, y: -800}}

  - name: snapshot/target-at-origin
    purpose: A Move with no target means (0, 0), and the snapshot tells that target from having none.
    rules: [authority.snapshot.state, arena.move.target]
    steps:
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{move: {}}, {}]}}}
      - tick:
        expect: {units: [{id: "1", stopped: true}, {id: "2", position: {x: 95, y: 0}, target: {x: 0, y: 0}}]}
      - tick:
        expect: {units: [{id: "1", stopped: true}, {id: "2", position: {x: 90, y: 0}, target: {x: 0, y: 0}}]}
