package trackgame

const playbackDelayMs = 100 // How far behind the newest snapshot other players are drawn.

// A Sprite is an avatar as a player sees it.
type Sprite struct {
	Player int
	X      float64
	Shots  uint32
}

// A Client predicts its own avatar, and draws the others between two snapshots.
type Client struct {
	player    int
	predicted Avatar
	pending   commands   // Those that the server has not acknowledged.
	snapshots []snapshot // Oldest first.
	playback  int64      // The server's time at which other players are drawn.
}

// NewClient returns the client of the player with this number.
func NewClient(player int) *Client {
	return &Client{player: player, pending: commands{first: 1}}
}

// Joined reports whether the player has an avatar yet.
func (c *Client) Joined() bool {
	return len(c.snapshots) > 0
}

// Receive takes a datagram that has arrived.
func (c *Client) Receive(data []byte) {
	s, ok := decodeSnapshot(data)
	if !ok || (c.Joined() && s.time <= c.newestTime()) {
		return
	}
	own, ok := s.find(c.player)
	if !ok {
		return
	}
	c.snapshots = append(c.snapshots, s)

	// Start again from the server's avatar, and replay what it has yet to run.
	for len(c.pending.buttons) > 0 && c.pending.first <= s.ack {
		c.pending.first++
		c.pending.buttons = c.pending.buttons[1:]
	}
	c.predicted = own
	for _, held := range c.pending.buttons {
		c.predicted = simulate(c.predicted, held)
	}
}

// GiveInput is called once in a tick. It returns false if the player must wait.
func (c *Client) GiveInput(held Buttons) bool {
	if !c.Joined() || len(c.pending.buttons) >= maxPending {
		return false
	}
	c.pending.buttons = append(c.pending.buttons, held)
	c.predicted = simulate(c.predicted, held)
	return true
}

// Tick returns the datagram for the server, which repeats every pending command.
func (c *Client) Tick() []byte {
	if c.Joined() {
		c.advancePlayback()
	}
	return c.pending.encode()
}

// Draw returns every avatar that the player sees.
func (c *Client) Draw() []Sprite {
	if !c.Joined() {
		return nil
	}
	before, after := c.snapshots[0], c.snapshots[min(1, len(c.snapshots)-1)]
	part := 0.0
	if before.time < c.playback && c.playback < after.time {
		part = float64(c.playback-before.time) / float64(after.time-before.time)
	}
	sprites := []Sprite{{c.player, float64(c.predicted.X), c.predicted.Shots}}
	for _, end := range after.avatars {
		if end.Player == c.player {
			continue
		}
		start, ok := before.find(end.Player)
		if !ok {
			start = end
		}
		x := float64(start.X) + part*(float64(end.X)-float64(start.X))
		sprites = append(sprites, Sprite{end.Player, x, start.Shots})
	}
	return sprites
}

func (c *Client) newestTime() int64 {
	return c.snapshots[len(c.snapshots)-1].time
}

// advancePlayback waits at the newest snapshot in an outage, and catches up after it.
func (c *Client) advancePlayback() {
	newest := c.newestTime()
	c.playback = max(min(c.playback+TickMs, newest), newest-playbackDelayMs)
	for len(c.snapshots) > 1 && c.snapshots[1].time <= c.playback {
		c.snapshots = c.snapshots[1:]
	}
}
