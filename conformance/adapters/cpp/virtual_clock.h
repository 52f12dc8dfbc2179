// A clock and a random stream for each node, for netcode that reads the system's own.
//
// On Linux, virtual_clock.cpp replaces these functions in the whole process, shared libraries
// included, so your netcode needs no change:
//
//     clock_gettime, gettimeofday, time    They follow `now`, and so do std::chrono's clocks.
//     rand, srand                          Until `srand`, the case's seed and the node decide.
//
// On Windows and macOS it replaces nothing. There, have your netcode call `VirtualClock::now_ms`
// and `VirtualClock::random` in their place, or check it under WSL or in a Linux container.
//
// Time stands still within a step, so a loop or a timed wait for it to pass may never end.
// Nothing replaces std::random_device, so seed such generators from `VirtualClock::random`.

#pragma once

#include <cstdint>
#include <functional>

class VirtualClock {
 public:
  VirtualClock(std::uint32_t seed, std::uint32_t node);

  // Calls `step` with this node's time and random stream as those of the process.
  void run(std::int64_t now_ms, const std::function<void()>& step);

  // These are the running node's, on every system.
  static std::int64_t now_ms();
  static std::uint32_t random();

 private:
  std::uint64_t random_state_;
};
