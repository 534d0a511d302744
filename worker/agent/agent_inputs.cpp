// How a pack's inputs, checkpoint, software and plug-in come to this machine.

#include <algorithm>

#include "common/plugin/job.hpp"
#include "worker/agent/agent.hpp"
#include "worker/agent/confinement.hpp"
#include "worker/agent/plugin_trust.hpp"

namespace traygrid::agent {
namespace {

// A command reads plain files, a plug-in is not trusted to ask for blobs, and a time-out is not for waiting.
bool can_read_late(const JobBrief& job) {
  return !job.is_command() && !plugin::has_plugin(job) && !job.timeout;
}

}  // namespace

void Agent::learn_job(const JobBrief& brief) {
  KnownJob& job = jobs_[brief.id];
  job.brief = brief;
  job.has_unvetted_plugin = plugin::has_plugin(brief);
  std::vector<File>& inputs = job.brief.inputs;
  const auto archive = std::ranges::find(inputs, brief.software, &File::name);
  if (archive != inputs.end() && brief.is_command()) {
    job.software = std::move(*archive);
    inputs.erase(archive);
  }
  for (Part& blob : blobs_of(inputs)) job.input_blobs.insert(std::move(blob.sha256));
}

// A refusal is not remembered, for the owner may mend the pinned key. The master's own worker only compares.
std::optional<std::string> Agent::objection_to(const Lease& lease) {
  KnownJob& job = jobs_.at(lease.job);
  if (auto objection = objection_to_running(settings_, job.brief, lease)) return objection;
  if (!job.has_unvetted_plugin || settings_.master_blobs) return std::nullopt;
  try {
    require_trusted_plugin(job.brief, settings_.data);
  } catch (const std::runtime_error& error) {
    return fmt::format("this worker does not trust the plug-in {}: {}", job.brief.app, error.what());
  }
  job.has_unvetted_plugin = false;
  return std::nullopt;
}

std::vector<Part> Agent::blobs_to_fetch(const Lease& lease) const {
  const KnownJob& job = jobs_.at(lease.job);
  std::vector<Part> blobs = blobs_of(lease.data.files);
  std::ranges::move(blobs_of(lease.checkpoint), std::back_inserter(blobs));
  if (lease.data.input_blobs) {
    std::ranges::copy_if(*lease.data.input_blobs, std::back_inserter(blobs),
                         [&](const Part& blob) { return job.input_blobs.contains(blob.sha256); });
    if (plugin::has_plugin(job.brief))
      std::ranges::copy(plugin::library_of(job.brief).parts, std::back_inserter(blobs));
  } else if (!job.input_blobs.empty()) {
    std::ranges::move(blobs_of(job.brief.inputs), std::back_inserter(blobs));
  }
  return blobs;
}

void Agent::fetch_inputs(Held& pack) {
  const KnownJob& job = jobs_.at(pack.lease.job);
  std::vector<Part> blobs = blobs_to_fetch(pack.lease);
  pack.has_inputs = settings_.master_blobs || (blobs.empty() && !job.software);
  if (pack.has_inputs) return;
  pack.needs_no_wait = can_read_late(job.brief) && cache_->lacks_most_of(blobs);

  // The pack is still held for as long as `stop` has not been requested.
  ThreadPool& threads = job.software ? software_fetches_ : fetches_;
  threads.post([this, &pack, blobs = std::move(blobs), id = job.brief.id, archive = job.software,
                settings = settings_, stop = pack.stop.get_token()] {
    if (stop.stop_requested()) return;
    std::string task = archive ? "use the software " + archive->name : "";
    TaskQueue::Task conclude;
    try {
      const Software software = archive ? software_->obtain(id, *archive, settings, stop) : Software();
      task = "fetch an input";
      conclude = [&pack, software, inputs = cache_->obtain(blobs, stop)] {
        pack.inputs = inputs;
        pack.software = software;
        pack.has_inputs = true;
      };
    } catch (const Error& error) {
      conclude = [this, &pack, task, error] {
        runners_.stop(pack.lease.attempt);
        finish({.attempt = pack.lease.attempt, .error = fmt::format("cannot {}: {}", task, error.what())});
      };
    }
    loop_.post([conclude, stop] {
      if (!stop.stop_requested()) conclude();
    });
  });
}

}  // namespace traygrid::agent
