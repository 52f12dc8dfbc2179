package relay

import (
	"hash/crc32"
	"slices"
)

const maxAhead = 32 // How many inputs a player may give before the first comes back.

// A Frame is one step of the game that has been played.
type Frame struct {
	Number   int
	Inputs   []uint32 // A word for each seat.
	Checksum uint32   // Stands for the game's state after the frame.
}

// A Client is a player, or a spectator, who gets the frames and gives no input.
type Client struct {
	user      uint32
	seats     int
	server    Address
	spectator bool

	stream      *stream
	inputs      []uint32 // Every input that the player has given.
	seat, start uint32
	frames      int
	checksum    uint32

	started, connected, timedOut, leaving bool
	joinAt, giveUpAt                      int64
}

// NewClient returns a client that will connect to the server at this address.
func NewClient(user uint32, seats int, server Address, spectator bool) *Client {
	return &Client{user: user, seats: seats, server: server, spectator: spectator, stream: newStream()}
}

// Connected reports whether the server has admitted the client.
func (c *Client) Connected() bool { return c.connected }

// TimedOut reports whether the client has given up on the server.
func (c *Client) TimedOut() bool { return c.timedOut }

// Seat returns the player's place in each frame, if it has one.
func (c *Client) Seat() (seat uint32, seated bool) {
	return c.seat, c.connected && !c.spectator
}

// Leave makes the next tick say goodbye.
func (c *Client) Leave() { c.leaving = true }

// Receive takes a datagram that has arrived.
func (c *Client) Receive(now int64, address Address, data []byte) {
	if address != c.server {
		return
	}
	words := unpack(data)
	c.stream.receive(now, words)
	if len(words) == 3 && words[0] == kindWelcome {
		c.seat, c.start, c.connected = words[1], words[2], true
	}
}

// GiveInput returns false if the player must wait, and give it again later.
func (c *Client) GiveInput(word uint32) bool {
	if !c.connected || int(c.start)+len(c.inputs) >= c.frames+maxAhead {
		return false
	}
	c.inputs = append(c.inputs, word)
	return true
}

// PlayFrames plays the frames that have arrived since the last call, and returns them.
func (c *Client) PlayFrames() []Frame {
	var played []Frame
	for (c.frames+1)*c.seats <= len(c.stream.incoming) {
		first := c.frames * c.seats
		inputs := slices.Clone(c.stream.incoming[first : first+c.seats])
		c.checksum = crc32.Update(c.checksum, crc32.IEEETable, pack(inputs...))
		played = append(played, Frame{c.frames, inputs, c.checksum})
		c.frames++
	}
	return played
}

// Tick returns the datagrams to send.
func (c *Client) Tick(now int64) []Datagram {
	if !c.started {
		c.started, c.giveUpAt = true, now+ConnectTimeoutMs
	}
	if c.overdue(now) {
		c.timedOut = true
	}
	switch {
	case c.leaving:
		return []Datagram{{c.server, pack(kindLeave)}}
	case c.timedOut:
		return nil
	case c.connected:
		return []Datagram{{c.server, c.stream.datagram(now, c.inputs)}}
	case now < c.joinAt:
		return nil
	}
	c.joinAt = now + retryMs
	if c.spectator {
		return []Datagram{{c.server, pack(kindWatch, c.user)}}
	}
	return []Datagram{{c.server, pack(kindJoin, c.user)}}
}

func (c *Client) overdue(now int64) bool {
	if c.connected {
		return c.stream.silence(now) > TimeoutMs
	}
	return now > c.giveUpAt
}
