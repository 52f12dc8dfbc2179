package relay

import "slices"

// A member is what the server knows of a player or spectator.
type member struct {
	address      Address
	user         uint32
	stream       *stream
	seat, start  uint32
	wantsWelcome bool
}

// A Server makes a frame whenever it has every player's input.
type Server struct {
	seats, seatsTaken uint32
	members           []*member       // Not a map, whose order would differ from run to run.
	gone              map[uint32]bool // Users, so that a delayed JOIN brings nobody back.
	history           []uint32        // Every frame, as a word for each seat.
	frames            uint32
}

// NewServer returns a server with this many empty seats.
func NewServer(seats int) *Server {
	return &Server{seats: uint32(seats), gone: map[uint32]bool{}}
}

// Receive takes a datagram that has arrived.
func (s *Server) Receive(now int64, address Address, data []byte) {
	words := unpack(data)
	m := s.find(address)
	if m == nil && isGreeting(words) && !s.gone[words[1]] {
		m = s.admit(address, words[1], words[0] == kindJoin)
	}
	if m == nil {
		return
	}
	m.stream.receive(now, words)
	switch {
	case isGreeting(words):
		m.wantsWelcome = true
	case slices.Equal(words, []uint32{kindLeave}):
		s.drop(m)
	}
}

// Tick returns the datagrams to send.
func (s *Server) Tick(now int64) []Datagram {
	for frame := s.nextFrame(); frame != nil; frame = s.nextFrame() {
		s.history = append(s.history, frame...)
		s.frames++
	}
	var sends []Datagram
	for _, m := range slices.Clone(s.members) {
		switch {
		case m.stream.silence(now) > RejoinMs:
			s.drop(m)
		case m.wantsWelcome:
			m.wantsWelcome = false
			sends = append(sends, Datagram{m.address, pack(kindWelcome, m.seat, m.start)})
		default:
			sends = append(sends, Datagram{m.address, m.stream.datagram(now, s.history)})
		}
	}
	return sends
}

func (s *Server) find(address Address) *member {
	for _, m := range s.members {
		if m.address == address {
			return m
		}
	}
	return nil
}

// admit returns nil if there is no seat for a player.
func (s *Server) admit(address Address, user uint32, isPlayer bool) *member {
	m := &member{address: address, user: user, stream: newStream(), start: s.frames}
	old := slices.IndexFunc(s.members, func(m *member) bool { return m.user == user })
	switch {
	case old >= 0: // stack.rejoin.recover: the seat stays, and all else begins anew.
		m.seat = s.members[old].seat
		s.members = slices.Delete(s.members, old, old+1)
	case !isPlayer:
		m.seat = noSeat
	case s.seatsTaken < s.seats:
		m.seat = s.seatsTaken
		s.seatsTaken++
	default:
		return nil
	}
	s.members = append(s.members, m)
	return m
}

func (s *Server) drop(leaver *member) {
	s.members = slices.DeleteFunc(s.members, func(m *member) bool { return m == leaver })
	s.gone[leaver.user] = true
}

// nextFrame returns nil if there is no player, or some player's input has yet to come.
func (s *Server) nextFrame() []uint32 {
	frame := make([]uint32, s.seats)
	players := 0
	for _, m := range s.members {
		if m.seat == noSeat {
			continue
		}
		index := s.frames - m.start
		if index >= m.stream.received() {
			return nil
		}
		frame[m.seat] = m.stream.incoming[index]
		players++
	}
	if players == 0 {
		return nil
	}
	return frame
}
