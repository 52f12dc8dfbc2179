# A lockstep game on Godot 3's ENet peer, played by bots, for `tickspec run`.
#
#     godot3-server -s game.gd --serve=PORT --players=N
#     godot3-server -s game.gd --join=PORT
#
# Players send their input unreliably on each tick. The server takes the newest of
# each, and sends every frame reliably.
extends SceneTree

const SERVER := 1

var peer := NetworkedMultiplayerENet.new()
var players := 0
# On the server: each player's newest input, by its peer id, until a frame has it.
var pressed := {}
var frame := 0
var state := 0
var applied := []


func _initialize() -> void:
	var flags := {}
	for word in OS.get_cmdline_args():
		var parts: PoolStringArray = word.split("=")
		flags[parts[0]] = int(parts[-1])
	Engine.iterations_per_second = 30
	Engine.target_fps = 30
	randomize()
	peer.connect("peer_disconnected", self, "on_disconnected")
	peer.connect("server_disconnected", self, "on_disconnected")
	peer.connect("connection_failed", self, "on_disconnected")
	if flags.has("--serve"):
		players = flags["--players"]
		peer.set_bind_ip("127.0.0.1")
		peer.create_server(flags["--serve"], players)
		print("tickspec ready")
	else:
		peer.create_client("127.0.0.1", flags["--join"])


func on_disconnected(_id := 0) -> void:
	print("tickspec disconnected")


func _iteration(_delta: float) -> bool:
	peer.poll()
	while peer.get_available_packet_count() > 0:
		var sender := peer.get_packet_peer()
		if players > 0:
			pressed[sender] = peer.get_packet()[0]
		else:
			play(peer.get_packet())
	if players > 0 and pressed.size() == players:
		var inputs := PoolByteArray(pressed.values())
		for id in pressed:
			pressed[id] = 0
		send(NetworkedMultiplayerPeer.TARGET_PEER_BROADCAST, NetworkedMultiplayerPeer.TRANSFER_MODE_RELIABLE, inputs)
		play(inputs)
	elif players == 0 and peer.get_connection_status() == NetworkedMultiplayerPeer.CONNECTION_CONNECTED:
		send(SERVER, NetworkedMultiplayerPeer.TRANSFER_MODE_UNRELIABLE, PoolByteArray([1 + randi() % 255]))
	return false


func send(to: int, mode: int, bytes: PoolByteArray) -> void:
	peer.set_target_peer(to)
	peer.transfer_mode = mode
	peer.put_packet(bytes)


func play(inputs: PoolByteArray) -> void:
	while applied.size() < inputs.size():
		applied.append(0)
	for seat in inputs.size():
		state = (state * 257 + inputs[seat]) % 1000000007
		applied[seat] += int(inputs[seat] != 0)
	if frame % 5 == 0:
		print("tickspec frame=%d hash=%d inputs=%s" % [frame, state, PoolStringArray(applied).join(",")])
	frame += 1
