//go:build virtualclock && go1.25

// A clock for each node, for netcode that reads the time itself. With
// `go build -tags virtualclock`, each node runs in a bubble of testing/synctest, where time.Now,
// timers and context deadlines follow its `now`.
//
// The netcode must start its goroutines, and make its channels and timers, within its node. Each
// step waits for those goroutines to block, so none may wait on a real socket. A bubble is never
// ended, so take `reuse` out of `hello` if a long check needs too much memory.

//go:debug asynctimerchan=0
package main

import (
	"testing"
	"testing/synctest"
	"time"
)

func init() {
	for i := range roles {
		newNode := roles[i].newNode
		roles[i].newNode = func(c config) node {
			n := clockedNode{make(chan request), make(chan stepResult)}
			// It asks for a test only to report to, and this never ends.
			go synctest.Test(new(testing.T), func(*testing.T) { n.serve(newNode, c) })
			return n
		}
	}
}

// A clockedNode passes steps into a bubble. Its channels are made outside, so time stands still
// while the bubble waits on them.
type clockedNode struct {
	requests chan request
	results  chan stepResult
}

type stepResult struct {
	reply object
	err   error
}

func (n clockedNode) step(req request) (object, error) {
	n.requests <- req
	result := <-n.results
	return result.reply, result.err
}

func (n clockedNode) serve(newNode func(config) node, c config) {
	start := time.Now()
	var inner node
	step := func(req request) (reply object, err error) {
		defer recoverAsError(&err)
		var in struct{ Now time.Duration }
		if err := req.decode(&in); err != nil {
			return nil, err
		}
		time.Sleep(time.Until(start.Add(in.Now * time.Millisecond)))
		// `now` may start anywhere, so a node that was made at `reset` would see its clock jump.
		if inner == nil {
			inner = newNode(c)
		}
		synctest.Wait()
		defer synctest.Wait()
		return inner.step(req)
	}
	for req := range n.requests {
		reply, err := step(req)
		n.results <- stepResult{reply, err}
	}
}
