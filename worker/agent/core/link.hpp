// Decides when to sync, so that one request is under way at all times.
//
// With nothing to report, that request is a long poll. When the worker has news, a second request overtakes
// the poll, and the poll's reply is ignored as if lost; the protocol makes up for lost replies. A request
// that bears results is never overtaken.
#pragma once

#include "common/pause.hpp"
#include "common/protocol/work.hpp"
#include "worker/agent/core/time.hpp"

namespace traygrid::agent {

class Link {
 public:
  explicit Link(std::string session) : session_(std::move(session)) {}

  // When the next request may go, if it need not wait for a reply. Unless in a hurry, news is gathered for a
  // moment.
  Time due(bool hurry) const;
  // After a refusal, results wait until a request without any has fared better. Only that shows them to be
  // the cause.
  bool may_bear_results(Time now) const { return now >= results_from_; }
  bool is_worth_sending(const SyncRequest& request) const;
  // Completes a request that is about to be sent.
  void note_sent(Time now, SyncRequest& request);
  std::chrono::milliseconds patience() const;

  // Each returns false if the request has been overtaken, and its outcome is to be ignored.
  bool take_reply(std::int64_t sequence, const SyncReply& reply);
  bool take_failure(std::int64_t sequence, bool refused);
  // The attempts whose results the latest request bore.
  const std::vector<AttemptId>& borne() const { return borne_; }

  // Sends the profile with each request until one is answered.
  void announce(WorkerProfile profile);
  bool is_in_touch() const { return !cut_off_; }
  // How many requests without results the master has refused since its last reply.
  int refusals() const { return refusals_; }

 private:
  std::string session_;
  std::int64_t sequence_ = 0;
  int under_way_ = 0;
  bool awaiting_latest_ = false;
  std::vector<AttemptId> borne_;
  Holdings last_holdings_;
  Traffic last_traffic_;
  std::optional<Withholding> last_withheld_;
  std::optional<WorkerProfile> new_profile_;
  bool profile_sent_ = false;
  Time last_sent_;
  Time not_before_;
  Time results_from_;
  std::chrono::milliseconds poll_time_ = std::chrono::seconds(30);
  Backoff backoff_{std::chrono::milliseconds(50), std::chrono::seconds(2)};
  bool cut_off_ = false;
  int refusals_ = 0;
};

}  // namespace traygrid::agent
