#include "worker/runner/late_blobs.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::runner {
namespace {

// Fewer than are kept, so that none goes between the asking and the reading.
constexpr std::size_t blobs_relied_on = late_blobs_kept / 2;

std::mutex asking;  // One question is out at a time.
std::deque<std::string> present;

std::mutex answering;
std::condition_variable answered;
std::optional<Delivery> answer;

Delivery ask_agent(const Part& blob) {
  write_line_to_parent(to_json(Word{.wanted = blob}));
  std::unique_lock lock(answering);
  answered.wait(lock, [] { return answer.has_value(); });
  return *std::exchange(answer, std::nullopt);
}

}  // namespace

void await_blob(const Part& blob) {
  const std::scoped_lock lock(asking);
  if (std::ranges::count(present, blob.sha256) > 0) return;
  if (const Delivery delivery = ask_agent(blob); !delivery.error.empty())
    throw unavailable("cannot fetch an input: {}", delivery.error);
  present.push_back(blob.sha256);
  if (present.size() > blobs_relied_on) present.pop_front();
}

void note_delivery(const Delivery& delivery) {
  const std::scoped_lock lock(answering);
  answer = delivery;
  answered.notify_one();
}

void forget_late_blobs() {
  const std::scoped_lock lock(asking);
  present.clear();
}

}  // namespace traygrid::runner
