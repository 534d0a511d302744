// Keeps the list of GPUs true while drivers appear, are upgraded, or fail after sleep. Any thread may call.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "common/protocol/hardware.hpp"

namespace traygrid::hardware {

class Watch {
 public:
  struct View {
    Hardware hardware;
    int survey = 0;     // The number of the last that has ended.
    int upheavals = 0;  // How often the drivers have changed or the machine has slept.
  };

  // Make it before the first survey, so that it misses no change. `surveyed` must not call back.
  explicit Watch(std::function<void()> surveyed);

  void begin(Hardware hardware, const std::vector<Backend>& backends);
  View view() const;
  // Returns the number of a survey that has yet to begin.
  int request_survey();

 private:
  void keep_watching(const std::vector<Backend>& backends, const std::stop_token& stop);

  std::function<void()> surveyed_;
  std::string stamp_;
  mutable std::mutex mutex_;
  std::condition_variable_any requested_;
  View view_;
  int begun_ = 0;
  bool wanted_ = false;
  std::jthread thread_;
};

}  // namespace traygrid::hardware
