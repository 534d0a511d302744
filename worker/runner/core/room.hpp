// A full disk is the machine's fault. A pack waits a while for room and then ends with `lack_of_room`, which
// the agent reports as a hand-back with that error. A quota that is used up counts as a full disk.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string_view>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/pause.hpp"

namespace traygrid::runner {

inline constexpr std::string_view lack_of_room = "the worker's disk is full";
inline constexpr std::chrono::milliseconds least_wait_for_room = std::chrono::seconds(3);

inline bool is_for_lack_of_room(const std::runtime_error& error) { return tells_of_full_disk(error.what()); }

// False if `write` found the disk full. Its other failures are thrown.
inline bool try_to_fit(const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const std::runtime_error& error) {
    if (!is_for_lack_of_room(error)) throw;
    return false;
  }
}

// The figure of free space knows nothing of quotas, which only a write reveals.
inline bool is_disk_full(const std::filesystem::path& folder) {
  constexpr std::uintmax_t least_room_bytes = 1 << 20;
  constexpr std::size_t probe_bytes = 16 << 10;
  std::error_code unknown;
  if (std::filesystem::space(folder, unknown).available < least_room_bytes) return true;
  const std::filesystem::path probe = folder / "room-probe";
  const bool fits = try_to_fit([&] { write_file(probe, std::string(probe_bytes, 'x')); });
  std::filesystem::remove(probe, unknown);
  return !fits;
}

// Calls `write` until it fits. Throws `lack_of_room` when patience runs out.
inline void with_room(std::chrono::milliseconds patience, const std::function<void()>& write,
                      const std::stop_token& stop = {}) {
  using namespace std::chrono_literals;
  if (try_to_fit(write)) return;
  log::warn("{}; a pack waits for room", lack_of_room);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (Backoff backoff(250ms, 2s); std::chrono::steady_clock::now() < deadline && !stop.stop_requested();) {
    pause(backoff.next(), stop);
    if (try_to_fit(write)) return;
  }
  throw unavailable("{}", lack_of_room);
}

}  // namespace traygrid::runner
