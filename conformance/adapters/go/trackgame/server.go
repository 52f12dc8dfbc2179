package trackgame

const (
	spawnSpacing  = 100
	pushDistance  = 50
	snapshotTicks = 3
	maxCredit     = maxPending // Enough to run a whole backlog at once after an outage.
)

// A Datagram is for the host to send to a player.
type Datagram struct {
	To   int
	Data []byte
}

// A member is what the server knows of a player.
type member struct {
	avatar Avatar
	ack    uint32 // The number of the last command that ran.
	credit int    // Each command costs 1, and each tick earns 1.
}

// A Server runs the players' commands, and sends them snapshots.
type Server struct {
	members map[int]*member
	gone    map[int]bool // So that a delayed datagram brings nobody back.
	ticks   int
}

// NewServer returns a server with no players.
func NewServer() *Server {
	return &Server{members: map[int]*member{}, gone: map[int]bool{}}
}

// Receive takes a datagram that has arrived.
func (s *Server) Receive(player int, data []byte) {
	c, ok := decodeCommands(data)
	if !ok || player >= MaxPlayers || s.gone[player] {
		return
	}
	m := s.members[player]
	if m == nil {
		spawn := Avatar{Player: player, X: spawnSpacing * int32(player+1)}
		m = &member{avatar: spawn, credit: maxCredit}
		s.members[player] = m
	}
	for i, held := range c.buttons {
		// Commands run once and in order. One that must wait will be sent again.
		if c.first+uint32(i) == m.ack+1 && m.credit > 0 {
			m.avatar = simulate(m.avatar, held)
			m.ack++
			m.credit--
		}
	}
}

// Push moves a player's avatar, unasked.
func (s *Server) Push(player int) {
	if m := s.members[player]; m != nil {
		m.avatar.X += pushDistance
	}
}

// Remove takes a player out of the game for good.
func (s *Server) Remove(player int) {
	delete(s.members, player)
	s.gone[player] = true
}

// Avatars returns every avatar by player number, since a map's order differs from run to run.
func (s *Server) Avatars() []Avatar {
	var avatars []Avatar
	for player := 0; player < MaxPlayers; player++ {
		if m := s.members[player]; m != nil {
			avatars = append(avatars, m.avatar)
		}
	}
	return avatars
}

// Tick returns the datagrams to send.
func (s *Server) Tick(now int64) []Datagram {
	for _, m := range s.members {
		m.credit = min(m.credit+1, maxCredit)
	}
	s.ticks++
	if s.ticks%snapshotTicks != 0 {
		return nil
	}
	var sends []Datagram
	avatars := s.Avatars()
	for _, a := range avatars {
		state := snapshot{time: now, ack: s.members[a.Player].ack, avatars: avatars}
		sends = append(sends, Datagram{a.Player, state.encode()})
	}
	return sends
}
