// Adapter is a tickspec adapter. Build it, and run `tickspec check -- ./adapter`.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
)

var roles = []role{
	stackRole,   // role: stack
	replicaRole, // role: replica
}

type adapter struct {
	nodes map[int]node // By the `node` of their requests, which only `many_nodes` brings.
}

func (a *adapter) handle(req request) (object, error) {
	switch {
	case req.Op == "hello":
		return hello(), nil
	case req.Op == "reset":
		return nil, a.reset(req)
	case a.nodes[req.Node] == nil:
		return nil, errors.New("no case has begun: send reset first")
	case req.Op == "step":
		return a.nodes[req.Node].step(req)
	default:
		return nil, fmt.Errorf("unknown op %q", req.Op)
	}
}

func hello() object {
	reply := object{"protocol": 1, "name": "go", "packets": "bytes"}
	var names []string
	for _, r := range roles {
		names = append(names, r.name)
		reply[r.name] = r.hello
	}
	reply["roles"] = names
	return reply
}

func (a *adapter) reset(req request) error {
	delete(a.nodes, req.Node) // A reset that fails must not leave the old case running.
	var in struct {
		Role   string
		Config config
	}
	if err := req.decode(&in); err != nil {
		return err
	}
	for _, r := range roles {
		if r.name == in.Role {
			a.nodes[req.Node] = r.newNode(in.Config)
			return nil
		}
	}
	return fmt.Errorf("unknown role %q", in.Role)
}

func main() {
	replies := os.Stdout
	os.Stdout = os.Stderr // So that a stray fmt.Print cannot be taken for a reply.
	a := adapter{nodes: map[int]node{}}
	if err := serve(os.Stdin, replies, a.handle); err != nil {
		log.Fatal(err)
	}
}
