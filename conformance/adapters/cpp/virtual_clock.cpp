#include "virtual_clock.h"

#include <atomic>

namespace {

// Atomic, since any thread may read the clock.
std::atomic<std::int64_t> running_now_ms{0};
std::atomic<std::uint64_t> running_random_state{0};

}  // namespace

VirtualClock::VirtualClock(std::uint32_t seed, std::uint32_t node)
    : random_state_((std::uint64_t{seed} << 32) | node) {}

void VirtualClock::run(std::int64_t now_ms, const std::function<void()>& step) {
  running_now_ms = now_ms;
  running_random_state = random_state_;
  step();
  random_state_ = running_random_state;
}

std::int64_t VirtualClock::now_ms() {
  return running_now_ms;
}

// SplitMix64, in which neighbouring seeds give unrelated streams.
std::uint32_t VirtualClock::random() {
  std::uint64_t bits = running_random_state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return static_cast<std::uint32_t>(bits ^ (bits >> 31));
}

// To keep the system's clock and `rand`, delete the rest of this file.
#ifdef __linux__

#include <sys/time.h>

#include <cstdlib>
#include <ctime>

// A program's own symbol takes the place of the C library's. These get theirs by a label, since C
// libraries differ in how they declare the functions.
int virtual_clock_gettime(clockid_t clock, timespec* out) __asm__("clock_gettime");
int virtual_gettimeofday(timeval* out, void* zone) __asm__("gettimeofday");
time_t virtual_time(time_t* out) __asm__("time");
int virtual_rand() __asm__("rand");
void virtual_srand(unsigned seed) __asm__("srand");

int virtual_clock_gettime(clockid_t clock, timespec* out) {
  // No clock starts at 0, which netcode often takes to mean "never".
  constexpr time_t kDateSeconds = 2'000'000'000;
  constexpr time_t kUptimeSeconds = 1'000'000;
  const bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
  const std::int64_t ms = VirtualClock::now_ms();
  out->tv_sec = (is_date ? kDateSeconds : kUptimeSeconds) + ms / 1000;
  out->tv_nsec = ms % 1000 * 1'000'000;
  return 0;
}

int virtual_gettimeofday(timeval* out, void* /*zone*/) {
  timespec date{};
  virtual_clock_gettime(CLOCK_REALTIME, &date);
  if (out != nullptr) {
    *out = {date.tv_sec, date.tv_nsec / 1000};
  }
  return 0;
}

time_t virtual_time(time_t* out) {
  timespec date{};
  virtual_clock_gettime(CLOCK_REALTIME, &date);
  if (out != nullptr) {
    *out = date.tv_sec;
  }
  return date.tv_sec;
}

int virtual_rand() {
  return static_cast<int>(VirtualClock::random() & RAND_MAX);
}

// Nodes that give the same seed get the same stream, which a lockstep game may rely on.
void virtual_srand(unsigned seed) {
  running_random_state = seed;
}

#endif
