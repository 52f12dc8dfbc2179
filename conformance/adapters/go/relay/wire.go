// Package relay is a small lockstep netcode: players send inputs to a relay, which sends back
// frames.
//
// The host hands each datagram to Receive, and calls Tick for the ones to send. Times are in
// milliseconds. A datagram is a list of little-endian 32-bit words:
//
//	JOIN or WATCH             player or spectator to server, until it is answered
//	WELCOME seat start        the answer: the player's first input is for frame `start`
//	DATA ack first word...    both ways, in every tick
//	LEAVE                     to the server, once. If it is lost, the timeout serves
//
// Anyone may join at any time, and replays the match from frame 0. An empty seat plays 0.
package relay

import (
	"encoding/binary"
	"math"
)

const (
	TimeoutMs        = 2000
	ConnectTimeoutMs = 5000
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

// A Datagram is for the host to send.
type Datagram struct {
	To   int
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

// isOnly reports whether the words are a datagram of this kind, with no fields.
func isOnly(words []uint32, kind uint32) bool {
	return len(words) == 1 && words[0] == kind
}
