#include "rollback.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "hex.h"
#include "json.h"
#include "peers.h"

namespace {

Json rollback_hello() {
  const Json input_delay = Json::Object{{"values", Json::Array{2, 0, peers::kMaxInputDelay}}};
  return Json::Object{
      {"tick_ms", peers::kFrameMs},
      {"max_players", 4},
      {"timeout_ms", peers::kTimeoutMs},
      {"max_datagram", peers::kMaxDatagram},
      {"reuse", true},
      {"many_nodes", true},
      // The rest are optional. Declare only those that your netcode has.
      {"idles", true},
      {"pauses", true},
      {"frame_ms", Json::Array{7, 33}},
      {"settings", Json::Object{{"input_delay", input_delay}}},
      {"inputs", "exactly_once"},
      {"detects_desyncs", true},
      {"recovery_ms", 1000},
  };
}

// Works out which frames are final, since few rollback libraries will say.
//
// A library guesses at most `window` frames. So once it has simulated frame N, frame N - `window`
// is final, just as it was last simulated.
class FinalFrames {
 public:
  explicit FinalFrames(std::size_t window) : window_(window) {}

  // Call this whenever the game has simulated a frame, in a rollback too.
  void note(std::size_t frame, const peers::Words& inputs, const Json& hash) {
    if (frame < simulated_) {
      ++repeated_;
    }
    simulated_ = std::max(simulated_, frame + 1);
    if (frame < reported_) {
      return;  // Some libraries roll back further than they need.
    }
    Json::Array tokens;
    for (const peers::Word token : inputs) {
      tokens.emplace_back(Json::Array{token});
    }
    frames_[frame] = Json::Object{{"frame", frame}, {"inputs", tokens}, {"hash", hash}};
  }

  // Call this at the end of a step, when no rollback is under way.
  void report(Json& reply) {
    Json::Array confirmed;
    for (; reported_ + window_ < simulated_; ++reported_) {
      confirmed.push_back(std::move(frames_.at(reported_)));
      frames_.erase(reported_);
    }
    if (!confirmed.empty()) {
      // The depth of a rollback shows how far it had guessed. Report it once for each frame.
      reply.set("predicted", repeated_);
    }
    reply.set("confirmed", std::move(confirmed));
    repeated_ = 0;
  }

 private:
  std::size_t window_;
  std::map<std::size_t, Json> frames_;  // Those not yet reported.
  std::size_t reported_ = 0;
  std::size_t simulated_ = 0;
  std::size_t repeated_ = 0;
};

// The game, with a note of each frame that the library has it simulate.
class WatchedGame : public peers::Game {
 public:
  using Game::Game;

  void advance(peers::Frame frame, const peers::Words& inputs) override {
    Game::advance(frame, inputs);
    final_frames_.note(frame, inputs, peers::checksum(save()));
  }

  FinalFrames& final_frames() { return final_frames_; }

 private:
  FinalFrames final_frames_{peers::kMaxPrediction};
};

class RollbackNode : public Node {
 public:
  RollbackNode(peers::Seat seat, std::size_t players, peers::Frame input_delay)
      : seat_(seat), game_(players), session_(game_, seat, players, input_delay) {}

  Json step(const Json& request) override {
    const auto now = request.at("now").as_integer<peers::Time>();
    for (const Json& arrival : request["receive"].as_array()) {
      session_.receive(now, arrival.at("from").as_integer<peers::Seat>(),
                       from_hex(arrival.at("packet").as_string()));
    }
    if (request["spoil"].as_bool()) {
      game_.raise_wind();  // It is not saved, so no rollback undoes this.
    }

    const auto token = request.at("input").as_integer<peers::Word>();
    const bool took = session_.running() && give_input(token);
    Json::Array sends;
    for (const auto& [to, bytes] : session_.update(now)) {
      sends.emplace_back(Json::Object{{"to", to}, {"packet", to_hex(bytes)}});
    }

    if (session_.timed_out()) {
      return Json::Object{{"state", "disconnected"}};
    }
    Json reply = Json::Object{
        {"state", session_.running() ? "playing" : "connecting"},
        {"seat", seat_},
        {"took", took},
        {"send", sends},
        {"desync", session_.desynced()},
    };
    game_.final_frames().report(reply);
    return reply;
  }

 private:
  // Returns whether the library took the token, which it does not say itself.
  //
  // It keeps the first input of each frame, even if that frame then has to wait. It still gets
  // every token, as in a game, in case it wrongly keeps a later one.
  bool give_input(peers::Word token) {
    const bool is_first = session_.frame() != last_input_frame_;
    last_input_frame_ = session_.frame();
    session_.add_local_input(token);
    return is_first;
  }

  peers::Seat seat_;
  WatchedGame game_;
  peers::Session session_;
  std::optional<peers::Frame> last_input_frame_;
};

std::unique_ptr<Node> make_rollback_node(const Json& config) {
  const auto seat = config.at("node").as_integer<peers::Seat>();
  const auto players = config.at("players").as_integer<std::size_t>();
  // It is 0 if `hello` declares no settings.
  const auto input_delay = config["settings"]["input_delay"].as_integer<peers::Frame>();
  return std::make_unique<RollbackNode>(seat, players, input_delay);
}

}  // namespace

Role rollback_role() {
  return {"stack", rollback_hello(), make_rollback_node};
}
