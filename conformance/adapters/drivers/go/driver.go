// Plays one player against server.go. Put your own client in the place of `client`.

package main

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"strings"
	"sync"
	"time"
)

type event map[string]any

// What your server does. Leave out what it does not, and that goes untested.
var hello = event{
	"ev":         "hello",
	"players":    2,
	"timeout_ms": 4000,
	"waits":      true,
	"leaves":     true,
	"raw":        true,
	"promises":   []string{"once", "ordered", "all"},
}

const heartbeat = 500 * time.Millisecond

type request struct {
	Op    string
	Ports map[string]int
	Token uint64
	Hex   string
}

var printing sync.Mutex

func report(e event) {
	printing.Lock()
	defer printing.Unlock()
	if err := json.NewEncoder(os.Stdout).Encode(e); err != nil {
		log.Fatal(err)
	}
}

type client struct {
	connection net.Conn
}

func (c *client) join(port int) {
	connection, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		log.Fatal(err)
	}
	c.connection = connection
	c.send("join")
	go c.listen()
	go func() {
		for range time.Tick(heartbeat) {
			c.send("ping")
		}
	}()
}

func (c *client) send(line string) {
	report(event{"ev": "sent", "hex": hex.EncodeToString([]byte(line))})
	// If the connection has ended, the listener says so.
	fmt.Fprintln(c.connection, line)
}

func (c *client) listen() {
	lines := bufio.NewScanner(c.connection)
	for lines.Scan() {
		verb, rest, _ := strings.Cut(lines.Text(), " ")
		if verb == "start" {
			report(event{"ev": "playing", "seat": rest})
			continue
		}
		inputs := [][]string{}
		for _, input := range strings.Fields(rest) {
			inputs = append(inputs, strings.Split(input, ":"))
		}
		// These frames have no numbers, so tickspec lines them up by their tokens.
		report(event{"ev": "frame", "inputs": inputs})
	}
	report(event{"ev": "closed", "why": "the connection has ended"})
}

func (c *client) obey(r request) {
	switch r.Op {
	case "join":
		// This server has only one.
		for _, port := range r.Ports {
			c.join(port)
		}
	case "input":
		c.send(fmt.Sprint("input ", r.Token))
	case "leave":
		c.connection.Close()
	case "raw":
		message, _ := hex.DecodeString(r.Hex)
		fmt.Fprintln(c.connection, string(message))
	}
}

func drive() {
	report(hello)
	var c client
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var r request
		if err := requests.Decode(&r); err != nil {
			log.Fatal(err)
		}
		c.obey(r)
	}
}
