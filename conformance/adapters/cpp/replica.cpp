#include "replica.h"

#include <memory>

#include "hex.h"
#include "json.h"
#include "track_game.h"

namespace {

namespace game = track_game;

Json replica_hello() {
  return Json::Object{
      {"tick_ms", game::kTickMs},
      {"max_players", game::kMaxPlayers},
      {"reuse", true},
      {"many_nodes", true},
      // Declare only those of the rest that your game has.
      {"predict_ms", 1000},  // kMaxPending ticks, less the wait for a snapshot.
      {"coast_ms", (game::kTopSpeed - 1) * game::kTickMs},
      {"smooth", true},
      {"actions", "exactly_once"},
      {"max_speed", game::kTopSpeed * 1000.0 / game::kTickMs},
      {"max_datagram", game::kMaxDatagram},
      {"pushes", true},
      {"leaves", true},
      {"fuzz", true},
  };
}

class ReplicaServer : public Node {
 public:
  Json step(const Json& request) override {
    for (const Json& arrival : request["receive"].as_array()) {
      server_.receive(arrival.at("from").as_integer(), from_hex(arrival.at("packet").as_string()));
    }
    for (const Json& player : request["push"].as_array()) {
      server_.push(player.as_integer());
    }
    for (const Json& player : request["leave"].as_array()) {
      server_.remove(player.as_integer());
    }

    Json::Array sends;
    for (const auto& [to, bytes] : server_.tick(request.at("now").as_integer<game::Time>())) {
      sends.emplace_back(Json::Object{{"to", to}, {"packet", to_hex(bytes)}});
    }
    Json::Array entities;
    for (const auto& [id, avatar] : server_.avatars()) {
      entities.emplace_back(Json::Object{{"id", id}, {"x", avatar.x}, {"actions", avatar.shots}});
    }
    return Json::Object{{"send", sends}, {"entities", entities}};
  }

 private:
  game::Server server_;
};

class ReplicaClient : public Node {
 public:
  ReplicaClient(int player, int server) : client_(player), server_(server) {}

  Json step(const Json& request) override {
    for (const Json& arrival : request["receive"].as_array()) {
      client_.receive(from_hex(arrival.at("packet").as_string()));
    }
    const int move = request.at("move").as_integer();
    game::Buttons buttons;
    buttons.left = move < 0;
    buttons.right = move > 0;
    buttons.fire = request["action"].as_bool();
    const bool accepted = client_.give_input(buttons);

    Json::Array sends;
    sends.emplace_back(Json::Object{{"to", server_}, {"packet", to_hex(client_.tick())}});
    Json::Array entities;
    for (const auto& [id, sprite] : client_.draw()) {
      entities.emplace_back(Json::Object{{"id", id}, {"x", sprite.x}, {"actions", sprite.shots}});
    }
    Json reply = Json::Object{{"send", sends}, {"entities", entities}};
    reply.set("took", accepted && buttons.fire);
    if (client_.joined()) {
      reply.set("own", client_.player());
    }
    return reply;
  }

 private:
  game::Client client_;
  int server_;
};

std::unique_ptr<Node> make_replica_node(const Json& config) {
  const int node = config.at("node").as_integer();
  const int server = config.at("players").as_integer();  // It comes after the players.
  if (node == server) {
    return std::make_unique<ReplicaServer>();
  }
  return std::make_unique<ReplicaClient>(node, server);
}

}  // namespace

Role replica_role() {
  return {"replica", replica_hello(), make_replica_node};
}
