#include "track_game.h"

#include <algorithm>
#include <optional>

namespace track_game {
namespace {

constexpr std::int64_t kSpawnSpacing = 100;
constexpr std::int64_t kPushDistance = 50;
constexpr int kSnapshotTicks = 3;
constexpr Time kPlaybackDelayMs = 100;  // How far behind the newest snapshot others are drawn.
constexpr std::size_t kMaxCredit = kMaxPending;  // Enough for a whole backlog after an outage.

constexpr std::size_t kSnapshotHeaderSize = 8;
constexpr std::size_t kAvatarSize = 10;
constexpr int kLeftBit = 1;
constexpr int kRightBit = 2;
constexpr int kFireBit = 4;

// Runs one command. The server and the prediction share this.
Avatar simulate(Avatar avatar, Buttons buttons) {
  const int wanted = (buttons.right ? kTopSpeed : 0) - (buttons.left ? kTopSpeed : 0);
  avatar.speed += std::clamp(wanted - avatar.speed, -1, 1);
  avatar.x += avatar.speed;
  if (buttons.fire) {
    ++avatar.shots;
  }
  return avatar;
}

void append_u32(Bytes& bytes, std::uint32_t value) {
  for (int shift = 0; shift < 32; shift += 8) {
    bytes.push_back(static_cast<std::uint8_t>(value >> shift));
  }
}

std::uint32_t read_u32(const Bytes& bytes, std::size_t at) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    value |= std::uint32_t{bytes[at + i]} << (8 * i);
  }
  return value;
}

std::uint8_t encode_buttons(Buttons buttons) {
  return static_cast<std::uint8_t>((buttons.left ? kLeftBit : 0) | (buttons.right ? kRightBit : 0) |
                                   (buttons.fire ? kFireBit : 0));
}

Buttons decode_buttons(std::uint8_t bits) {
  return {(bits & kLeftBit) != 0, (bits & kRightBit) != 0, (bits & kFireBit) != 0};
}

Bytes encode_snapshot(const Snapshot& snapshot) {
  Bytes bytes;
  append_u32(bytes, static_cast<std::uint32_t>(snapshot.time));
  append_u32(bytes, snapshot.ack);
  for (const auto& [player, avatar] : snapshot.avatars) {
    bytes.push_back(static_cast<std::uint8_t>(player));
    append_u32(bytes, static_cast<std::uint32_t>(avatar.x));
    bytes.push_back(static_cast<std::uint8_t>(avatar.speed));
    append_u32(bytes, avatar.shots);
  }
  return bytes;
}

std::optional<Snapshot> decode_snapshot(const Bytes& bytes) {
  if (bytes.size() < kSnapshotHeaderSize ||
      (bytes.size() - kSnapshotHeaderSize) % kAvatarSize != 0) {
    return std::nullopt;
  }
  Snapshot snapshot{read_u32(bytes, 0), read_u32(bytes, 4), {}};
  for (std::size_t at = kSnapshotHeaderSize; at < bytes.size(); at += kAvatarSize) {
    const int player = bytes[at];
    if (player >= kMaxPlayers) {
      return std::nullopt;
    }
    snapshot.avatars[player] = {static_cast<std::int32_t>(read_u32(bytes, at + 1)),
                                static_cast<std::int8_t>(bytes[at + 5]), read_u32(bytes, at + 6)};
  }
  return snapshot;
}

}  // namespace

void Server::receive(int player, const Bytes& datagram) {
  if (player >= kMaxPlayers || gone_.count(player) != 0 || datagram.size() < kCommandsHeaderSize) {
    return;
  }
  const auto [entry, is_new] = members_.try_emplace(player);
  Member& member = entry->second;
  if (is_new) {
    member.avatar.x = kSpawnSpacing * (player + 1);
    member.credit = kMaxCredit;
  }
  std::uint32_t number = read_u32(datagram, 0);
  for (std::size_t at = kCommandsHeaderSize; at < datagram.size(); ++at, ++number) {
    // Commands run once and in order. One that must wait will be sent again.
    if (number == member.ack + 1 && member.credit > 0) {
      member.avatar = simulate(member.avatar, decode_buttons(datagram[at]));
      member.ack = number;
      --member.credit;
    }
  }
}

void Server::push(int player) {
  if (const auto found = members_.find(player); found != members_.end()) {
    found->second.avatar.x += kPushDistance;
  }
}

void Server::remove(int player) {
  members_.erase(player);
  gone_.insert(player);
}

std::vector<Datagram> Server::tick(Time now) {
  for (auto& [player, member] : members_) {
    member.credit = std::min(member.credit + 1, kMaxCredit);
  }
  ++ticks_;
  if (ticks_ % kSnapshotTicks != 0) {
    return {};
  }
  std::vector<Datagram> sends;
  Snapshot snapshot{now, 0, avatars()};
  for (const auto& [player, member] : members_) {
    snapshot.ack = member.ack;
    sends.push_back({player, encode_snapshot(snapshot)});
  }
  return sends;
}

std::map<int, Avatar> Server::avatars() const {
  std::map<int, Avatar> by_player;
  for (const auto& [player, member] : members_) {
    by_player[player] = member.avatar;
  }
  return by_player;
}

void Client::receive(const Bytes& datagram) {
  const auto snapshot = decode_snapshot(datagram);
  if (!snapshot || snapshot->avatars.count(player_) == 0) {
    return;
  }
  if (joined() && snapshot->time <= snapshots_.back().time) {
    return;
  }
  snapshots_.push_back(*snapshot);

  // Start again from the server's avatar, and replay what it has yet to run.
  while (!pending_.empty() && first_pending_ <= snapshot->ack) {
    pending_.pop_front();
    ++first_pending_;
  }
  predicted_ = snapshot->avatars.at(player_);
  for (const Buttons buttons : pending_) {
    predicted_ = simulate(predicted_, buttons);
  }
}

bool Client::give_input(Buttons buttons) {
  if (!joined() || pending_.size() >= kMaxPending) {
    return false;
  }
  pending_.push_back(buttons);
  predicted_ = simulate(predicted_, buttons);
  return true;
}

Bytes Client::tick() {
  if (joined()) {
    advance_playback();
  }
  Bytes bytes;
  append_u32(bytes, first_pending_);
  for (const Buttons buttons : pending_) {
    bytes.push_back(encode_buttons(buttons));
  }
  return bytes;
}

std::map<int, Sprite> Client::draw() const {
  if (!joined()) {
    return {};
  }
  const Snapshot& before = snapshots_[0];
  const Snapshot& after = snapshots_.size() > 1 ? snapshots_[1] : before;
  double part = 0;
  if (before.time < playback_ && playback_ < after.time) {
    part = static_cast<double>(playback_ - before.time) /
           static_cast<double>(after.time - before.time);
  }
  std::map<int, Sprite> sprites;
  for (const auto& [player, end] : after.avatars) {
    const auto found = before.avatars.find(player);
    const Avatar& start = found != before.avatars.end() ? found->second : end;
    const double x = static_cast<double>(start.x) + part * static_cast<double>(end.x - start.x);
    sprites[player] = {x, start.shots};
  }
  sprites[player_] = {static_cast<double>(predicted_.x), predicted_.shots};
  return sprites;
}

// Waits at the newest snapshot in an outage, and catches up after it.
void Client::advance_playback() {
  const Time newest = snapshots_.back().time;
  playback_ = std::clamp(playback_ + kTickMs, newest - kPlaybackDelayMs, newest);
  while (snapshots_.size() > 1 && snapshots_[1].time <= playback_) {
    snapshots_.pop_front();
  }
}

}  // namespace track_game
