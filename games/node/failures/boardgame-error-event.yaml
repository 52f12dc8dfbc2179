version: 1
role: server
cases:
  - name: boardgame/error-event
    purpose: An event named "error" kills the server.
    rules: [server.process.alive]
    config: {players: 3, server: true, clean_start: true}
    steps:
      - inject: {from: 0, to: 3, tick: 0, packet: "322f6172656e612c5b226572726f72225d"}
