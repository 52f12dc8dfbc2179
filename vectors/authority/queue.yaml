# Which commands enter the queue, and how fast they leave it. Player p starts with 100 gold and
# scout p + 1, at (100p, 0).
version: 1
role: authority
cases:
  - name: queue/duplicate
    purpose: A repeated packet buys one tank, whether the copy comes before the command is applied or after.
    rules: [authority.queue.order]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{train: {kind: 1}}]}}}
        repeat: 2
      - tick:
        expect: {ack: 1, queued: 0, gold: [51], units: [{id: "1"}, {id: "2"}]}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 1, queued: 0, gold: [52], units: [{id: "1"}, {id: "2"}]}

  - name: queue/overlap
    purpose: Only the new end of a packet is taken. A second version of a known command changes nothing.
    rules: [authority.queue.order]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 30, y: 40}}}, {}, {}]}}}
      - tick:
        expect: {ack: 1, queued: 2}
      # Command 1 is applied, 2 and 3 are queued, and only 4 and 5 are new.
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 0}}, {train: {kind: 0}}, {train: {kind: 0}}, {attack: {entity_id: "9"}},
          {train: {kind: 1}}]}}}
      # A late, shorter packet does not shorten the queue.
      - receive: {player: 0, packet: {commands: {first: 2, commands: [{train: {kind: 0}}]}}}
      - tick:
        expect: {ack: 2, queued: 3, units: [{id: "1", position: {x: 6, y: 8}}]}
      - tick:
        expect: {ack: 3, queued: 2, units: [{id: "1", position: {x: 9, y: 12}}]}
      - tick:
        expect: {ack: 4, queued: 1, units: [{id: "1", position: {x: 9, y: 12}, stopped: true}]}
      - tick:
        expect: {ack: 5, queued: 0, gold: [55], units: [{id: "1"}, {id: "2", kind: 1}]}

  - name: queue/hole
    purpose: A packet that starts one past the next number gives nothing, and is not kept for later.
    rules: [authority.queue.order]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 2, commands: [{train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 0, queued: 0, units: [{id: "1"}]}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{move: {target: {x: 30, y: 40}}}]}}}
      - tick:
        expect: {ack: 1, queued: 0, units: [{id: "1", position: {x: 3, y: 4}}]}
      # With 1 applied and 2 queued, the next number is 3.
      - receive: {player: 0, packet: {commands: {first: 2, commands: [{}]}}}
      - receive: {player: 0, packet: {commands: {first: 4, commands: [
          {train: {kind: 1}}, {train: {kind: 1}}]}}}
      - receive: {player: 0, packet: {commands: {first: 3, commands: [{}]}}}
      - tick:
        repeat: 2
        expect: {ack: 3, queued: 0, units: [{id: "1", position: {x: 9, y: 12}}]}

  - name: queue/applies-in-order
    purpose: >-
      Commands that arrive reordered are applied oldest first. In reverse, these would end at (3, 4),
      still moving.
    rules: [authority.queue.order, authority.credit.earn]
    config: {players: 1}
    steps:
      - tick:
        repeat: 3
      - receive: {player: 0, packet: {commands: {first: 3, commands: [{}, {attack: {entity_id: "9"}}]}}}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{move: {target: {x: 30, y: 40}}}, {}]}}}
      - receive: {player: 0, packet: {commands: {first: 3, commands: [{}, {attack: {entity_id: "9"}}]}}}
      - tick:
        expect: {ack: 4, queued: 0, units: [{id: "1", position: {x: 9, y: 12}, stopped: true}]}

  - name: queue/far-future
    purpose: Numbers far ahead are a hole. They neither wrap round to 1 nor stop the commands that follow.
    rules: [authority.queue.order]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 4294967295, commands: [
          {train: {kind: 1}}, {train: {kind: 1}}, {train: {kind: 1}}, {train: {kind: 1}}]}}}
      - receive: {player: 0, packet: {commands: {first: 2147483649, commands: [{train: {kind: 1}}]}}}
      - receive: {player: 0, packet: {commands: {first: 65537, commands: [{train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 0, queued: 0, gold: [101], units: [{id: "1"}]}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{train: {kind: 0}}]}}}
      - tick:
        expect: {ack: 1, queued: 0, gold: [82], units: [{id: "1"}, {id: "2", kind: 0}]}

  - name: queue/first-zero
    purpose: A packet that starts at 0 is dropped whole, though its second command would be number 1.
    rules: [authority.packet.drop]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 0, commands: [{}, {train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 0, queued: 0, units: [{id: "1"}]}
      # An empty list is harmless.
      - receive: {player: 0, packet: {commands: {first: 1, commands: []}}}
      - tick:
        expect: {ack: 0, queued: 0}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [{train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 1, queued: 0, units: [{id: "1"}, {id: "2"}]}

  - name: queue/packet-of-64
    purpose: A packet may hold 64 commands. One of 65 is dropped whole, even if only one of them is new.
    rules: [authority.packet.drop, authority.queue.order]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: &idle65 [
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}]}}}
      - tick:
        expect: {ack: 0, queued: 0}
      - receive: {player: 0, packet: {commands: {first: 1, commands: &idle64 [
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}]}}}
      - tick:
        expect: {ack: 2, queued: 62}
      - receive: {player: 0, packet: {commands: {first: 1, commands: *idle65}}}
      - tick:
        expect: {ack: 3, queued: 61}
      - receive: {player: 0, packet: {commands: {first: 2, commands: *idle64}}}
      - tick:
        expect: {ack: 4, queued: 61}

  - name: queue/holds-128
    purpose: >-
      The 128th command fits and the 129th is skipped. It is taken when it is sent again, once there
      is room.
    rules: [authority.queue.bound, authority.queue.order]
    config: {players: 1}
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: *idle64}}}
      - receive: {player: 0, packet: {commands: {first: 64, commands: *idle64}}}
      - receive: {player: 0, packet: {commands: {first: 128, commands: [
          {train: {kind: 0}}, {train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 1, queued: 127}
      # The bound is on the length, not on the number: there is room for 129, but not for 130.
      - receive: {player: 0, packet: {commands: {first: 129, commands: [
          {train: {kind: 0}}, {train: {kind: 1}}]}}}
      - tick:
        expect: {ack: 2, queued: 127}
      - tick:
        repeat: 125
      - tick:
        expect: {ack: 128, queued: 1, units: [{id: "1"}, {id: "2", kind: 0}]}
      - tick:
        repeat: 2
        expect: {ack: 129, queued: 0, units: [{id: "1"}, {id: "2", kind: 0}, {id: "3", kind: 0}]}

  - name: credit/fast-sender
    purpose: A player that sends three commands a tick moves no faster than one that sends one.
    rules: [authority.credit.limit, authority.credit.earn]
    steps:
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 30, y: 40}}}, {}, {}]}}}
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{move: {target: {x: 130, y: 40}}}]}}}
      - tick:
        expect:
          ack: 1
          queued: 2
          units: [{id: "1", position: {x: 3, y: 4}}, {id: "2", position: {x: 103, y: 4}}]
      - receive: {player: 0, packet: {commands: {first: 4, commands: [{}, {}, {}]}}}
      - receive: {player: 1, packet: {commands: {first: 2, commands: [{}]}}}
      - tick:
        expect:
          ack: 2
          queued: 4
          units: [{id: "1", position: {x: 6, y: 8}}, {id: "2", position: {x: 106, y: 8}}]

  - name: credit/four-a-tick
    purpose: After a blackout each player catches up by four commands a tick, until its own credit is gone.
    rules: [authority.credit.limit, authority.credit.earn]
    steps:
      - tick:
        repeat: 7
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 60, y: 80}}}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}]}}}
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {move: {target: {x: 160, y: 80}}}, {}, {}, {}, {}]}}}
      # Player 0 has 8 credits, then 5, then 2, then 1.
      - tick:
        expect:
          ack: 4
          queued: 8
          units: [{id: "1", position: {x: 12, y: 16}}, {id: "2", position: {x: 112, y: 16}}]
      - tick:
        expect:
          ack: 8
          queued: 4
          units: [{id: "1", position: {x: 24, y: 32}}, {id: "2", position: {x: 115, y: 20}}]
      - tick:
        expect:
          ack: 10
          queued: 2
          units: [{id: "1", position: {x: 30, y: 40}}, {id: "2", position: {x: 115, y: 20}}]
      - tick:
        expect:
          ack: 11
          queued: 1
          gold: [111, 111]
          units: [{id: "1", position: {x: 33, y: 44}}, {id: "2", position: {x: 115, y: 20}}]

  - name: credit/unspent-is-kept
    purpose: Each command costs one credit, even if it is idle or refused, and what is left is kept.
    rules: [authority.credit.earn, authority.credit.limit]
    config: {players: 1}
    steps:
      - tick:
        repeat: 3
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {train: {kind: 7}}, {move: {target: {x: NaN, y: 0}}}]}}}
      - tick:
        expect: {ack: 2, queued: 0}
      # Two credits were left, and this tick gives a third.
      - receive: {player: 0, packet: {commands: {first: 3, commands: [{}, {}, {}, {}, {}]}}}
      - tick:
        expect: {ack: 5, queued: 2}
      - tick:
        expect: {ack: 6, queued: 1}

  - name: credit/whole-turns
    purpose: >-
      A player's whole turn comes before the next player's. Taking commands in alternation would hurt
      scout 1.
    rules: [authority.credit.earn, arena.attack.death]
    steps:
      - tick:
        repeat: 2
      - receive: {player: 1, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}}]}}}
      - receive: {player: 0, packet: {commands: {first: 1, commands: [
          {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}}, {attack: {entity_id: "2"}}]}}}
      - tick:
        expect: {player: 1, ack: 3, gold: [113, 103], units: [{id: "1", health: 30}]}

  - name: credit/holds-128
    purpose: >-
      Credit stops at 128. A player that has lost none catches up until its ack equals the tick, and
      one that has lost a credit stays one behind.
    rules: [authority.credit.earn, authority.credit.limit]
    config: {players: 3}
    steps:
      - tick:
        repeat: 126
      # Player 0 starts to spend on the tick that brings its 127th credit, and player 1 on its 128th.
      - receive: {player: 0, packet: {commands: {first: 1, commands: *idle64}}}
      - receive: {player: 0, packet: {commands: {first: 65, commands: *idle64}}}
      - tick:
        expect: {player: 0, tick: 127, ack: 4, queued: 124}
      - receive: {player: 1, packet: {commands: {first: 1, commands: *idle64}}}
      - receive: {player: 1, packet: {commands: {first: 65, commands: *idle64}}}
      - tick:
        expect: {player: 1, tick: 128, ack: 4, queued: 124}
      # Player 2 already has 128, and loses the next.
      - receive: {player: 2, packet: {commands: {first: 1, commands: *idle64}}}
      - receive: {player: 2, packet: {commands: {first: 65, commands: *idle64}}}
      - tick:
        repeat: 15
      - tick:
        expect: {player: 2, tick: 144, ack: 64, queued: 64}
      - receive: {player: 0, packet: {commands: {first: 129, commands: *idle64}}}
      - receive: {player: 1, packet: {commands: {first: 129, commands: *idle64}}}
      - receive: {player: 2, packet: {commands: {first: 129, commands: *idle64}}}
      - tick:
        repeat: 23
      - tick:
        expect: {player: 0, tick: 168, ack: 168, queued: 24}
      - tick:
        expect: {player: 0, tick: 169, ack: 169, queued: 23}
      - tick:
        expect: {player: 1, tick: 170, ack: 170, queued: 22}
      - tick:
        expect: {player: 2, tick: 171, ack: 170, queued: 22}
      - tick:
        expect: {player: 2, tick: 172, ack: 171, queued: 21}
