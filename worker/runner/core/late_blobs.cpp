#include "worker/runner/core/late_blobs.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/os/child.hpp"
#include "common/protocol/json.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {
namespace {

// Fewer than are kept, so that none goes between the asking and the reading.
constexpr std::size_t blobs_relied_on = late_blobs_kept / 2;

std::atomic<bool> are_expected = false;

std::mutex asking;  // One question is out at a time.
std::deque<std::string> present;

std::mutex answering;
std::condition_variable answered;
bool is_delivered = false;

void ask_agent(const Part& blob) {
  write_line_to_parent(to_json(Word{.wanted = blob}));
  std::unique_lock lock(answering);
  answered.wait(lock, [] { return std::exchange(is_delivered, false); });
}

}  // namespace

void expect_late_blobs(bool are_late) {
  const std::scoped_lock lock(asking);
  are_expected = are_late;
  present.clear();
}

void await_blob(const Part& blob) {
  if (!are_expected) return;
  const std::scoped_lock lock(asking);
  if (std::ranges::count(present, blob.sha256) > 0) return;
  ask_agent(blob);
  present.push_back(blob.sha256);
  if (present.size() > blobs_relied_on) present.pop_front();
}

void note_delivery() {
  const std::scoped_lock lock(answering);
  is_delivered = true;
  answered.notify_one();
}

}  // namespace traygrid::runner
