// A small lockstep server over TCP, to stand in for yours. It plays one match, in which each frame waits for
// an input from every player. A message is one line.
//
//	A client says:   join, input TOKEN, ping
//	The server says: start SEAT, frame SEAT:TOKEN SEAT:TOKEN

package main

import (
	"bufio"
	"fmt"
	"log"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	players = 2
	timeout = 4 * time.Second
	// A player that is this many lines behind, or inputs ahead, is dropped.
	maxBacklog = 10000
)

type player struct {
	connection net.Conn
	outbox     chan string
	seat       int
	tokens     []uint64
}

// send never waits, so that a slow reader holds nobody up.
func (p *player) send(line string) {
	select {
	case p.outbox <- line:
	default:
		p.connection.Close()
	}
}

type match struct {
	sync.Mutex
	present    []*player
	hasStarted bool
	over       chan struct{}
}

func serve(port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("tickspec ready")
	game := &match{over: make(chan struct{})}
	go func() {
		for {
			if connection, err := listener.Accept(); err == nil {
				go game.attend(connection)
			}
		}
	}()
	<-game.over
}

func (m *match) attend(connection net.Conn) {
	p := &player{connection: connection, outbox: make(chan string, maxBacklog)}
	go func() {
		for line := range p.outbox {
			fmt.Fprintln(connection, line)
		}
	}()
	lines := bufio.NewScanner(connection)
	for connection.SetReadDeadline(time.Now().Add(timeout)) == nil && lines.Scan() && m.take(p, lines.Text()) {
	}
	m.remove(p)
	close(p.outbox)
	connection.Close()
}

// take returns whether the player may stay.
func (m *match) take(p *player, line string) bool {
	m.Lock()
	defer m.Unlock()
	verb, rest, _ := strings.Cut(line, " ")
	switch {
	case !slices.Contains(m.present, p):
		return verb == "join" && m.seat(p)
	case verb == "input":
		token, err := strconv.ParseUint(rest, 10, 64)
		if err == nil {
			p.tokens = append(p.tokens, token)
			m.playOn()
		}
	}
	return len(p.tokens) < maxBacklog
}

func (m *match) seat(p *player) bool {
	if m.hasStarted {
		return false
	}
	m.present = append(m.present, p)
	if len(m.present) == players {
		m.hasStarted = true
		for seat, each := range m.present {
			each.seat = seat
			each.send(fmt.Sprint("start ", seat))
		}
	}
	return true
}

func (m *match) remove(p *player) {
	m.Lock()
	defer m.Unlock()
	index := slices.Index(m.present, p)
	if index < 0 {
		return
	}
	m.present = slices.Delete(m.present, index, index+1)
	if m.hasStarted && len(m.present) == 0 {
		close(m.over)
	}
	// The others may have been waiting for just this player.
	m.playOn()
}

// playOn sends every frame that is complete.
func (m *match) playOn() {
	isLate := func(p *player) bool { return len(p.tokens) == 0 }
	for m.hasStarted && len(m.present) > 0 && !slices.ContainsFunc(m.present, isLate) {
		frame := "frame"
		for _, p := range m.present {
			frame += fmt.Sprintf(" %d:%d", p.seat, p.tokens[0])
			p.tokens = p.tokens[1:]
		}
		for _, p := range m.present {
			p.send(frame)
		}
	}
}
