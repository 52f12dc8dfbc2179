#include "relay.h"

#include <algorithm>
#include <array>
#include <utility>

namespace relay {
namespace {

enum Kind : Word { kJoin, kWatch, kWelcome, kData, kLeave };

constexpr Word kNoSeat = 0xFFFFFFFF;  // A spectator's seat.
constexpr Time kRetryMs = 100;
constexpr std::size_t kMaxAhead = 32;  // How many inputs a player may give before one comes back.

Bytes pack(const Words& words) {
  Bytes bytes;
  for (const Word word : words) {
    for (int shift = 0; shift < 32; shift += 8) {
      bytes.push_back(static_cast<std::uint8_t>(word >> shift));
    }
  }
  return bytes;
}

// Returns no words unless there is a whole number of them.
Words unpack(const Bytes& bytes) {
  if (bytes.size() % 4 != 0) {
    return {};
  }
  Words words(bytes.size() / 4);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    words[i / 4] |= Word{bytes[i]} << (8 * (i % 4));
  }
  return words;
}

}  // namespace

const char* kind_name(const Bytes& datagram) {
  constexpr std::array kNames = {"JOIN", "WATCH", "WELCOME", "DATA", "LEAVE"};
  return kNames.at(datagram.at(0));
}

void Stream::receive(Time now, const Words& words) {
  heard_at_ = now;
  if (words.size() < 3 || words[0] != kData) {
    return;
  }
  acked_ = std::max<std::size_t>(acked_, words[1]);
  const std::size_t first = words[2];
  for (std::size_t i = 3; i < words.size(); ++i) {
    const std::size_t index = first + i - 3;
    if (index >= incoming_.size()) {
      early_[index] = words[i];
    }
  }
  while (!early_.empty() && early_.begin()->first == incoming_.size()) {
    incoming_.push_back(early_.begin()->second);
    early_.erase(early_.begin());
  }
}

Bytes Stream::datagram(Time now, const Words& outgoing) {
  if (now >= resend_at_) {
    resend_at_ = now + kRetryMs;
    sent_ = acked_;  // Resend whatever has not been acknowledged.
  }
  // A damaged ack may lie past the end.
  const std::size_t first = std::min(std::max(sent_, acked_), outgoing.size());
  sent_ = std::min(first + kMaxWords, outgoing.size());
  Words words = {kData, static_cast<Word>(incoming_.size()), static_cast<Word>(first)};
  for (std::size_t i = first; i < sent_; ++i) {
    words.push_back(outgoing[i]);
  }
  return pack(words);
}

void Server::receive(Time now, Address address, const Bytes& datagram) {
  const Words words = unpack(datagram);
  const bool is_greeting = words.size() == 2 && (words[0] == kJoin || words[0] == kWatch);
  if (is_greeting && members_.count(address) == 0 && gone_.count(words[1]) == 0) {
    admit(address, words[1], words[0] == kJoin);
  }
  const auto found = members_.find(address);
  if (found == members_.end()) {
    return;
  }
  Member& member = found->second;
  member.stream.receive(now, words);
  if (is_greeting) {
    member.wants_welcome = true;
  } else if (words == Words{kLeave}) {
    drop(address);
  }
}

std::vector<Datagram> Server::tick(Time now) {
  while (const auto frame = next_frame()) {
    history_.insert(history_.end(), frame->begin(), frame->end());
    ++frames_;
  }
  std::vector<Datagram> sends;
  std::vector<Address> silent;
  for (auto& [address, member] : members_) {
    if (member.stream.silence(now) > kRejoinMs) {
      silent.push_back(address);
    } else if (member.wants_welcome) {
      member.wants_welcome = false;
      sends.push_back({address, pack({kWelcome, member.seat, member.start})});
    } else {
      sends.push_back({address, member.stream.datagram(now, history_)});
    }
  }
  for (const Address& address : silent) {
    drop(address);
  }
  return sends;
}

void Server::admit(Address address, Word user, bool is_player) {
  const auto is_user = [user](const auto& entry) { return entry.second.user == user; };
  const auto old = std::find_if(members_.begin(), members_.end(), is_user);
  Word seat = kNoSeat;
  if (old != members_.end()) {
    // stack.rejoin.recover: the seat stays, and all else begins anew.
    seat = old->second.seat;
    members_.erase(old);
  } else if (is_player) {
    if (seats_taken_ == seats_) {
      return;
    }
    seat = seats_taken_++;
  }
  Member& member = members_[address];
  member.user = user;
  member.seat = seat;
  member.start = frames_;
}

void Server::drop(Address address) {
  gone_.insert(members_.at(address).user);
  members_.erase(address);
}

std::optional<Words> Server::next_frame() const {
  Words frame(seats_);
  int players = 0;
  for (const auto& [address, member] : members_) {
    if (member.seat == kNoSeat) {
      continue;
    }
    const Word index = frames_ - member.start;
    if (index >= member.stream.incoming().size()) {
      return std::nullopt;
    }
    frame[member.seat] = member.stream.incoming()[index];
    ++players;
  }
  if (players == 0) {
    return std::nullopt;
  }
  return frame;
}

void Client::receive(Time now, Address address, const Bytes& datagram) {
  if (address != server_) {
    return;
  }
  const Words words = unpack(datagram);
  stream_.receive(now, words);
  if (words.size() == 3 && words[0] == kWelcome) {
    seat_ = words[1];
    start_ = words[2];
    connected_ = true;
  }
}

bool Client::give_input(Word word) {
  if (!connected_ || start_ + inputs_.size() >= frames_ + kMaxAhead) {
    return false;
  }
  inputs_.push_back(word);
  return true;
}

std::vector<Frame> Client::play_frames() {
  std::vector<Frame> played;
  while ((frames_ + 1) * seats_ <= stream_.incoming().size()) {
    Words inputs;
    for (Word seat = 0; seat < seats_; ++seat) {
      inputs.push_back(stream_.incoming()[frames_ * seats_ + seat]);
      checksum_ = checksum_ * 31 + inputs.back();
    }
    played.push_back({frames_, std::move(inputs), checksum_});
    ++frames_;
  }
  return played;
}

std::vector<Datagram> Client::tick(Time now) {
  if (leaving_) {
    return {{server_, pack({kLeave})}};
  }
  if (!give_up_at_) {
    give_up_at_ = now + kConnectTimeoutMs;
  }
  const bool overdue = connected_ ? stream_.silence(now) > kTimeoutMs : now > *give_up_at_;
  timed_out_ = timed_out_ || overdue;
  if (timed_out_) {
    return {};
  }
  if (connected_) {
    return {{server_, stream_.datagram(now, inputs_)}};
  }
  if (now < join_at_) {
    return {};
  }
  join_at_ = now + kRetryMs;
  return {{server_, pack({spectator_ ? kWatch : kJoin, user_})}};
}

}  // namespace relay
