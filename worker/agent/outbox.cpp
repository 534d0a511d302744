#include "worker/agent/outbox.hpp"

#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/parallel.hpp"
#include "worker/agent/patience.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t parallel_uploads = 2;
constexpr std::size_t batch_bytes = 512 << 10;

}  // namespace

Outbox::Outbox(fs::path folder, MasterClient& master, TaskQueue& loop)
    : folder_(std::move(folder)), master_(master), loop_(loop) {
  fs::create_directories(folder_);
  load();
}

Outbox::~Outbox() {
  for (const auto& [attempt, entry] : entries_) entry.stop.request_stop();
}

std::vector<AttemptId> Outbox::attempts() const {
  std::vector<AttemptId> attempts;
  attempts.reserve(entries_.size());
  for (const auto& [attempt, entry] : entries_) attempts.push_back(attempt);
  return attempts;
}

void Outbox::add(Result result) {
  const std::string text = to_json(result);
  try {
    write_file(result_file(result.attempt), text);
  } catch (const Error& error) {
    log::warn("a result is kept in memory only: {}", error.what());
  }
  take_in(std::move(result), text.size());
}

void Outbox::fill(SyncRequest& request) const {
  std::size_t bytes = 0;
  for (const auto& [attempt, entry] : entries_) {
    if (entry.uploaded && bytes < batch_bytes) {
      request.results.push_back(entry.result);
      bytes += entry.json_bytes;
    } else if (entry.result.begun) {
      request.holdings.uploading.push_back(attempt);
    } else {
      request.holdings.queued.push_back(attempt);
    }
  }
}

void Outbox::remove(AttemptId attempt) {
  if (contains(attempt)) entries_.extract(attempt).mapped().stop.request_stop();
  std::error_code ignored;
  fs::remove(result_file(attempt), ignored);
  fs::remove_all(blob_folder(attempt), ignored);
}

void Outbox::load() {
  const std::vector<fs::path> paths(fs::directory_iterator(folder_), {});
  for (const fs::path& path : paths) {
    if (path.extension() != ".json") continue;
    try {
      const std::string text = read_file(path);
      take_in(from_json<Result>(text), text.size());
    } catch (const Error& error) {
      log::warn("dropping the half-written result {}: {}", path.string(), error.what());
      fs::remove(path);
    }
  }
  for (const fs::path& path : paths) {
    if (path.extension() != ".json" && !fs::exists(fs::path(path) += ".json")) fs::remove_all(path);
  }
}

void Outbox::take_in(Result result, std::size_t json_bytes) {
  const AttemptId attempt = result.attempt;
  const std::vector<Part> blobs = blobs_of(result.products);
  const Entry& entry = entries_[attempt] = {std::move(result), json_bytes, blobs.empty()};
  if (!entry.uploaded)
    uploads_.post([this, attempt, blobs, stop = entry.stop.get_token()] { upload(attempt, blobs, stop); });
}

// Runs on an upload thread.
void Outbox::upload(AttemptId attempt, const std::vector<Part>& blobs, const std::stop_token& stop) {
  std::optional<std::string> loss;
  try {
    for_each_parallel(blobs.size(), parallel_uploads, [&](std::size_t i) {
      const std::string bytes = read_file(blob_folder(attempt) / blobs[i].sha256);
      keep_trying("upload a result", stop, [&] { master_.put_blob(blobs[i].sha256, bytes, stop); });
    });
  } catch (const Error& error) {
    loss = error.what();
  }
  loop_.post([this, attempt, loss, stop] {
    if (stop.stop_requested()) return;
    Entry& entry = entries_.at(attempt);
    entry.uploaded = true;
    if (!loss) return;
    log::warn("a result was lost on this machine, so its pack goes back: {}", *loss);
    entry.result = {.attempt = attempt, .outcome = Outcome::returned};
  });
}

}  // namespace traygrid::agent
