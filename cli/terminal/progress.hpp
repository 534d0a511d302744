// A progress bar on stderr, with rate and time left. Where stderr is a file, it is a line now and then.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

namespace traygrid::cli {

class Progress {
 public:
  enum class Unit { bytes, packs, iterations };

  Progress(std::string label, Unit unit, std::uint64_t total = 0)
      : label_(std::move(label)), unit_(unit), total_(total) {}
  ~Progress();

  // Any thread may call these.
  void advance(std::uint64_t amount);
  // Where stderr is a file, a change in `news` gets a line at once.
  void set(std::uint64_t done, std::uint64_t total, std::string note, std::string news = "");

 private:
  using Clock = std::chrono::steady_clock;

  void show_if_due(bool has_news = false);
  double rate() const;
  std::string amount() const;
  std::string figures() const;

  std::string label_;
  Unit unit_;
  std::mutex mutex_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::string note_;
  std::string news_;
  Clock::time_point last_shown_ = Clock::now();
  std::string last_line_;
  std::deque<std::pair<Clock::time_point, std::uint64_t>> history_;
};

// Takes the bar off the terminal's last line, so that a message can go there.
void clear_progress_line();

}  // namespace traygrid::cli
