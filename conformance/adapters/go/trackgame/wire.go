package trackgame

import "encoding/binary"

const (
	MaxDatagram = commandsHeaderSize + maxPending

	commandsHeaderSize = 4
	snapshotHeaderSize = 8
	avatarSize         = 10
)

var byteOrder = binary.LittleEndian

// commands go to the server in every tick, as a u32 and then a byte for each command.
type commands struct {
	first   uint32 // The number of the first command. They count from 1.
	buttons []Buttons
}

func (c commands) encode() []byte {
	data := byteOrder.AppendUint32(nil, c.first)
	for _, held := range c.buttons {
		data = append(data, byte(held))
	}
	return data
}

func decodeCommands(data []byte) (commands, bool) {
	if len(data) < commandsHeaderSize {
		return commands{}, false
	}
	c := commands{first: byteOrder.Uint32(data)}
	for _, held := range data[commandsHeaderSize:] {
		c.buttons = append(c.buttons, Buttons(held))
	}
	return c, true
}

// A snapshot goes to a player as u32 time, u32 ack, and for each avatar u8 player, i32 x,
// i8 speed and u32 shots.
type snapshot struct {
	time    int64
	ack     uint32 // The number of the player's last command that ran.
	avatars []Avatar
}

func (s snapshot) find(player int) (Avatar, bool) {
	for _, a := range s.avatars {
		if a.Player == player {
			return a, true
		}
	}
	return Avatar{}, false
}

func (s snapshot) encode() []byte {
	data := byteOrder.AppendUint32(nil, uint32(s.time))
	data = byteOrder.AppendUint32(data, s.ack)
	for _, a := range s.avatars {
		data = append(data, byte(a.Player))
		data = byteOrder.AppendUint32(data, uint32(a.X))
		data = append(data, byte(a.Speed))
		data = byteOrder.AppendUint32(data, a.Shots)
	}
	return data
}

func decodeSnapshot(data []byte) (snapshot, bool) {
	if len(data) < snapshotHeaderSize || (len(data)-snapshotHeaderSize)%avatarSize != 0 {
		return snapshot{}, false
	}
	s := snapshot{time: int64(byteOrder.Uint32(data)), ack: byteOrder.Uint32(data[4:])}
	for rest := data[snapshotHeaderSize:]; len(rest) > 0; rest = rest[avatarSize:] {
		a := Avatar{
			Player: int(rest[0]),
			X:      int32(byteOrder.Uint32(rest[1:])),
			Speed:  int8(rest[5]),
			Shots:  byteOrder.Uint32(rest[6:]),
		}
		if _, repeated := s.find(a.Player); repeated || a.Player >= MaxPlayers {
			return snapshot{}, false
		}
		s.avatars = append(s.avatars, a)
	}
	return s, true
}
