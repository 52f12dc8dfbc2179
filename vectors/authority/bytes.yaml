# Datagrams whose bytes are the point. `2a` opens a Commands, `0801` is first = 1, and `12` opens a
# command. As floats, `0000f041` is 30 and `00002042` is 40.
version: 1
role: authority
cases:
  - name: bytes/dropped
    purpose: A malformed datagram gives no commands, not even those before the damage.
    rules: [authority.packet.drop]
    config: {players: 1}
    steps:
      # An empty datagram.
      - receive: {player: 0, packet: ""}
      # An input_cmd, which belongs to the lockstep room.
      - receive: {player: 0, packet: 0a05 15 07000000}
      # An idle command, then a Move that ends inside y.
      - receive: {player: 0, packet: 2a14 0801 1200 120e 0a0c 0a0a 0d 0000f041 15 000020}
      # A whole packet, then field 16 with wire type 4.
      - receive: {player: 0, packet: 2a04 0801 1200 8401}
      - tick:
        expect: {ack: 0, queued: 0, units: [{id: "1", position: {x: 0, y: 0}, stopped: true}]}
      # The cut packet, with its last byte.
      - receive: {player: 0, packet: 2a14 0801 1200 120e 0a0c 0a0a 0d 0000f041 15 00002042}
      - tick:
        expect: {ack: 2, queued: 0, units: [{id: "1", position: {x: 3, y: 4}, target: {x: 30, y: 40}}]}

  - name: bytes/regular
    purpose: Any regular encoding of a command means the same.
    rules: [authority.queue.order, arena.train.unit, arena.move.target]
    config: {players: 1}
    steps:
      # A Move with y before x, and `first` after the command.
      - receive: {player: 0, packet: 2a12 120e 0a0c 0a0a 15 00002042 0d 0000f041 0801}
      - tick:
        expect: {ack: 1, units: [{id: "1", position: {x: 3, y: 4}, target: {x: 30, y: 40}}]}
      # Unknown field 16 (`8001 07`) in the command, the Commands and the packet. The command is idle.
      - receive: {player: 0, packet: 2a0a 0802 1203 800107 800107 800107}
      - tick:
        expect: {ack: 2, units: [{id: "1", position: {x: 6, y: 8}}]}
      # `first` is 9 and then 3, padded to two bytes. An empty Train (`1a00`) is a scout.
      - receive: {player: 0, packet: 2a09 0809 088300 1202 1a00}
      - tick:
        expect: {ack: 3, gold: [83], units: [{id: "1", position: {x: 9, y: 12}}, {id: "2", kind: 0}]}
