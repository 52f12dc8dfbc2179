#include "stack.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "hex.h"
#include "json.h"
#include "relay.h"

namespace {

constexpr int kHashEvery = 8;  // stack.state.agree: a hash for some frames is enough.

Json stack_hello() {
  return Json::Object{
      {"server", true},
      {"max_players", 4},
      {"timeout_ms", relay::kTimeoutMs},
      {"max_datagram", relay::kMaxDatagram},
      {"reuse", true},
      {"many_nodes", true},
      // The rest are optional. Declare only those that your netcode has.
      {"connect_timeout_ms", relay::kConnectTimeoutMs},
      {"idles", true},
      {"pauses", true},
      {"leaves", true},
      {"joins", true},
      {"spectators", 2},
      {"rejoins", Json::Array{"resume", "restart"}},
      {"rejoin_ms", relay::kRejoinMs},
      // {"fuzz", true} would add damaged packets to a default check.
      {"recovery_ms", 3000},
      {"max_bytes_per_second", 63 * relay::kMaxDatagram},  // One datagram in each 16 ms tick.
  };
}

relay::Address sender(const Json& arrival) {
  return {arrival.at("from").as_integer(), arrival["connection"].as_integer()};
}

Json sends(const std::vector<relay::Datagram>& datagrams) {
  Json::Array list;
  for (const auto& [to, bytes] : datagrams) {
    list.emplace_back(Json::Object{
        {"to", to.first},
        {"connection", to.second},
        {"packet", to_hex(bytes)},
        {"label", relay::kind_name(bytes)},
    });
  }
  return list;
}

Json confirmed(const std::vector<relay::Frame>& frames) {
  Json::Array list;
  for (const relay::Frame& frame : frames) {
    Json::Array inputs;
    for (const std::uint32_t word : frame.inputs) {
      inputs.emplace_back(Json::Array{word});
    }
    Json entry = Json::Object{{"frame", frame.number}, {"inputs", inputs}};
    if (frame.number % kHashEvery == 0) {
      entry.set("hash", frame.checksum);
    }
    list.push_back(std::move(entry));
  }
  return list;
}

class StackServer : public Node {
 public:
  explicit StackServer(int players) : server_(players) {}

  Json step(const Json& request) override {
    const auto now = request.at("now").as_integer<relay::Time>();
    for (const Json& arrival : request["receive"].as_array()) {
      server_.receive(now, sender(arrival), from_hex(arrival.at("packet").as_string()));
    }
    return Json::Object{{"send", sends(server_.tick(now))}};
  }

 private:
  relay::Server server_;
};

class StackClient : public Node {
 public:
  explicit StackClient(const relay::Client& client) : unconnected_(client), client_(client) {}

  Json step(const Json& request) override {
    const auto now = request.at("now").as_integer<relay::Time>();
    if (request["rejoin"].as_bool()) {
      client_ = unconnected_;  // A restart needs nothing, since it is a new StackClient.
    }
    for (const Json& arrival : request["receive"].as_array()) {
      client_.receive(now, sender(arrival), from_hex(arrival.at("packet").as_string()));
    }
    if (request["leave"].as_bool()) {
      client_.leave();
    }

    Json reply = Json::Object{};
    if (client_.connected()) {
      reply.set("state", "playing");
      if (!client_.spectator()) {
        reply.set("seat", client_.seat());
        reply.set("took", client_.give_input(request.at("input").as_integer<std::uint32_t>()));
      }
      reply.set("confirmed", confirmed(client_.play_frames()));
    }
    reply.set("send", sends(client_.tick(now)));
    if (client_.timed_out()) {
      reply.set("state", "disconnected");
    }
    return reply;
  }

 private:
  relay::Client unconnected_;
  relay::Client client_;
};

std::unique_ptr<Node> make_stack_node(const Json& config) {
  const int node = config.at("node").as_integer();
  const int players = config.at("players").as_integer();
  const int server = players;  // The players come first, then the server, then spectators.
  if (node == server) {
    return std::make_unique<StackServer>(players);
  }
  return std::make_unique<StackClient>(relay::Client(node, players, {server, 0}, node > server));
}

}  // namespace

Role stack_role() {
  return {"stack", stack_hello(), make_stack_node};
}
