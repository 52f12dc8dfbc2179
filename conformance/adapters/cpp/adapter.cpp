// A tickspec adapter. Build it, and run `tickspec check -- ./adapter`.

#include <exception>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "json.h"
#include "replica.h"  // role: replica
#include "role.h"
#include "stack.h"  // role: stack
#include "stdio_loop.h"

namespace {

std::vector<Role> all_roles() {
  std::vector<Role> roles;
  roles.push_back(stack_role());    // role: stack
  roles.push_back(replica_role());  // role: replica
  return roles;
}

class Adapter {
 public:
  Json handle(const Json& request) {
    const std::string& op = request.at("op").as_string();
    if (op == "hello") {
      return hello();
    }
    if (op == "reset") {
      reset(request.at("role").as_string(), request.at("config"));
      return Json::Object{};
    }
    if (!node_) {
      throw std::runtime_error("no case has begun: send reset first");
    }
    if (op == "step") {
      return node_->step(request);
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

  void reset(const std::string& name, const Json& config) {
    node_ = nullptr;  // A reset that fails must not leave the old case running.
    for (const Role& role : roles_) {
      if (role.name == name) {
        node_ = role.make_node(config);
        return;
      }
    }
    throw std::runtime_error("unknown role: " + name);
  }

  std::vector<Role> roles_ = all_roles();
  std::unique_ptr<Node> node_;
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
