#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/protocol/file.hpp"

namespace traygrid::cli {

// Some results are damaged on the master, which computes them again if it can.
class ResultsLost : public Error {
 public:
  explicit ResultsLost(const std::string& message) : Error(Kind::conflict, message) {}
};

// What a fetch cannot bring: files whose names this system cannot store, and results that the master has
// lost. The fetch goes on without them, and fails only at its end. Any thread may call.
class LeftOut {
 public:
  // Removes the files that cannot be stored, and notes them.
  void keep_storable(std::vector<File>& files);
  void note_lost(std::string what);
  bool has_lost() const { return lost_count_ > 0; }
  // Throws ResultsLost or bad_input if anything was left out.
  void require_none() const;

 private:
  std::mutex mutex_;
  std::int64_t unstorable_count_ = 0;
  std::string first_reason_;
  std::int64_t lost_count_ = 0;
  std::vector<std::string> first_lost_;
};

}  // namespace traygrid::cli
