#include "worker/agent/checkpoints.hpp"

#include "common/log.hpp"
#include "worker/agent/patience.hpp"

namespace traygrid::agent {

void Checkpoints::send(Checkpoint checkpoint, Blobs blobs, const std::stop_token& stop) {
  const AttemptId attempt = checkpoint.attempt;
  const std::scoped_lock lock(mutex_);
  std::erase_if(lines_, [](const auto& line) { return line.second->stop.stop_requested(); });
  Line& line = *lines_.try_emplace(attempt, std::make_shared<Line>(Line{stop})).first->second;
  line.waiting = std::move(checkpoint);
  if (!std::exchange(line.blobs, std::move(blobs))) sender_.post([this, attempt] { send_latest(attempt); });
}

void Checkpoints::send_latest(AttemptId attempt) {
  std::unique_lock lock(mutex_);
  if (!lines_.contains(attempt)) return;
  const std::shared_ptr<Line> line = lines_.at(attempt);
  Checkpoint checkpoint = std::move(line->waiting);
  const Blobs blobs = std::move(line->blobs);
  lock.unlock();

  try {
    Pieces pieces =
        upload_blobs(master_, *blobs, blobs_of(checkpoint.files), std::exchange(line->sent, {}), line->stop);
    for (File& file : checkpoint.files) name_pieces(file.parts, pieces);
    keep_trying("save a checkpoint", line->stop, [&] {
      if (master_.post<Interest>("/worker/checkpoint", checkpoint, line->stop).wanted)
        line->sent = std::move(pieces);
    });
  } catch (const Error& error) {
    if (!line->stop.stop_requested()) log::warn("a checkpoint is not saved: {}", error.what());
  }
}

}  // namespace traygrid::agent
