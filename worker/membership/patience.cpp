#include "worker/membership/patience.hpp"

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/pause.hpp"

namespace traygrid {

void keep_trying(std::string_view what, const std::stop_token& stop, const std::function<void()>& action,
                 bool known_master) {
  using namespace std::chrono_literals;
  std::string last_complaint;
  for (Backoff backoff(100ms, 3s);; pause(backoff.next(), stop)) {
    try {
      return action();
    } catch (const Error& error) {
      const bool passing = error.retry_can_help() || (known_master && error.kind() == Error::Kind::untrusted);
      if (!passing || stop.stop_requested()) throw;
      if (std::exchange(last_complaint, error.what()) != error.what())
        log::warn("cannot {} yet: {}", what, error.what());
    }
  }
}

Error as_error(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  return error != nullptr ? *error : unavailable("{}", exception.what());
}

}  // namespace traygrid
