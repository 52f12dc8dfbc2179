version: 1
purpose: "Found in run/3 with seed 1, and this schedule failed 5 times in 5. Expected every player starts within 16.4 s. Got player 0 prints no frame."
run: {players: 2, server: true, seed: 1351198941, latency_ms: 20}
handshake:
  - {from: 2, to: 0, packet: 0}
  - {from: 2, to: 1, packet: 0}
steps:
  - weather: {on: {from: 1, to: 2, first: 480, ticks: 2208}, network: {jitter_ms: 150, loss: 0.2, burst_length: 6, duplicate: 0.2, reorder: 0.1}, seed: "797624850"}
