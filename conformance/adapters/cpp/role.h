// What each role gives the adapter.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "json.h"

// One server, player or spectator. It lasts for one case.
class Node {
 public:
  virtual ~Node() = default;
  virtual Json step(const Json& request) = 0;
};

struct Role {
  std::string name;
  Json hello;  // What the reply to `hello` declares under that name.
  std::function<std::unique_ptr<Node>(const Json& config)> make_node;
};
