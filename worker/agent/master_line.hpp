// Carries out the core's calls to the master, each on a thread that waits for it. Only the core's thread may
// call.
#pragma once

#include <set>

#include "worker/agent/checkpoints.hpp"
#include "worker/agent/input_store.hpp"
#include "worker/agent/outbox_folder.hpp"
#include "worker/agent/relay.hpp"

namespace traygrid::agent {

class MasterLine final : public NetworkPort {
 public:
  using UrlsChanged = std::function<void(const std::vector<std::string>&)>;

  // `loop` is the queue of the core's thread, on which `urls_changed` is called with the master's new URLs.
  MasterLine(MasterClient& master, const OutboxFolder& outbox, InputStore& inputs, TaskQueue& loop,
             Notify notify, UrlsChanged urls_changed);
  ~MasterLine() override;

  void sync(SyncRequest request, std::chrono::milliseconds patience) override;
  void upload(AttemptId attempt, const Part& blob) override;
  void relay(AttemptId attempt) override { relay_.begin(attempt, stops_[attempt].get_token()); }
  void cancel(AttemptId attempt) override;
  void resupply(const Part& blob) override;
  std::size_t body_limit() const override { return master_.body_limit(); }
  Traffic traffic() const override { return master_.meter().total(); }

  Relay& relay() { return relay_; }
  void send_checkpoint(const Checkpoint& checkpoint, Checkpoints::Blobs blobs);
  // Calls `ended` on the core's thread for each of the jobs that the master says has ended or is paused.
  void ask_about(std::vector<JobId> jobs, std::function<void(JobId)> ended);
  // Whether the master may have deleted a job since `find_deleted` last had its answer.
  bool has_news_of_deletions() const { return !is_finding_deleted_ && deletion_mark_ != heeded_mark_; }
  // Calls `found` on the core's thread with those of the jobs that are deleted, unless the master is away.
  void find_deleted(std::vector<JobId> jobs, std::function<void(const std::vector<JobId>&)> found);
  // Ends the syncs that are under way, and waits a moment for the reply to this last one.
  SyncReply say_goodbye(const SyncRequest& request);

 private:
  MasterClient& master_;
  const OutboxFolder& outbox_;
  InputStore& inputs_;
  Notify notify_;
  UrlsChanged urls_changed_;
  std::stop_source stop_;
  std::map<AttemptId, std::stop_source> stops_;
  std::set<std::string> resupplies_;  // Those that are waiting or under way.
  bool is_asking_ = false;
  bool is_finding_deleted_ = false;
  std::int64_t deletion_mark_ = 0;
  std::optional<std::int64_t> heeded_mark_;
  std::vector<std::string> urls_;

  Checkpoints checkpoints_;
  Relay relay_;
  ThreadPool syncs_{max_syncs_under_way};
  ThreadPool uploads_{max_uploads_under_way};
  ThreadPool resupplier_{1};
  ThreadPool inquirer_{1};
};

}  // namespace traygrid::agent
