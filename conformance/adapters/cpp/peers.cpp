#include "peers.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace peers {
namespace {

Bytes pack(const Words& words) {
  Bytes bytes;
  for (const Word word : words) {
    for (int shift = 0; shift < 32; shift += 8) {
      bytes.push_back(static_cast<std::uint8_t>(word >> shift));
    }
  }
  return bytes;
}

Words unpack(const Bytes& bytes) {
  Words words(bytes.size() / 4);
  for (std::size_t i = 0; i < 4 * words.size(); ++i) {
    words[i / 4] |= Word{bytes[i]} << (8 * (i % 4));
  }
  return words;
}

std::int64_t difference(Frame one, Frame other) {
  return static_cast<std::int64_t>(one) - static_cast<std::int64_t>(other);
}

}  // namespace

// FNV-1a.
Word checksum(const Bytes& state) {
  Word hash = 0x811C9DC5;
  for (const std::uint8_t byte : state) {
    hash = (hash ^ byte) * 0x01000193;
  }
  return hash;
}

Bytes Game::save() const {
  return pack(positions_);
}

void Game::load(const Bytes& state) {
  positions_ = unpack(state);
}

void Game::advance(Frame /*frame*/, const Words& inputs) {
  for (Seat seat = 0; seat < inputs.size(); ++seat) {
    positions_[seat] = 31 * positions_[seat] + inputs[seat] + wind_;
  }
}

Session::Session(Game& game, Seat seat, std::size_t players, Frame input_delay)
    : game_(game), seat_(seat), input_delay_(input_delay) {
  if (input_delay > kMaxInputDelay) {
    throw std::invalid_argument("input_delay must be at most " + std::to_string(kMaxInputDelay));
  }
  for (Seat other = 0; other < players; ++other) {
    if (other != seat) {
      peers_[other].acked = input_delay;
    }
  }
  inputs_.assign(players, Words(input_delay));
  states_[0] = game.save();
  checksums_.push_back(checksum(states_[0]));
}

void Session::add_local_input(Word buttons) {
  Words& mine = inputs_[seat_];
  if (mine.size() == frame_ + input_delay_) {
    mine.push_back(buttons);
  }
}

void Session::receive(Time now, Seat sender, const Bytes& datagram) {
  const Words words = unpack(datagram);
  if (peers_.count(sender) == 0 || words.size() < kHeaderWords) {
    return;
  }
  const Frame ack = words[0];
  const Frame checked = words[1];
  const Word their_checksum = words[2];
  const Frame first = words[3];
  const Frame end = first + words.size() - kHeaderWords;

  Peer& peer = peers_[sender];
  peer.heard_at = now;
  peer.acked = std::max(peer.acked, ack);
  Words& theirs = inputs_[sender];
  if (first <= theirs.size() && theirs.size() <= end) {
    for (Frame frame = theirs.size(); frame < end; ++frame) {
      theirs.push_back(words[kHeaderWords + frame - first]);
    }
    peer.lead = difference(end, ack);
  }
  if (checked <= checked_ && their_checksum != checksums_[checked]) {
    desynced_ = true;
  }
}

std::vector<Datagram> Session::update(Time now) {
  watch_peers(now);
  if (timed_out_) {
    return {};
  }
  correct_guesses();
  if (may_advance(now)) {
    simulate(frame_);
    ++frame_;
    // Time sync: a peer that is ahead has all the rollbacks, so it slows down.
    const Time length = is_ahead() ? kFrameMs * 5 / 4 : kFrameMs;
    next_frame_at_ = std::max(next_frame_at_, now - kFrameMs) + length;
  }
  std::vector<Datagram> sends;
  for (const auto& [seat, peer] : peers_) {
    sends.push_back({seat, datagram(seat)});
  }
  return sends;
}

void Session::watch_peers(Time now) {
  if (!started_at_) {
    started_at_ = now;
  }
  running_ = true;
  for (const auto& [seat, peer] : peers_) {
    if (!peer.heard_at) {
      running_ = false;
    }
    if (now - peer.heard_at.value_or(*started_at_) >= kTimeoutMs) {
      timed_out_ = true;
    }
  }
}

void Session::correct_guesses() {
  for (Frame frame = checked_; frame < frame_; ++frame) {
    if (used_.at(frame) != inputs_for(frame)) {
      roll_back(frame);
      break;
    }
  }
  Frame known = frame_;
  for (const Words& inputs : inputs_) {
    known = std::min(known, inputs.size());
  }
  while (checked_ < known) {
    states_.erase(checked_);
    used_.erase(checked_);
    ++checked_;
    checksums_.push_back(checksum(states_.at(checked_)));
  }
}

void Session::roll_back(Frame first_wrong) {
  game_.load(states_.at(first_wrong));
  for (Frame frame = first_wrong; frame < frame_; ++frame) {
    simulate(frame);
  }
}

bool Session::may_advance(Time now) const {
  const bool has_input = inputs_[seat_].size() > frame_ + input_delay_;
  const bool may_guess = frame_ - checked_ < kMaxPrediction;
  return running_ && has_input && may_guess && now >= next_frame_at_;
}

// Each seat's real input, or else a guess: the last that it gave.
Words Session::inputs_for(Frame frame) const {
  Words chosen;
  for (const Words& inputs : inputs_) {
    chosen.push_back(inputs.empty() ? 0 : inputs[std::min(frame, inputs.size() - 1)]);
  }
  return chosen;
}

void Session::simulate(Frame frame) {
  used_[frame] = inputs_for(frame);
  game_.advance(frame, used_[frame]);
  states_[frame + 1] = game_.save();
}

// Latency adds to the lead that each end sees, so half their difference is the true lead.
bool Session::is_ahead() const {
  return std::any_of(peers_.begin(), peers_.end(), [this](const auto& entry) {
    const auto& [seat, peer] = entry;
    const std::int64_t lead = difference(inputs_[seat_].size(), inputs_[seat].size());
    return lead - peer.lead > 2;
  });
}

Bytes Session::datagram(Seat seat) const {
  const Words& mine = inputs_[seat_];
  const Frame first = peers_.at(seat).acked;  // Resend every input that has not been acknowledged.
  const auto ack = static_cast<Word>(inputs_[seat].size());
  Words words = {ack, static_cast<Word>(checked_), checksums_.back(), static_cast<Word>(first)};
  for (Frame frame = first; frame < mine.size(); ++frame) {
    words.push_back(mine[frame]);
  }
  return pack(words);
}

}  // namespace peers
