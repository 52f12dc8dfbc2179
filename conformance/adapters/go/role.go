package main

// A role is one kind of netcode that the adapter offers.
type role struct {
	name    string
	hello   object // What the reply to `hello` declares under that name.
	newNode func(config) node
}

// A node is one server, player or spectator, and lasts for one case.
type node interface {
	step(request) (object, error)
}

// A config tells a process which node it is. The players come first, then the server, then
// any spectators.
type config struct {
	Node    int
	Players int
	Seed    int64 // For any randomness. Every node gets the same one.
}

// An arrival is a packet that the runner delivers.
type arrival struct {
	From       int
	Connection int // Counts the sender's rejoins.
	Packet     hexBytes
}
