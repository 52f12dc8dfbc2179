// Wraps the game in trackgame/ as the `replica` role: spec/replica.md.

package main

import "adapter/trackgame"

var replicaRole = role{
	name:    "replica",
	newNode: newReplicaNode,
	hello: object{
		"tick_ms":     trackgame.TickMs,
		"max_players": trackgame.MaxPlayers,
		"reuse":       true,
		"many_nodes":  true,

		// Declare only those of the rest that your game has.
		"predict_ms":   1000, // The longest backlog of commands, less the wait for a snapshot.
		"coast_ms":     (trackgame.TopSpeed - 1) * trackgame.TickMs,
		"smooth":       true,
		"actions":      "exactly_once",
		"max_speed":    trackgame.TopSpeed * 1000.0 / trackgame.TickMs,
		"max_datagram": trackgame.MaxDatagram,
		"pushes":       true,
		"leaves":       true,
		"fuzz":         true,
	},
}

type replicaStep struct {
	Now     int64
	Receive []arrival
	Move    int
	Action  bool
	Push    []int
	Leave   []int
}

func newReplicaNode(c config) node {
	if c.Node == c.Players {
		return replicaServer{trackgame.NewServer()}
	}
	return replicaClient{client: trackgame.NewClient(c.Node), player: c.Node, server: c.Players}
}

type replicaServer struct{ server *trackgame.Server }

func (n replicaServer) step(req request) (object, error) {
	var in replicaStep
	if err := req.decode(&in); err != nil {
		return nil, err
	}
	for _, a := range in.Receive {
		n.server.Receive(a.From, a.Packet)
	}
	for _, player := range in.Push {
		n.server.Push(player)
	}
	for _, player := range in.Leave {
		n.server.Remove(player)
	}

	var sends, entities []object
	for _, d := range n.server.Tick(in.Now) {
		sends = append(sends, object{"to": d.To, "packet": hexBytes(d.Data)})
	}
	for _, a := range n.server.Avatars() {
		entities = append(entities, object{"id": a.Player, "x": number(a.X), "actions": a.Shots})
	}
	return object{"send": sends, "entities": entities}, nil
}

type replicaClient struct {
	client         *trackgame.Client
	player, server int
}

func (n replicaClient) step(req request) (object, error) {
	var in replicaStep
	if err := req.decode(&in); err != nil {
		return nil, err
	}
	for _, a := range in.Receive {
		n.client.Receive(a.Packet)
	}
	accepted := n.client.GiveInput(buttons(in))
	send := object{"to": n.server, "packet": hexBytes(n.client.Tick())}

	var entities []object
	for _, s := range n.client.Draw() {
		entities = append(entities, object{"id": s.Player, "x": number(s.X), "actions": s.Shots})
	}
	reply := object{"took": accepted && in.Action, "send": []object{send}, "entities": entities}
	if n.client.Joined() {
		reply["own"] = n.player
	}
	return reply, nil
}

func buttons(in replicaStep) trackgame.Buttons {
	var held trackgame.Buttons
	if in.Move < 0 {
		held |= trackgame.Left
	}
	if in.Move > 0 {
		held |= trackgame.Right
	}
	if in.Action {
		held |= trackgame.Fire
	}
	return held
}
