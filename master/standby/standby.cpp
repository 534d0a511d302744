#include "master/standby/standby.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/log.hpp"
#include "common/pause.hpp"
#include "common/protocol/status.hpp"
#include "master/blobs/bucket_opening.hpp"
#include "master/front.hpp"
#include "master/standby/blob_marks.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/migrations.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

constexpr auto look_interval = 500ms;
constexpr auto longest_absence = 3s;  // Of all of a master's connections: time to make a new one.

http::Response turn_away(const Front& front, const http::Request& request) {
  const std::string& authority = front.authority().pem;
  if (request.target == "/ca.pem" && !authority.empty())
    return {.content_type = "application/x-pem-file", .body = authority};
  const Problem problem{
      std::string(standby_title), 503,
      "this master is standing by: another has the grid, or the database is away. The grid's addresses are " +
          fmt::format("{}", fmt::join(front.urls, ", "))};
  http::Response response = http::problem_response(problem.status, problem.detail);
  response.body = to_json(problem);
  return response;
}

// Time is counted in looks, so that a standby which stood still itself blames nobody.
class Watch {
 public:
  Watch(const MasterSettings& settings, const Front& front, Term& term, std::string former_term)
      : settings_(settings), front_(front), term_(term), former_term_(std::move(former_term)) {}

  // True once the term has begun.
  bool look() {
    try {
      store::known_format(term_.database());
      const store::Mastership seen = store::look_at_mastership(term_.database());
      require_same_blobs(seen);
      if (is_our_turn(seen) && term_.begin(seen)) return true;
      say(describe_wait(seen));
    } catch (const Error& error) {
      if (is_fresh() && !error.retry_can_help()) throw;
      silent_for_ = absent_for_ = 0ms;
      say(fmt::format("standing by, but unable to take over: {}", error.what()));
    }
    return false;
  }

 private:
  bool is_fresh() const { return former_term_.empty() && last_words_.empty(); }

  void require_same_blobs(const store::Mastership& seen) {
    const std::string bucket = store::load_bucket_claim(term_.database()).address;
    if (bucket.empty() && seen.is_connected && seen.blob_mark &&
        !has_blob_mark(settings_.blob_folder, *seen.blob_mark)) {
      throw bad_input(
          "{} is not the folder that holds this grid's blobs: name the active master's with --blobs",
          settings_.blob_folder.string());
    }
    if (bucket.empty()) return require_blob_mark(settings_.blob_folder, seen.blob_mark);
    if (bucket != checked_bucket_)
      open_bucket_to_read(settings_.bucket, term_.database(), term_.address().stop);
    checked_bucket_ = bucket;
  }

  bool is_our_turn(const store::Mastership& seen) {
    silent_for_ = std::exchange(beats_, seen.beats) == seen.beats ? silent_for_ + look_interval : 0ms;
    absent_for_ = seen.is_connected ? 0ms : absent_for_ + look_interval;
    if (seen.term == former_term_ || seen.term == term_.address().term) return true;
    return (is_fresh() && !seen.is_connected) || absent_for_ >= longest_absence ||
           silent_for_ >= longest_silence;
  }

  std::string describe_wait(const store::Mastership& seen) const {
    if (!seen.access) return "standing by for another master, which is starting";
    std::string words = fmt::format("standing by for the master of {}", fmt::join(seen.access->urls, ", "));
    if (seen.access->pin != front_.authority().pin)
      return words +
             ". Its clients will not trust this one: the grid has begun with --cert, so give that to both "
             "masters";
    if (std::ranges::is_permutation(seen.access->urls, front_.urls)) return words;
    return words + ". Its workers and invites may not know of this one: start both with a --url for each";
  }

  void say(std::string words) {
    if (words != last_words_ && !term_.address().stop.stop_requested()) log::info("{}", words);
    last_words_ = std::move(words);
  }

  const MasterSettings& settings_;
  const Front& front_;
  Term& term_;
  std::string former_term_;
  std::string checked_bucket_;
  std::string last_words_;
  std::int64_t beats_ = -1;
  std::chrono::milliseconds silent_for_{};
  std::chrono::milliseconds absent_for_{};
};

}  // namespace

bool stand_by(const MasterSettings& settings, Term& term, const std::string& former_term,
              const std::stop_token& stop) {
  Front front(settings);
  front.server.start([&](const http::Request& request) { return turn_away(front, request); });
  front.server.open(front.port);
  for (Watch watch(settings, front, term, former_term); !stop.stop_requested(); pause(look_interval, stop)) {
    if (watch.look()) return true;
  }
  return false;
}

}  // namespace traygrid
