package relay

// A stream is one end of a link that delivers words once and in order.
type stream struct {
	sent, acked       uint32 // Counts of outgoing words.
	incoming          []uint32
	early             map[uint32]uint32 // Words that wait behind a gap, by index.
	heardAt, resendAt int64
}

func newStream() *stream {
	return &stream{early: map[uint32]uint32{}}
}

func (s *stream) received() uint32 {
	return uint32(len(s.incoming))
}

func (s *stream) silence(now int64) int64 {
	return now - s.heardAt
}

func (s *stream) receive(now int64, words []uint32) {
	s.heardAt = now
	if len(words) < 3 || words[0] != kindData {
		return
	}
	ack, first, payload := words[1], words[2], words[3:]
	s.acked = max(s.acked, ack)
	for i, word := range payload {
		if index := first + uint32(i); index >= s.received() {
			s.early[index] = word
		}
	}
	for {
		word, ok := s.early[s.received()]
		if !ok {
			return
		}
		delete(s.early, s.received())
		s.incoming = append(s.incoming, word)
	}
}

// datagram carries the next part of outgoing, which holds every word since the link began.
func (s *stream) datagram(now int64, outgoing []uint32) []byte {
	if now >= s.resendAt {
		s.resendAt = now + retryMs
		s.sent = s.acked // Resend whatever has not been acknowledged.
	}
	total := uint32(len(outgoing))
	first := min(max(s.sent, s.acked), total) // A damaged ack may lie past the end.
	s.sent = min(first+maxWords, total)
	return append(pack(kindData, s.received(), first), pack(outgoing[first:s.sent]...)...)
}
