#include "cli/submit/feed_writer.hpp"

#include <utility>

#include "cli/submit/send.hpp"
#include "common/os/disk.hpp"
#include "common/text/printable.hpp"

namespace traygrid::cli {
namespace {

constexpr std::uint64_t max_pending_bytes = 512 << 20;
constexpr std::size_t max_pending_pieces = 10'000;
constexpr std::size_t max_inline_part_bytes = 4 << 10;
constexpr std::size_t parts_per_announcement = 100;
constexpr std::size_t max_told_failure_bytes = 400;
constexpr int calls_per_timeout = 6;

std::chrono::milliseconds timeout_of_feed(Session& session, JobId job) {
  const auto feed = session.get<Submission>(job_route(job, "/submission?packs=false")).feed;
  if (!feed) throw bad_input("job {} was submitted without a feed", job);
  return feed->timeout;
}

}  // namespace

FeedWriter::FeedWriter(Session& session, JobId job, std::filesystem::path folder)
    : session_(session),
      job_(job),
      folder_(std::move(folder)),
      time_between_calls_(timeout_of_feed(session, job) / calls_per_timeout),
      first_pending_(session.get<JobStatus>(job_route(job)).feed.value().pieces),
      uploads_(static_cast<int>(2 * parallel_transfers())),
      announcer_([this](const std::stop_token& stop) { guard([&] { announce_pieces(stop); }); }) {}

void FeedWriter::add(std::vector<std::string> parts) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return failure_ || (pending_bytes_ < max_pending_bytes && pending_.size() < max_pending_pieces);
  });
  if (failure_) std::rethrow_exception(failure_);
  PendingPiece& piece = pending_.emplace_back();
  for (const std::string& part : parts) piece.bytes += part.size();
  pending_bytes_ += piece.bytes;
  folder_.empty() ? upload(piece, std::move(parts)) : write_in_place(piece, std::move(parts));
  changed_.notify_all();
}

// After a failure the feed is closed all the same, so that its job need not wait for the time-out.
void FeedWriter::close(const std::string& failure) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || pending_.empty(); });
  lock.unlock();
  announcer_ = {};
  const auto post_close = [&](std::optional<std::int64_t> pieces, const std::string& reason) {
    MorePieces last{.first = pieces, .close = true};
    if (!reason.empty()) last.failure = printable(reason.substr(0, max_told_failure_bytes));
    session_.post<FeedStatus>(job_route(job_, "/feed"), last);
  };
  try {
    lock.lock();
    const std::exception_ptr earlier = failure_;
    lock.unlock();
    if (earlier) std::rethrow_exception(earlier);
    post_close(first_pending_, failure);  // A master that was restored from a backup may have fewer.
  } catch (const std::exception& error) {
    guard([&] { post_close(std::nullopt, error.what()); });
    throw;
  }
}

void FeedWriter::upload(PendingPiece& piece, std::vector<std::string> parts) {
  piece.stored.resize(parts.size());
  for (std::size_t place = 0; place < parts.size(); ++place) {
    if (parts[place].size() <= max_inline_part_bytes) {
      piece.stored[place] = {inline_part(parts[place])};
      continue;
    }
    post_task(piece, [this, &blobs = piece.stored[place], bytes = std::move(parts[place])] {
      blobs = upload_bytes(session_, bytes);
    });
  }
}

void FeedWriter::write_in_place(PendingPiece& piece, std::vector<std::string> parts) {
  const std::filesystem::path path = folder_ / std::to_string(first_pending_ + std::ssize(pending_) - 1);
  piece.path = std::filesystem::absolute(path).generic_string();
  piece.stored = {{Part{.size = piece.bytes}}};
  post_task(piece, [path, parts = std::move(parts)] {
    DiskFile file(path, DiskFile::Mode::create);
    for (std::uint64_t offset = 0; const std::string& part : parts)
      file.write_at(std::exchange(offset, offset + part.size()), part);
  });
}

void FeedWriter::post_task(PendingPiece& piece, std::function<void()> task) {
  ++piece.unfinished_tasks;
  uploads_.post([this, &piece, task = std::move(task)] {
    guard([&] {
      task();
      const std::scoped_lock lock(mutex_);
      if (--piece.unfinished_tasks == 0) changed_.notify_all();
    });
  });
}

void FeedWriter::announce_pieces(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait_for(lock, stop, time_between_calls_,
                      [&] { return !pending_.empty() && pending_.front().unfinished_tasks == 0; });
    if (stop.stop_requested()) return;
    const MorePieces more = ready_pieces();
    lock.unlock();
    session_.post<FeedStatus>(job_route(job_, "/feed"), more);
    lock.lock();
    for (; first_pending_ < *more.first + std::ssize(more.pieces); ++first_pending_) {
      pending_bytes_ -= pending_.front().bytes;
      pending_.pop_front();
    }
    changed_.notify_all();
  }
}

MorePieces FeedWriter::ready_pieces() const {
  MorePieces more{.first = first_pending_};
  std::size_t named_parts = 0;
  for (const PendingPiece& piece : pending_) {
    if (piece.unfinished_tasks > 0 || named_parts >= parts_per_announcement) break;
    std::vector<Part>& parts = more.pieces.emplace_back(FeedPiece{.path = piece.path}).parts;
    for (const std::vector<Part>& stored : piece.stored)
      parts.insert(parts.end(), stored.begin(), stored.end());
    named_parts += parts.size();
  }
  return more;
}

void FeedWriter::guard(const std::function<void()>& action) {
  try {
    action();
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    changed_.notify_all();
  }
}

}  // namespace traygrid::cli
