// Whatever asks a driver, a bus or a display may hang or crash, so it does so in a child that answers each
// line with a line.
#pragma once

#include <functional>
#include <stop_token>

#include "common/os/child.hpp"

namespace traygrid::idle {

class Probe {
 public:
  Probe(Child::Options options, std::chrono::milliseconds patience)
      : options_(std::move(options)), patience_(patience) {}
  ~Probe() { end(); }

  // Starts the child if need be. If it gives no answer in time, kills it and throws `unavailable`.
  std::string ask(std::string_view question, const std::stop_token& stop);
  void end();

 private:
  Child::Options options_;
  std::chrono::milliseconds patience_;
  std::optional<Child> child_;
};

// The child's side. It exits as soon as its parent lets go, even if `answer` hangs.
[[noreturn]] void answer_questions(const std::function<std::string(const std::string&)>& answer);

}  // namespace traygrid::idle
