#include "worker/agent/core/link.hpp"

#include <algorithm>
#include <cassert>

#include "worker/agent/core/ports.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;

constexpr auto gathering_time = 20ms;
constexpr auto reply_margin = 10s;
constexpr std::chrono::milliseconds longest_poll = 24h;
// A refusal comes at once, so a poll that has stood for this long has been admitted.
constexpr auto time_for_refusal = 500ms;

}  // namespace

Time Link::due(bool hurry) const {
  if (under_way_ == max_syncs_under_way || (awaiting_latest_ && !borne_.empty())) return Time::max();
  return std::max(not_before_, hurry ? last_sent_ : last_sent_ + gathering_time);
}

// The master should soon hear of a link that turns out slow. After that, the ordinary requests will do.
bool Link::is_worth_sending(const SyncRequest& request) const {
  constexpr double least_busy_seconds = 0.3;
  if (request.traffic.seconds > 2 * last_traffic_.seconds + least_busy_seconds) return true;
  return !awaiting_latest_ || !request.results.empty() || request.holdings != last_holdings_ ||
         request.withheld != last_withheld_ || (new_profile_ && !profile_sent_);
}

void Link::note_sent(Time now, SyncRequest& request) {
  request.protocol = protocol_version;
  request.session = session_;
  request.sequence = ++sequence_;
  request.profile = new_profile_;
  profile_sent_ = true;
  ++under_way_;
  awaiting_latest_ = true;
  borne_.resize(request.results.size());
  std::ranges::transform(request.results, borne_.begin(), &Result::attempt);
  last_holdings_ = request.holdings;
  last_withheld_ = request.withheld;
  last_traffic_ = request.traffic;
  last_sent_ = now;
  if (results_from_ == Time::max()) results_from_ = now + time_for_refusal;
}

std::chrono::milliseconds Link::patience() const { return poll_time_ + reply_margin; }

bool Link::take_reply(std::int64_t sequence, const SyncReply& reply) {
  assert(under_way_ > 0);
  --under_way_;
  if (sequence != sequence_) return false;
  awaiting_latest_ = false;
  if (profile_sent_) new_profile_.reset();
  poll_time_ = std::clamp(reply.poll_time, 0ms, longest_poll);
  backoff_.reset();
  results_from_ = {};
  cut_off_ = false;
  refusals_ = 0;
  return true;
}

bool Link::take_failure(std::int64_t sequence, bool refused) {
  assert(under_way_ > 0);
  --under_way_;
  if (sequence != sequence_) return false;
  awaiting_latest_ = false;
  // Counted from the sending, so that a poll which a proxy cut after some seconds is repeated at once.
  not_before_ = last_sent_ + backoff_.next();
  cut_off_ = true;
  if (refused) results_from_ = Time::max();
  if (refused && borne_.empty()) ++refusals_;
  return true;
}

void Link::announce(WorkerProfile profile) {
  new_profile_ = std::move(profile);
  profile_sent_ = false;
}

}  // namespace traygrid::agent
