#include "worker/agent/checkpoints.hpp"

#include "common/log.hpp"
#include "common/parallel.hpp"
#include "worker/agent/core/core.hpp"
#include "worker/agent/uploads.hpp"
#include "worker/membership/patience.hpp"

namespace traygrid::agent {
namespace {

constexpr std::size_t parallel_uploads = 2;
// A refusal may pass, as when the master was restored and lacks the blobs of the last checkpoint.
constexpr int max_refusals = 4;
constexpr std::chrono::seconds time_after_refusal{1};

// Those in `sent` are not sent again.
Pieces upload_blobs(MasterClient& master, const std::filesystem::path& folder, const std::vector<Part>& blobs,
                    const Pieces& sent, const std::stop_token& stop) {
  Pieces pieces;
  std::vector<Part> unsent;
  for (const Part& blob : blobs) {
    if (const auto known = sent.find(blob.sha256); known != sent.end()) pieces.insert(*known);
    if (pieces.try_emplace(blob.sha256).second) unsent.push_back(blob);
  }
  for_each_parallel(unsent.size(), parallel_uploads, [&](std::size_t i) {
    keep_trying("upload a checkpoint", stop,
                [&] { pieces.at(unsent[i].sha256) = upload_blob(master, folder, unsent[i], stop); });
  });
  return pieces;
}

}  // namespace

void Checkpoints::send(Checkpoint checkpoint, Blobs blobs, std::function<bool()> is_sound,
                       const std::stop_token& stop) {
  const AttemptId attempt = checkpoint.attempt;
  const std::scoped_lock lock(mutex_);
  std::erase_if(lines_, [](const auto& line) { return line.second->stop.stop_requested(); });
  Line& line =
      *lines_.try_emplace(attempt, std::make_shared<Line>(Line{stop, std::move(is_sound)})).first->second;
  line.waiting = std::move(checkpoint);
  if (!std::exchange(line.blobs, std::move(blobs))) sender_.post([this, attempt] { send_latest(attempt); });
}

void Checkpoints::send_latest(AttemptId attempt) {
  std::unique_lock lock(mutex_);
  if (!lines_.contains(attempt) || !lines_.at(attempt)->blobs) return;
  const std::shared_ptr<Line> line = lines_.at(attempt);
  const Checkpoint checkpoint = std::move(line->waiting);
  const Blobs blobs = std::move(line->blobs);
  lock.unlock();

  try {
    if (!line->is_sound()) throw unavailable("the pack's software has been damaged");
    for (int refusals = 1; const auto refusal = refusal_of(*line, checkpoint, *blobs); ++refusals) {
      if (refusals == max_refusals)
        return notify_(line->stop,
                       [=](Core& core, Time now) { core.on_checkpoint_refused(now, attempt, *refusal); });
      pause(time_after_refusal, line->stop);
    }
  } catch (const std::exception& error) {
    if (!line->stop.stop_requested()) log::warn("a checkpoint is not saved: {}", error.what());
  }
}

// Sends the checkpoint, and outlasts the master's absence.
std::optional<std::string> Checkpoints::refusal_of(Line& line, Checkpoint checkpoint,
                                                   const std::filesystem::path& folder) {
  try {
    Pieces pieces =
        upload_blobs(master_, folder, blobs_of(checkpoint.files), std::exchange(line.sent, {}), line.stop);
    name_pieces(checkpoint.files, pieces);
    keep_trying("save a checkpoint", line.stop, [&] {
      try {
        if (ask_master<Interest>(master_, "/worker/checkpoint", checkpoint, line.stop).wanted)
          line.sent = std::move(pieces);
      } catch (const BodyRefused&) {
        throw bad_input("the list of its files is too long for a proxy between the worker and the master");
      }
    });
    return std::nullopt;
  } catch (const DamagedCopy&) {
    throw;
  } catch (const Error& error) {
    if (line.stop.stop_requested()) throw;
    return error.what();
  }
}

}  // namespace traygrid::agent
