#include "worker/vitals/recent_log.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "common/base/text.hpp"
#include "common/log.hpp"

namespace traygrid::vitals {
namespace {

constexpr std::size_t most_kept_bytes = 4096;  // Of one line. Less is sent, so no secret that is cut here is.

// It is never destroyed, for other threads may log while the program ends.
struct Ring {
  std::mutex mutex;
  std::deque<LogLine> lines;
  std::uint64_t written = 0;
}& ring = *new Ring;

void keep(log::Level level, std::string_view message) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::scoped_lock lock(ring.mutex);
  if (ring.lines.size() == most_log_lines) ring.lines.pop_front();
  ring.lines.push_back({std::chrono::floor<std::chrono::milliseconds>(now).count(),
                        level == log::Level::warning, std::string(message.substr(0, most_kept_bytes))});
  ++ring.written;
}

// Invites bear their token after a '#', links to a bucket their signature after a '?', and proxies their
// password before an '@'.
std::string without_secrets_of_urls(std::string text) {
  constexpr std::string_view scheme_end = "://";
  for (auto at = text.find(scheme_end); at != std::string::npos; at = text.find(scheme_end, at)) {
    at += scheme_end.size();
    const std::string word = text.substr(at, text.find(' ', at) - at);
    std::string kept = word.substr(word.rfind('@') + 1);
    kept = kept.substr(0, kept.find_first_of("?#"));
    text.replace(at, word.size(), kept);
  }
  return text;
}

std::string without_named_tokens(std::string text) {
  constexpr std::string_view label = "token=";
  for (auto at = text.find(label); at != std::string::npos; at = text.find(label, at)) {
    at += label.size();
    text.replace(at, text.find_first_of(" &", at) - at, "(hidden)");
  }
  return text;
}

}  // namespace

void keep_recent_log() { log::observe(keep); }

LogExcerpt recent_log(std::uint64_t start) {
  const std::scoped_lock lock(ring.mutex);
  const auto count = std::min<std::uint64_t>(ring.written - start, ring.lines.size());
  return {{ring.lines.end() - static_cast<std::ptrdiff_t>(count), ring.lines.end()}, ring.written};
}

std::string redact(std::string text, std::string_view token, std::string_view home) {
  if (!token.empty()) text = replace_all(text, token, "(hidden)");
  if (home.size() > 1) text = replace_all(text, home, "~");
  return without_named_tokens(without_secrets_of_urls(std::move(text)));
}

}  // namespace traygrid::vitals
