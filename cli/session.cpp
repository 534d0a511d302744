#include "cli/session.hpp"

#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/pause.hpp"

namespace traygrid::cli {
namespace {

constexpr std::chrono::minutes patience_with_bucket{10};
constexpr std::chrono::seconds time_for_takeover{20};
constexpr std::chrono::seconds time_for_database{120};

// A command that has only just begun may have been sent to the standby alone.
bool awaits_database(const Error& error, bool reached, Session::Patience patience) {
  return dynamic_cast<const StandingBy*>(&error) != nullptr &&
         (reached || patience.later == Session::for_ever);
}

}  // namespace

bool Session::bucket_takes(std::uint64_t bytes) {
  bool takes = false;
  patiently([&] { takes = master_.bucket().takes(bytes, stop_); });
  return takes;
}

std::string Session::call(const HttpRequest& request) {
  std::string body;
  patiently([&] { body = master_.call(request, stop_); });
  return body;
}

void Session::put_blob(const std::string& sha256, std::string_view bytes) {
  patiently([&] { master_.put_blob(sha256, bytes, stop_); });
}

std::string Session::get_part(const Part& part) {
  if (!part.is_blob()) return master_.get_part(part);
  std::string bytes;
  patiently([&] { bytes = master_.get_part(part, stop_); });
  return bytes;
}

void Session::patiently(const std::function<void()>& action) {
  using namespace std::chrono_literals;
  auto patience = reached_ ? patience_.later : patience_.at_first;
  if (access().urls.size() > 1) patience = std::max(patience, time_for_takeover);
  const auto start = std::chrono::steady_clock::now();
  auto deadline = start + patience;
  for (Backoff backoff(100ms, 2s);; pause(backoff.next(), stop_)) {
    try {
      action();
      reached_ = true;
      complained_ = false;
      return;
    } catch (const BodyRefused&) {
      throw;
    } catch (const Error& error) {
      if (!error.retry_can_help() || stop_.stop_requested()) throw;
      const auto now = std::chrono::steady_clock::now();
      if (reached_ && now < start + patience_with_bucket && master_.bucket().is_away(stop_))
        deadline = now + patience_.later;
      if (awaits_database(error, reached_, patience_))
        deadline = start + std::max(patience_.later, time_for_database);
      if (now >= deadline) throw;
      if (complained_.exchange(true)) continue;
      clear_progress_line();
      say("{}; trying again", error.what());
    }
  }
}

}  // namespace traygrid::cli
