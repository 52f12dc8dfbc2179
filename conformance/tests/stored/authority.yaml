version: 1
role: authority
cases:
  - name: failure/arena.attack.death
    purpose: "Found in authority/attack/kills with seed 1. Expected units [2]. Got units [1, 2]."
    rules: [arena.attack.death]
    config: {players: 2}
    steps:
      - receive: {player: 1, packet: {commands: {first: 1, commands: [{attack: {entity_id: "1"}}, {attack: {entity_id: "1"}}, {attack: {entity_id: "1"}}]}}}
      - tick:
        repeat: 3
