// How a pack's inputs, checkpoint and software come to this machine.

#include <algorithm>

#include "worker/agent/agent.hpp"

namespace traygrid::agent {

void Agent::learn_job(const JobBrief& brief) {
  KnownJob& job = jobs_[brief.id];
  job.brief = brief;
  std::vector<File>& inputs = job.brief.inputs;
  if (const auto archive = std::ranges::find(inputs, brief.software, &File::name); archive != inputs.end()) {
    job.software = std::move(*archive);
    inputs.erase(archive);
  }
  for (Part& blob : blobs_of(inputs)) job.input_blobs.insert(std::move(blob.sha256));
}

std::vector<Part> Agent::blobs_to_fetch(const Lease& lease) const {
  const KnownJob& job = jobs_.at(lease.job);
  std::vector<Part> blobs = blobs_of(lease.data.files);
  std::ranges::move(blobs_of(lease.checkpoint), std::back_inserter(blobs));
  if (lease.data.input_blobs) {
    std::ranges::copy_if(*lease.data.input_blobs, std::back_inserter(blobs),
                         [&](const Part& blob) { return job.input_blobs.contains(blob.sha256); });
  } else if (!job.input_blobs.empty()) {
    std::ranges::move(blobs_of(job.brief.inputs), std::back_inserter(blobs));
  }
  return blobs;
}

void Agent::fetch_inputs(Held& pack) {
  const KnownJob& job = jobs_.at(pack.lease.job);
  std::vector<Part> blobs = blobs_to_fetch(pack.lease);
  pack.has_inputs = !cache_ || (blobs.empty() && !job.software);
  if (pack.has_inputs) return;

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
        finish({.attempt = pack.lease.attempt, .error = fmt::format("cannot {}: {}", task, error.what())});
      };
    }
    loop_.post([conclude, stop] {
      if (!stop.stop_requested()) conclude();
    });
  });
}

}  // namespace traygrid::agent
