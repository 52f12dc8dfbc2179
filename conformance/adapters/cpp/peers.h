// A small peer-to-peer rollback library, and a tiny game to play on it.
//
// Each peer simulates a frame without waiting for the others' inputs, and guesses that they are
// unchanged. When a guess proves wrong, it loads the state from before that frame and simulates
// again.
//
// There is one kind of datagram, which goes to every peer in every update. It is a list of
// little-endian 32-bit words:
//
//     ack       how many of the receiver's inputs the sender has
//     checked   how many frames the sender has simulated with no guess
//     checksum  of its state after those frames
//     first     the frame of the first input
//     input...  the sender's inputs that the receiver has not acknowledged
//
// The match ends for everyone when a peer falls silent. A session trusts its peers and the UDP
// checksum, and keeps every input in memory.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace peers {

using Time = std::int64_t;  // In milliseconds.
using Frame = std::size_t;
using Seat = std::size_t;
using Bytes = std::vector<std::uint8_t>;
using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr Time kFrameMs = 16;
constexpr Time kTimeoutMs = 2000;
constexpr Frame kMaxPrediction = 8;  // How many frames a session may simulate on guesses.
constexpr Frame kMaxInputDelay = 6;
constexpr std::size_t kHeaderWords = 4;
// Each of two peers can get only so far ahead of what it has heard from the other.
constexpr std::size_t kMaxDatagram = 4 * (kHeaderWords + 2 * (kMaxPrediction + kMaxInputDelay + 1));

Word checksum(const Bytes& state);

// Stands for your game. A session calls `save`, `load` and `advance`.
class Game {
 public:
  explicit Game(std::size_t players) : positions_(players) {}
  virtual ~Game() = default;

  Bytes save() const;
  void load(const Bytes& state);
  virtual void advance(Frame frame, const Words& inputs);
  void raise_wind() { ++wind_; }

 private:
  Words positions_;
  Word wind_ = 1;
};

struct Datagram {
  Seat to;
  Bytes bytes;
};

// One player's end of a match. Every player must give the same `input_delay`.
class Session {
 public:
  Session(Game& game, Seat seat, std::size_t players, Frame input_delay);

  // Only the first call in each frame counts, since its input may have been sent.
  void add_local_input(Word buttons);
  void receive(Time now, Seat sender, const Bytes& datagram);
  // Simulates at most one new frame, and returns the datagrams to send.
  std::vector<Datagram> update(Time now);

  Frame frame() const { return frame_; }     // The next to simulate.
  bool running() const { return running_; }  // Whether every peer has been heard from.
  bool timed_out() const { return timed_out_; }
  bool desynced() const { return desynced_; }

 private:
  struct Peer {
    Frame acked = 0;        // How many of our inputs it has.
    std::int64_t lead = 0;  // How many frames it thinks that it is ahead of us.
    std::optional<Time> heard_at;
  };

  void watch_peers(Time now);
  void correct_guesses();
  void roll_back(Frame first_wrong);
  bool may_advance(Time now) const;
  Words inputs_for(Frame frame) const;
  void simulate(Frame frame);
  bool is_ahead() const;
  Bytes datagram(Seat seat) const;

  Game& game_;
  Seat seat_;
  Frame input_delay_;
  std::map<Seat, Peer> peers_;
  // The real inputs, by seat and then by frame. The first few frames have none.
  std::vector<Words> inputs_;
  // For each frame that may yet be rolled back: the state before it, and the inputs that it was
  // simulated with.
  std::map<Frame, Bytes> states_;
  std::map<Frame, Words> used_;
  Frame checked_ = 0;  // How many frames are known to be right.
  Words checksums_;    // By that count.
  Frame frame_ = 0;
  std::optional<Time> started_at_;
  Time next_frame_at_ = 0;
  bool running_ = false;
  bool timed_out_ = false;
  bool desynced_ = false;
};

}  // namespace peers
