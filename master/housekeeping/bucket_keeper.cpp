#include "master/housekeeping/bucket_keeper.hpp"

#include "common/log.hpp"
#include "common/parallel.hpp"
#include "common/pause.hpp"
#include "master/blobs/bucket_blobs.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

constexpr auto rest_after_failure = 2s;
constexpr std::chrono::milliseconds least_rest = 1s;
constexpr std::chrono::milliseconds most_rest = 10min;
constexpr std::size_t parallel_moves = 4;

void persist(std::string_view task, const std::stop_token& stop, const std::function<void()>& action) {
  for (std::string last_complaint; !stop.stop_requested(); pause(rest_after_failure, stop)) {
    try {
      return action();
    } catch (const std::runtime_error& error) {
      if (!stop.stop_requested() && std::exchange(last_complaint, error.what()) != error.what())
        log::warn("cannot {} yet: {}", task, error.what());
    }
  }
}

void move_all(BlobStore& blobs, const std::stop_token& stop) {
  std::atomic<std::size_t> moved = 0;
  for (int shelf = 0; shelf < BlobStore::shelves; ++shelf) {
    persist("move blobs to the bucket", stop, [&] {
      const std::vector<std::string> names = blobs.list_on_disk(shelf);
      for_each_parallel(names.size(), parallel_moves, [&](std::size_t i) {
        if (!stop.stop_requested() && blobs.move_to_bucket(names[i])) ++moved;
      });
    });
  }
  if (moved > 0 && !stop.stop_requested())
    log::info("the blobs on the master's disk, {} in all, have moved to the bucket", moved.load());
}

}  // namespace

std::jthread keep_bucket(BlobStore& blobs, std::chrono::milliseconds upload_grace) {
  if (blobs.bucket() == nullptr) return {};
  return std::jthread([&blobs, upload_grace](const std::stop_token& stop) {
    move_all(blobs, stop);
    for (; !stop.stop_requested(); pause(std::clamp(upload_grace, least_rest, most_rest), stop))
      persist("remove abandoned uploads", stop, [&] { blobs.bucket()->sweep_uploads(); });
  });
}

}  // namespace traygrid
