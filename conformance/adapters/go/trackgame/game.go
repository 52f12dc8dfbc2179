// Package trackgame is a small snapshot game: players run along a track, and fire shots.
//
// The host hands each datagram to Receive, and calls Tick every TickMs for the ones to send.
// Players are numbered from 0, and a player joins with its first datagram.
package trackgame

const (
	TickMs     = 20
	MaxPlayers = 4
	TopSpeed   = 3 // Units in a tick. Speed changes by 1 in a tick.

	maxPending = 64 // A player with this many unacknowledged commands must wait.
)

// Buttons are what a player holds in one tick. Each tick's buttons are one command.
type Buttons uint8

const (
	Left Buttons = 1 << iota
	Right
	Fire
)

// An Avatar is one player's state.
type Avatar struct {
	Player int
	X      int32
	Speed  int8
	Shots  uint32
}

// simulate runs one command. The server and the prediction share it.
func simulate(a Avatar, held Buttons) Avatar {
	var wanted int8
	if held&Right != 0 {
		wanted += TopSpeed
	}
	if held&Left != 0 {
		wanted -= TopSpeed
	}
	if a.Speed < wanted {
		a.Speed++
	} else if a.Speed > wanted {
		a.Speed--
	}
	a.X += int32(a.Speed)
	if held&Fire != 0 {
		a.Shots++
	}
	return a
}
