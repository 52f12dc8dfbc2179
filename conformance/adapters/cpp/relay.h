// A small lockstep netcode: players send inputs to a relay, which sends back frames.
//
// The host hands each datagram to `receive`, and calls `tick` for the ones to send. A datagram is
// a list of little-endian 32-bit words:
//
//     JOIN user, or WATCH user  player or spectator to server, until it is answered
//     WELCOME seat start        the answer: the player's first input is for frame `start`
//     DATA ack first word...    both ways, in every tick
//     LEAVE                     to the server, once. If it is lost, the timeout serves
//
// Anyone may join at any time, and replays the match from frame 0. An empty seat plays 0. A user
// who joins again from another address, within kRejoinMs, gets its seat back.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace relay {

using Time = std::int64_t;  // In milliseconds.
using Bytes = std::vector<std::uint8_t>;
using Word = std::uint32_t;
using Words = std::vector<Word>;
using Address = std::pair<int, int>;  // A machine, and a port that is new for each connection.

constexpr Time kTimeoutMs = 2000;
constexpr Time kConnectTimeoutMs = 5000;
constexpr Time kRejoinMs = 4000;  // How long the server waits for a member who has fallen silent.
constexpr std::size_t kMaxWords = 64;
constexpr std::size_t kMaxDatagram = 4 * (3 + kMaxWords);

struct Datagram {
  Address to;
  Bytes bytes;
};

struct Frame {
  std::size_t number;
  Words inputs;   // A word for each seat.
  Word checksum;  // Stands for the game's state after the frame.
};

// Names an outgoing datagram for a log.
const char* kind_name(const Bytes& datagram);

// One end of a link that delivers words once and in order.
class Stream {
 public:
  void receive(Time now, const Words& words);
  // Carries the next part of `outgoing`, which holds every word since the link began.
  Bytes datagram(Time now, const Words& outgoing);

  const Words& incoming() const { return incoming_; }
  Time silence(Time now) const { return now - heard_at_; }

 private:
  std::size_t sent_ = 0;  // This and the next count outgoing words.
  std::size_t acked_ = 0;
  Words incoming_;
  std::map<std::size_t, Word> early_;  // Words that wait behind a gap, by index.
  Time heard_at_ = 0;
  Time resend_at_ = 0;
};

class Server {
 public:
  explicit Server(int seats) : seats_(static_cast<Word>(seats)) {}

  void receive(Time now, Address address, const Bytes& datagram);
  std::vector<Datagram> tick(Time now);

 private:
  // What the server knows of a player or spectator.
  struct Member {
    Word user = 0;
    Stream stream;
    Word seat = 0;
    Word start = 0;
    bool wants_welcome = false;
  };

  void admit(Address address, Word user, bool is_player);
  void drop(Address address);
  // Returns nothing if there is no player, or some player's input has yet to come.
  std::optional<Words> next_frame() const;

  Word seats_;
  Word seats_taken_ = 0;
  std::map<Address, Member> members_;
  std::set<Word> gone_;  // Users, so that a delayed JOIN brings nobody back.
  Words history_;        // Every frame, as a word for each seat.
  Word frames_ = 0;
};

// A player, or a spectator, who gets the frames and gives no input.
class Client {
 public:
  Client(int user, int seats, Address server, bool spectator)
      : user_(static_cast<Word>(user)),
        seats_(static_cast<Word>(seats)),
        server_(std::move(server)),
        spectator_(spectator) {}

  void receive(Time now, Address address, const Bytes& datagram);
  // Returns false if the player must wait, and give it again later.
  bool give_input(Word word);
  // Plays the frames that have arrived since the last call, and returns them.
  std::vector<Frame> play_frames();
  std::vector<Datagram> tick(Time now);
  void leave() { leaving_ = true; }

  bool spectator() const { return spectator_; }
  bool connected() const { return connected_; }
  bool timed_out() const { return timed_out_; }
  Word seat() const { return seat_; }

 private:
  Word user_;
  Word seats_;
  Address server_;
  bool spectator_;

  Stream stream_;
  Words inputs_;  // Every input that the player has given.
  Word seat_ = 0;
  Word start_ = 0;
  std::size_t frames_ = 0;
  Word checksum_ = 0;

  Time join_at_ = 0;
  std::optional<Time> give_up_at_;
  bool connected_ = false;
  bool timed_out_ = false;
  bool leaving_ = false;
};

}  // namespace relay
