version: 1
proto: battle.proto
client: battle.C2s
server: battle.S2c
names:
  input_cmd: move
  input_cmd.frame_index: tick
  input_cmd.input: bits
  frame_request: resend
  frame_request.from: first
  frame_request.to: last
  state_hash: checksum
  state_hash.hash: value
  frames: turns
  frames.first_frame: start
  frames.frames: data
  match_end: game_over
  match_end.frame_count: turn_count
values:
  client: {version: 3}
frames: {mask: u16be, word: u32be}
