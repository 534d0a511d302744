#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "common/protocol/file.hpp"

namespace traygrid::cli {

// The files whose names this system cannot store. A fetch goes on without them, and fails only at its end.
class LeftOut {
 public:
  // Gives the files that can be stored side by side, and notes the rest. Any thread may call.
  std::vector<File> storable(std::vector<File> files);
  // Throws bad_input if any was left out.
  void require_none() const;

 private:
  bool admits(std::span<const File> files);

  std::mutex mutex_;
  std::int64_t count_ = 0;
  std::string first_reason_;
};

}  // namespace traygrid::cli
