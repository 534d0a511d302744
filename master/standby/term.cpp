#include "master/standby/term.hpp"

#include "common/crypto/random.hpp"
#include "common/log.hpp"
#include "common/pause.hpp"

namespace traygrid {
namespace {

constexpr std::chrono::seconds beat_interval{1};
constexpr std::size_t name_digits = 24;  // The server cuts names at 63 bytes.

}  // namespace

Term::Term(const std::string& url, const std::stop_token& stop)
    : on_stop_(stop, [this] { end_.request_stop(); }),
      address_{.url = url,
               .term = "traygrid-master " + random_token().substr(0, name_digits),
               .stop = end_.get_token()},
      database_(address_, store::Mode::sentinel) {}

bool Term::begin(const store::Mastership& seen) {
  if (!store::take_over(database_, seen)) return false;
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_beating(stop); });
  return true;
}

void Term::keep_beating(const std::stop_token& stop) {
  for (auto last_beat = std::chrono::steady_clock::now(); !stop.stop_requested();
       pause(beat_interval, stop)) {
    try {
      if (!store::beat(database_)) {
        log::warn("another master has taken over");
        break;
      }
      last_beat = std::chrono::steady_clock::now();
    } catch (const Error& error) {
      if (end_.stop_requested()) break;
      if (std::chrono::steady_clock::now() - last_beat < longest_silence) continue;
      log::warn("{}; stepping down", error.what());
      break;
    }
  }
  end_.request_stop();
}

}  // namespace traygrid
