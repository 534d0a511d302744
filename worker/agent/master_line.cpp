#include "worker/agent/master_line.hpp"

#include "worker/agent/core/core.hpp"
#include "worker/agent/uploads.hpp"
#include "worker/membership/patience.hpp"

namespace traygrid::agent {
namespace {

constexpr std::chrono::seconds goodbye_patience{2};

// The master always states its poll time, which tells its reply from any other object.
SyncReply call(MasterClient& master, const SyncRequest& request, std::chrono::milliseconds patience,
               const std::stop_token& stop) {
  auto reply = parse_reply<SyncReply>(master.call(
      {.method = "POST", .target = "/worker/sync", .body = to_json(request), .patience = patience}, stop));
  if (reply.poll_time.count() <= 0) throw unavailable("something other than the master answered a sync");
  return reply;
}

// Nothing if the master is away, which the syncs report.
std::optional<std::vector<JobId>> deleted_among(MasterClient& master, std::span<const JobId> jobs,
                                                const std::stop_token& stop) {
  constexpr std::size_t jobs_per_request = 2000;
  std::vector<JobId> deleted;
  try {
    while (!jobs.empty()) {
      const auto some = jobs.first(std::min(jobs.size(), jobs_per_request));
      std::ranges::copy(master.post<std::vector<JobId>>("/worker/deleted-jobs",
                                                        std::vector(some.begin(), some.end()), stop),
                        std::back_inserter(deleted));
      jobs = jobs.subspan(some.size());
    }
    return deleted;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

MasterLine::MasterLine(MasterClient& master, const OutboxFolder& outbox, InputStore& inputs, TaskQueue& loop,
                       Notify notify, UrlsChanged urls_changed)
    : master_(master),
      outbox_(outbox),
      inputs_(inputs),
      notify_(std::move(notify)),
      urls_changed_(std::move(urls_changed)),
      checkpoints_(master, notify_),
      relay_(master, loop) {}

MasterLine::~MasterLine() {
  stop_.request_stop();
  for (const auto& [attempt, stop] : stops_) stop.request_stop();
}

void MasterLine::sync(SyncRequest request, std::chrono::milliseconds patience) {
  syncs_.post([this, request = std::move(request), patience, stop = stop_.get_token()] {
    const std::int64_t sequence = request.sequence;
    try {
      notify_(stop, [this, sequence, reply = call(master_, request, patience, stop)](Core& core, Time now) {
        core.on_reply(now, sequence, reply);
        deletion_mark_ = reply.deletion_mark;
        if (!reply.urls.empty() && reply.urls != urls_) urls_changed_(urls_ = reply.urls);
      });
    } catch (const BodyRefused& error) {
      notify_(stop, [=](Core& core, Time now) { core.on_sync_capped(now, sequence, error); });
    } catch (const std::exception& exception) {
      notify_(stop, [sequence, error = as_error(exception)](Core& core, Time now) {
        core.on_sync_failed(now, sequence, error);
      });
    }
  });
}

void MasterLine::upload(AttemptId attempt, const Part& blob) {
  uploads_.post([this, attempt, blob, stop = stops_[attempt].get_token()] {
    if (stop.stop_requested()) return;
    try {
      const std::vector<Part> pieces = upload_blob(master_, outbox_.blob_folder(attempt), blob, stop);
      notify_(stop, [=](Core& core, Time /*now*/) { core.on_uploaded(attempt, blob, pieces); });
    } catch (const DamagedCopy& error) {
      notify_(stop, [=](Core& core, Time now) { core.on_result_damaged(now, attempt, error.what()); });
    } catch (const std::exception& exception) {
      notify_(stop, [attempt, blob, error = as_error(exception)](Core& core, Time now) {
        core.on_upload_failed(now, attempt, blob, error);
      });
    }
  });
}

void MasterLine::cancel(AttemptId attempt) {
  if (const auto stop = stops_.extract(attempt)) stop.mapped().request_stop();
}

// The master asks only once, so this outlasts its absence. Pieces would be of no use to it.
void MasterLine::resupply(const Part& blob) {
  if (!resupplies_.insert(blob.sha256).second) return;
  resupplier_.post([this, blob, stop = stop_.get_token()] {
    try {
      if (const auto bytes = inputs_.cached_copy(blob)) {
        keep_trying("give the master a blob that it has lost", stop, [&] {
          if (bytes->size() > master_.body_limit()) throw bad_input("a proxy lets no request so large pass");
          master_.put_blob(blob.sha256, *bytes, stop);
        });
        log::info("the master had lost blob {}, and has it again from this worker's cache", blob.sha256);
      }
    } catch (const std::exception& error) {
      log::warn("cannot give the master blob {}, which it has lost: {}", blob.sha256, error.what());
    }
    notify_(stop, [this, blob](Core& /*core*/, Time /*now*/) { resupplies_.erase(blob.sha256); });
  });
}

void MasterLine::send_checkpoint(const Checkpoint& checkpoint, Checkpoints::Blobs blobs) {
  checkpoints_.send(checkpoint, std::move(blobs), inputs_.software_check(checkpoint.attempt),
                    stops_[checkpoint.attempt].get_token());
}

void MasterLine::ask_about(std::vector<JobId> jobs, std::function<void(JobId)> ended) {
  if (std::exchange(is_asking_, true)) return;
  inquirer_.post(
      [this, jobs = std::move(jobs), ended = std::move(ended), stop = stop_.get_token()]() mutable {
        try {
          const auto active = master_.post<std::vector<JobId>>("/worker/active-jobs", jobs, stop);
          std::erase_if(jobs, [&](JobId job) { return std::ranges::count(active, job) > 0; });
        } catch (const std::exception&) {
          jobs.clear();  // The syncs report a master that is away.
        }
        notify_(stop, [this, jobs, ended](Core& /*core*/, Time /*now*/) {
          is_asking_ = false;
          std::ranges::for_each(jobs, ended);
        });
      });
}

void MasterLine::find_deleted(std::vector<JobId> jobs, std::function<void(const std::vector<JobId>&)> found) {
  is_finding_deleted_ = true;
  inquirer_.post([this, jobs = std::move(jobs), found = std::move(found), mark = deletion_mark_,
                  stop = stop_.get_token()] {
    notify_(stop,
            [this, found, mark, deleted = deleted_among(master_, jobs, stop)](Core& /*core*/, Time /*now*/) {
              is_finding_deleted_ = false;
              if (!deleted) return;
              heeded_mark_ = mark;
              found(*deleted);
            });
  });
}

SyncReply MasterLine::say_goodbye(const SyncRequest& request) {
  stop_.request_stop();
  return call(master_, request, goodbye_patience, {});
}

}  // namespace traygrid::agent
