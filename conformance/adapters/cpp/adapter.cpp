// A tickspec adapter. Build it, and run `tickspec check -- ./adapter`.

#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "json.h"
#include "replica.h"  // role: replica
#include "role.h"
#include "rollback.h"  // role: rollback
#include "stack.h"     // role: stack
#include "stdio_loop.h"
#include "virtual_clock.h"

namespace {

std::vector<Role> all_roles() {
  std::vector<Role> roles;
  roles.push_back(stack_role());    // role: stack
  roles.push_back(replica_role());  // role: replica
  // only for rollback: roles.push_back(rollback_role());
  return roles;
}

// Runs a role's node on a clock of its own.
class ClockedNode : public Node {
 public:
  ClockedNode(const Role& role, Json config)
      : role_(role),
        config_(std::move(config)),
        clock_(config_.at("seed").as_integer<std::uint32_t>(),
               config_.at("node").as_integer<std::uint32_t>()) {}

  Json step(const Json& request) override {
    Json reply;
    clock_.run(request.at("now").as_integer<std::int64_t>(), [&] {
      // `now` may start anywhere, so a node that was made at `reset` would see its clock jump.
      if (!node_) {
        node_ = role_.make_node(config_);
      }
      reply = node_->step(request);
    });
    return reply;
  }

 private:
  const Role& role_;
  Json config_;
  VirtualClock clock_;
  std::unique_ptr<Node> node_;
};

class Adapter {
 public:
  Json handle(const Json& request) {
    const std::string& op = request.at("op").as_string();
    if (op == "hello") {
      return hello();
    }
    auto& node = nodes_[request["node"].dump()];
    if (op == "reset") {
      node = nullptr;  // A reset that fails must not leave the old case running.
      node = make_node(request.at("role").as_string(), request.at("config"));
      return Json::Object{};
    }
    if (!node) {
      throw std::runtime_error("no case has begun: send reset first");
    }
    if (op == "step") {
      return node->step(request);
    }
    throw std::runtime_error("unknown op: " + op);
  }

 private:
  Json hello() const {
    Json reply = Json::Object{{"protocol", 1}, {"name", "cpp"}, {"packets", "bytes"}};
    Json::Array names;
    for (const Role& role : roles_) {
      names.emplace_back(role.name);
      reply.set(role.name, role.hello);
    }
    reply.set("roles", names);
    return reply;
  }

  std::unique_ptr<Node> make_node(const std::string& name, const Json& config) const {
    for (const Role& role : roles_) {
      if (role.name == name) {
        return std::make_unique<ClockedNode>(role, config);
      }
    }
    throw std::runtime_error("unknown role: " + name);
  }

  std::vector<Role> roles_ = all_roles();
  // By the `node` of their requests, which only `many_nodes` brings.
  std::map<std::string, std::unique_ptr<Node>> nodes_;
};

}  // namespace

int main() {
  try {
    Adapter adapter;
    serve([&adapter](const Json& request) { return adapter.handle(request); });
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
