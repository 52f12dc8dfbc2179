package relay

import "slices"

// A member is what the server knows of a player or spectator.
type member struct {
	address      int
	stream       *stream
	seat, start  uint32
	wantsWelcome bool
}

// A Server makes a frame whenever it has every player's input.
type Server struct {
	seats, seatsTaken uint32
	members           []*member    // Not a map, whose order would differ from run to run.
	gone              map[int]bool // So that a delayed JOIN brings nobody back.
	history           []uint32     // Every frame, as a word for each seat.
	frames            uint32
}

// NewServer returns a server with this many empty seats.
func NewServer(seats int) *Server {
	return &Server{seats: uint32(seats), gone: map[int]bool{}}
}

// Receive takes a datagram that has arrived.
func (s *Server) Receive(now int64, address int, data []byte) {
	if s.gone[address] {
		return
	}
	words := unpack(data)
	m := s.find(address)
	if m == nil {
		m = s.admit(address, words)
	}
	if m == nil {
		return
	}
	m.stream.receive(now, words)
	switch {
	case isOnly(words, kindJoin), isOnly(words, kindWatch):
		m.wantsWelcome = true
	case isOnly(words, kindLeave):
		s.drop(address)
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
		case m.stream.silent(now):
			s.drop(m.address)
		case m.wantsWelcome:
			m.wantsWelcome = false
			sends = append(sends, Datagram{m.address, pack(kindWelcome, m.seat, m.start)})
		default:
			sends = append(sends, Datagram{m.address, m.stream.datagram(now, s.history)})
		}
	}
	return sends
}

func (s *Server) find(address int) *member {
	for _, m := range s.members {
		if m.address == address {
			return m
		}
	}
	return nil
}

// admit returns nil unless the words ask for a place, and there is one.
func (s *Server) admit(address int, words []uint32) *member {
	var seat uint32
	switch {
	case isOnly(words, kindJoin) && s.seatsTaken < s.seats:
		seat = s.seatsTaken
		s.seatsTaken++
	case isOnly(words, kindWatch):
		seat = noSeat
	default:
		return nil
	}
	m := &member{address: address, stream: newStream(), seat: seat, start: s.frames}
	s.members = append(s.members, m)
	return m
}

func (s *Server) drop(address int) {
	s.members = slices.DeleteFunc(s.members, func(m *member) bool { return m.address == address })
	s.gone[address] = true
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
