// Package relay is a small lockstep netcode: players send inputs to a relay, which sends back
// frames.
//
// The host hands each datagram to Receive, and calls Tick for the ones to send. Times are in
// milliseconds. A datagram is a list of little-endian 32-bit words:
//
//	JOIN user, or WATCH user  player or spectator to server, until it is answered
//	WELCOME seat start        the answer: the player's first input is for frame `start`
//	DATA ack first word...    both ways, in every tick
//	LEAVE                     to the server, once. If it is lost, the timeout serves
//
// Anyone may join at any time, and replays the match from frame 0. An empty seat plays 0. A user who
// joins again from another address, within RejoinMs, gets its seat back.
package relay

import (
	"encoding/binary"
	"math"
)

const (
	TimeoutMs        = 2000
	ConnectTimeoutMs = 5000
	RejoinMs         = 4000 // How long the server waits for a member who has fallen silent.
	MaxDatagram      = 4 * (3 + maxWords)

	retryMs  = 100
	maxWords = 64
	noSeat   = math.MaxUint32 // A spectator's seat.
)

const (
	kindJoin = iota
	kindWatch
	kindWelcome
	kindData
	kindLeave
)

var kindNames = [...]string{"JOIN", "WATCH", "WELCOME", "DATA", "LEAVE"}

// An Address is a machine, and a port that is new for each connection.
type Address struct{ Machine, Port int }

// A Datagram is for the host to send.
type Datagram struct {
	To   Address
	Data []byte
}

// Kind names the datagram for a log.
func (d Datagram) Kind() string {
	return kindNames[d.Data[0]]
}

func pack(words ...uint32) []byte {
	data := make([]byte, 0, 4*len(words))
	for _, word := range words {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

// unpack returns nil if the data is not a whole number of words.
func unpack(data []byte) []uint32 {
	if len(data)%4 != 0 {
		return nil
	}
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return words
}

// isGreeting reports whether the words are a JOIN or a WATCH.
func isGreeting(words []uint32) bool {
	return len(words) == 2 && (words[0] == kindJoin || words[0] == kindWatch)
}
