version: 1
purpose: "Found in run/3 with seed 1, and this schedule failed 5 times in 5."
run: {players: 2, server: true, seed: 7, latency_ms: 20}
handshake:
  - {from: 2, to: 1, packet: 0}
steps:
  - drop: {to: 0, first: 0, ticks: 2500}
  - weather: {on: {first: 2500, ticks: 300}, network: {loss: 0.2}, seed: "5"}
