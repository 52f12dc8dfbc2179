version: 1
role: predictor
cases:
  - name: failure/predictor.snapshot.invalid
    purpose: "Found in predictor/invalid/dropped-whole with seed 1. Expected {units: [], resources: [], game_time: 0.0}. Got {units: [{id: \"2\", position: {x: \"NaN\", y: 0.0}, health: [1, 30], unit_type: scout, team_id: 0}], resources: [], game_time: 0.0}."
    rules: [predictor.snapshot.invalid]
    config: {player: 0, tick_ms: 50, delay_ms: 100, smooth_ms: 200, threshold: 0.5, snap_distance: 50.0}
    steps:
      - receive: {packet: {snapshot: {tick: 1, ack: 0, queued: 0, units: [{id: "2", owner: 0, team: 0, kind: 0, position: {x: "NaN", y: 0.0}, health: 1}], resources: []}}}
