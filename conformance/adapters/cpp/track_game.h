// A small snapshot game: players run along a track, and fire shots.
//
// The host hands each datagram to `receive`, and calls `tick` every kTickMs for the ones to send.
// Players are numbered from 0. Datagrams are little-endian:
//
//     to the server, in every tick:  u32 number of the first command, u8 buttons of each
//     to a player, every third tick: u32 time, u32 number of its last command that ran,
//                                    and for each avatar u8 player, i32 x, i8 speed, u32 shots
//
// A player joins with its first datagram.

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <vector>

namespace track_game {

using Time = std::int64_t;  // In milliseconds.
using Bytes = std::vector<std::uint8_t>;

constexpr int kTickMs = 20;
constexpr int kMaxPlayers = 4;
constexpr int kTopSpeed = 3;             // Units in a tick. Speed changes by 1 in a tick.
constexpr std::size_t kMaxPending = 64;  // A player with this many unacknowledged commands waits.
constexpr std::size_t kCommandsHeaderSize = 4;
constexpr std::size_t kMaxDatagram = kCommandsHeaderSize + kMaxPending;

// What a player holds in one tick. Each tick's buttons are one command.
struct Buttons {
  bool left = false;
  bool right = false;
  bool fire = false;
};

struct Avatar {
  std::int64_t x = 0;  // Wider than on the wire, so that a damaged one cannot overflow.
  int speed = 0;
  std::uint32_t shots = 0;
};

// An avatar as a player sees it.
struct Sprite {
  double x;
  std::uint32_t shots;
};

struct Snapshot {
  Time time = 0;
  std::uint32_t ack = 0;
  std::map<int, Avatar> avatars;  // By player.
};

struct Datagram {
  int to;
  Bytes bytes;
};

class Server {
 public:
  void receive(int player, const Bytes& datagram);
  void push(int player);
  void remove(int player);
  std::vector<Datagram> tick(Time now);
  std::map<int, Avatar> avatars() const;

 private:
  // What the server knows of a player.
  struct Member {
    Avatar avatar;
    std::uint32_t ack = 0;   // The number of the last command that ran.
    std::size_t credit = 0;  // Each command costs 1, and each tick earns 1.
  };

  std::map<int, Member> members_;
  std::set<int> gone_;  // So that a delayed datagram brings nobody back.
  std::uint64_t ticks_ = 0;
};

class Client {
 public:
  explicit Client(int player) : player_(player) {}

  void receive(const Bytes& datagram);
  // Call this once in a tick. It returns false if the player must wait.
  bool give_input(Buttons buttons);
  // Returns the datagram for the server, which repeats every pending command.
  Bytes tick();
  // Returns what to show for each player.
  std::map<int, Sprite> draw() const;

  int player() const { return player_; }
  bool joined() const { return !snapshots_.empty(); }

 private:
  void advance_playback();

  int player_;
  Avatar predicted_;
  std::deque<Buttons> pending_;      // The commands that the server has not acknowledged.
  std::uint32_t first_pending_ = 1;  // The number of the first of them.
  std::deque<Snapshot> snapshots_;   // Oldest first.
  Time playback_ = 0;                // The server's time at which other players are drawn.
};

}  // namespace track_game
