#include "worker/agent/outbox.hpp"

#include <algorithm>

#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "worker/runner/room.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_batch_bytes = 512 << 10;
constexpr std::chrono::milliseconds short_pack{20};
constexpr std::chrono::milliseconds wait_for_receipt{100};

void for_each_part_list(Result& result, const std::function<void(std::vector<Part>&)>& visit) {
  const auto visit_files = [&](std::vector<File>& files) {
    for (File& file : files) visit(file.parts);
  };
  visit(result.products.stdout_parts);
  visit(result.products.stderr_parts);
  visit_files(result.products.files);
  if (!result.plan) return;
  visit_files(result.plan->kept);
  visit_files(result.plan->outputs);
  for (PackData& pack : result.plan->packs) visit_files(pack.files);
}

}  // namespace

Outbox::Outbox(fs::path folder, MasterClient& master, TaskQueue& loop)
    : folder_(std::move(folder)), master_(master), loop_(loop) {
  fs::create_directories(folder_);
  load();
}

Outbox::~Outbox() {
  for (auto& [attempt, entry] : entries_) {
    entry.stop.request_stop();
    if (entry.save_at) save(entry);
  }
}

std::vector<AttemptId> Outbox::attempts() const {
  std::vector<AttemptId> attempts;
  attempts.reserve(entries_.size());
  for (const auto& [attempt, entry] : entries_) attempts.push_back(attempt);
  return attempts;
}

void Outbox::add(Result result) {
  if (result.error.ends_with(runner::lack_of_room)) {
    log::warn("{}, so a pack goes back", runner::lack_of_room);
    remove(result.attempt);
    result = {
        .attempt = result.attempt, .outcome = Outcome::returned, .error = std::string(runner::lack_of_room)};
  }
  const AttemptId attempt = result.attempt;
  const std::size_t json_bytes = to_json(result).size();
  take_in(std::move(result), json_bytes);
  Entry& entry = entries_.at(attempt);
  entry.save_at = TaskQueue::Clock::now() + wait_for_receipt;
  if (!entry.uploaded || entry.result.runtime > short_pack) save(entry);
}

bool Outbox::save_overdue() {
  const auto now = TaskQueue::Clock::now();
  bool others_wait = false;
  for (auto& [attempt, entry] : entries_) {
    if (entry.save_at && *entry.save_at <= now) save(entry);
    others_wait |= entry.save_at.has_value();
  }
  return others_wait;
}

void Outbox::save(Entry& entry) {
  entry.save_at.reset();
  try {
    write_file(result_file(entry.result.attempt), to_json(entry.result));
  } catch (const Error& error) {
    log::warn("a result is kept in memory only: {}", error.what());
  }
}

void Outbox::fill(SyncRequest& request) const {
  const std::size_t batch_bytes = std::min(max_batch_bytes, master_.body_limit() / 2);
  std::size_t bytes = 0;
  for (const auto& [attempt, entry] : entries_) {
    if (entry.uploaded && (bytes == 0 || bytes + entry.json_bytes <= batch_bytes)) {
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
  if (const auto entry = entries_.extract(attempt)) {
    entry.mapped().stop.request_stop();
    if (entry.mapped().save_at) return;  // It has nothing on the disk.
  }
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
    if (path.extension() != ".json" && !fs::exists(path.string() + ".json")) fs::remove_all(path);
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
  TaskQueue::Task conclude;
  try {
    const Pieces pieces = upload_blobs(master_, blob_folder(attempt), blobs, {}, stop);
    conclude = [this, attempt, pieces] { note_uploaded(attempt, pieces); };
  } catch (const Error& error) {
    conclude = [this, attempt, error] { note_lost(attempt, error); };
  }
  loop_.post([conclude, stop] {
    if (!stop.stop_requested()) conclude();
  });
}

void Outbox::note_uploaded(AttemptId attempt, const Pieces& pieces) {
  Entry& entry = entries_.at(attempt);
  for_each_part_list(entry.result, [&](std::vector<Part>& parts) { name_pieces(parts, pieces); });
  entry.json_bytes = to_json(entry.result).size();
  entry.uploaded = true;
}

void Outbox::note_lost(AttemptId attempt, const Error& error) {
  log::warn("a result was lost on this machine, so its pack goes back: {}", error.what());
  entries_.at(attempt).result = {.attempt = attempt, .outcome = Outcome::returned};
  note_uploaded(attempt, {});
}

}  // namespace traygrid::agent
