// Linux only: g++ -std=c++17 tests/virtual_clock_test.cpp virtual_clock.cpp && ./a.out

#include "../virtual_clock.h"

#include <sys/time.h>

#include <cassert>
#include <chrono>
#include <cstdlib>
#include <ctime>

namespace {

int draw(VirtualClock& clock) {
  int drawn = 0;
  clock.run(0, [&] { drawn = std::rand(); });
  return drawn;
}

void every_clock_follows_now() {
  using std::chrono::milliseconds;
  VirtualClock(7, 0).run(61'234, [] {
    assert(std::chrono::steady_clock::now().time_since_epoch() == milliseconds(1'000'061'234));
    assert(std::chrono::system_clock::now().time_since_epoch() == milliseconds(2'000'000'061'234));
    assert(std::time(nullptr) == 2'000'000'061);
    timeval date{};
    gettimeofday(&date, nullptr);
    assert(date.tv_sec == 2'000'000'061 && date.tv_usec == 234'000);
  });
}

void each_node_and_seed_has_its_own_stream() {
  VirtualClock alone(7, 0);
  const int first = draw(alone);
  const int second = draw(alone);
  assert(first != second);

  VirtualClock again(7, 0);
  VirtualClock other_node(7, 1);
  VirtualClock other_seed(8, 0);
  assert(draw(again) == first);
  assert(draw(other_node) != first);
  assert(draw(other_seed) != first);
  assert(draw(again) == second);
}

void nodes_that_share_a_seed_agree() {
  VirtualClock one(7, 0);
  VirtualClock other(7, 1);
  one.run(0, [] { std::srand(5); });
  other.run(0, [] { std::srand(5); });
  assert(draw(one) == draw(other));
}

}  // namespace

int main() {
  every_clock_follows_now();
  each_node_and_seed_has_its_own_stream();
  nodes_that_share_a_seed_agree();
}
