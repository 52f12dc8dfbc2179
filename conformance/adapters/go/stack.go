// Wraps the netcode in relay/ as the `stack` role: spec/stack.md.

package main

import "adapter/relay"

var stackRole = role{
	name:    "stack",
	newNode: newStackNode,
	hello: object{
		"server":       true,
		"max_players":  4,
		"timeout_ms":   relay.TimeoutMs,
		"max_datagram": relay.MaxDatagram,
		"reuse":        true,
		"many_nodes":   true,

		// The rest are optional. Declare only those that your netcode has.
		// `"fuzz": true` would add damaged packets to a default check.
		"connect_timeout_ms":   relay.ConnectTimeoutMs,
		"idles":                true,
		"pauses":               true,
		"leaves":               true,
		"joins":                true,
		"spectators":           2,
		"rejoins":              []string{"resume", "restart"},
		"rejoin_ms":            relay.RejoinMs,
		"recovery_ms":          3000,
		"max_bytes_per_second": 63 * relay.MaxDatagram, // One datagram in each 16 ms tick.
	},
}

const hashEvery = 8 // stack.state.agree: a hash for some frames is enough.

type stackStep struct {
	Now     int64
	Receive []arrival
	Input   uint32
	Leave   bool
	Rejoin  bool
}

func newStackNode(c config) node {
	if c.Node == c.Players {
		return stackServer{relay.NewServer(c.Players)}
	}
	return &stackClient{c, connect(c)}
}

func connect(c config) *relay.Client {
	server := relay.Address{Machine: c.Players}
	return relay.NewClient(uint32(c.Node), c.Players, server, c.Node > c.Players)
}

func sender(a arrival) relay.Address {
	return relay.Address{Machine: a.From, Port: a.Connection}
}

type stackServer struct{ server *relay.Server }

func (n stackServer) step(req request) (object, error) {
	var in stackStep
	if err := req.decode(&in); err != nil {
		return nil, err
	}
	for _, a := range in.Receive {
		n.server.Receive(in.Now, sender(a), a.Packet)
	}
	return object{"send": stackSends(n.server.Tick(in.Now))}, nil
}

type stackClient struct {
	config config
	client *relay.Client
}

func (n *stackClient) step(req request) (object, error) {
	var in stackStep
	if err := req.decode(&in); err != nil {
		return nil, err
	}
	if in.Rejoin { // A restart needs nothing, since it makes a new node.
		n.client = connect(n.config)
	}
	for _, a := range in.Receive {
		n.client.Receive(in.Now, sender(a), a.Packet)
	}
	if in.Leave {
		n.client.Leave()
	}

	reply := object{}
	if n.client.Connected() {
		reply["state"] = "playing"
		if seat, seated := n.client.Seat(); seated {
			reply["seat"] = seat
			reply["took"] = n.client.GiveInput(in.Input)
		}
		reply["confirmed"] = confirmedFrames(n.client.PlayFrames())
	}
	reply["send"] = stackSends(n.client.Tick(in.Now))
	if n.client.TimedOut() {
		reply["state"] = "disconnected"
	}
	return reply, nil
}

func confirmedFrames(frames []relay.Frame) []object {
	var confirmed []object
	for _, frame := range frames {
		var inputs [][]uint32
		for _, word := range frame.Inputs {
			inputs = append(inputs, []uint32{word})
		}
		entry := object{"frame": frame.Number, "inputs": inputs}
		if frame.Number%hashEvery == 0 {
			entry["hash"] = frame.Checksum
		}
		confirmed = append(confirmed, entry)
	}
	return confirmed
}

func stackSends(datagrams []relay.Datagram) []object {
	var sends []object
	for _, d := range datagrams {
		sends = append(sends, object{
			"to":         d.To.Machine,
			"connection": d.To.Port,
			"packet":     hexBytes(d.Data),
			"label":      d.Kind(),
		})
	}
	return sends
}
