#include "worker/agent/link.hpp"

#include "common/log.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;

constexpr int lanes = 3;
constexpr auto gathering_time = 20ms;
constexpr auto reply_margin = 10s;
constexpr auto goodbye_patience = 2s;
constexpr int max_refusals = 4;

SyncReply call(MasterClient& master, const SyncRequest& request, std::chrono::milliseconds patience,
               const std::stop_token& stop) {
  return from_json<SyncReply>(master.call(
      {.method = "POST", .target = "/worker/sync", .body = to_json(request), .patience = patience}, stop));
}

}  // namespace

Link::Link(MasterClient& master, TaskQueue& loop, std::string session, Hooks hooks)
    : master_(master), loop_(loop), session_(std::move(session)), hooks_(std::move(hooks)), lanes_(lanes) {}

Link::Clock::time_point Link::update(bool hurry) {
  if (under_way_ == lanes || (awaiting_latest_ && !polling_with_)) return Clock::time_point::max();
  const auto due = std::max(not_before_, hurry ? last_sent_ : last_sent_ + gathering_time);
  if (Clock::now() < due) return due;
  SyncRequest request = hooks_.compose();
  const bool has_news = !request.results.empty() || request.holdings != polling_with_ ||
                        request.withheld != last_withheld_ || (new_profile_ && !profile_sent_);
  if (!awaiting_latest_ || has_news) send(std::move(request));
  return Clock::time_point::max();
}

void Link::announce(WorkerProfile profile) {
  new_profile_ = std::move(profile);
  profile_sent_ = false;
}

void Link::say_goodbye() {
  stop_.request_stop();
  SyncRequest request = stamped(hooks_.compose());
  request.leaving = true;
  try {
    hooks_.receive(call(master_, request, goodbye_patience, {}));
  } catch (const Error& error) {
    log::info("leaving without a word to the master: {}", error.what());
  }
}

SyncRequest Link::stamped(SyncRequest request) {
  request.session = session_;
  request.sequence = ++sequence_;
  return request;
}

void Link::send(SyncRequest request) {
  ++under_way_;
  awaiting_latest_ = true;
  polling_with_ = request.results.empty() ? std::optional(request.holdings) : std::nullopt;
  last_withheld_ = request.withheld;
  request.profile = new_profile_;
  profile_sent_ = true;
  last_sent_ = Clock::now();
  give_up_oversized(request.results);
  lanes_.post([this, request = stamped(std::move(request)), patience = poll_time_ + reply_margin] {
    call_and_post(request, patience);
  });
}

// Runs on a lane.
void Link::call_and_post(const SyncRequest& request, std::chrono::milliseconds patience) {
  const std::int64_t sequence = request.sequence;
  try {
    loop_.post([this, sequence, reply = call(master_, request, patience, stop_.get_token())] {
      take_reply(sequence, reply);
    });
  } catch (const Error& error) {
    if (dynamic_cast<const BodyRefused*>(&error) != nullptr && request.results.size() == 1)
      loop_.post([this, attempt = request.results.front().attempt] { ++refusals_[attempt]; });
    loop_.post([this, sequence, error] { take_error(sequence, error); });
  }
}

// Blobs can be cut smaller, but a result's list of files cannot, and it would hold up all others for ever.
void Link::give_up_oversized(std::vector<Result>& results) const {
  for (Result& result : results) {
    const auto refusals = refusals_.find(result.attempt);
    if (refusals == refusals_.end() || refusals->second < max_refusals) continue;
    result = {.attempt = result.attempt,
              .error =
                  "the list of its files is too long for a proxy between the worker and the master: put "
                  "them in an archive"};
  }
}

void Link::take_reply(std::int64_t sequence, const SyncReply& reply) {
  --under_way_;
  if (sequence != sequence_) return;
  awaiting_latest_ = false;
  if (profile_sent_) new_profile_.reset();
  poll_time_ = reply.poll_time;
  backoff_.reset();
  for (const Receipt& receipt : reply.receipts) refusals_.erase(receipt.attempt);
  if (std::exchange(cut_off_, false)) log::info("back in touch with the master");
  hooks_.receive(reply);
}

void Link::take_error(std::int64_t sequence, const Error& error) {
  --under_way_;
  if (sequence != sequence_) return;
  if (!error.retry_can_help() && error.kind() != Error::Kind::untrusted) throw error;
  awaiting_latest_ = false;
  // Counted from the sending, so that a poll which a proxy cut after some seconds is repeated at once.
  not_before_ = last_sent_ + backoff_.next();
  if (!std::exchange(cut_off_, true)) log::warn("{}; packs run on, and their results are kept", error.what());
}

}  // namespace traygrid::agent
