#include "master/followers.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"

namespace traygrid {
namespace {

constexpr std::size_t most_followed = 256;
constexpr std::chrono::seconds lasting_interest{10};
constexpr std::chrono::seconds longest_silence{3};

}  // namespace

bool Followers::follow(AttemptId attempt, WorkerId worker) {
  const std::scoped_lock lock(mutex_);
  forget_unwanted();
  if (followed_.size() == most_followed && !followed_.contains(attempt))
    throw unavailable("the output of {} packs is being followed, which is the limit", most_followed);
  Followed& followed = followed_.try_emplace(attempt, Followed{worker}).first->second;
  followed.wanted_until = Clock::now() + lasting_interest;
  if (Clock::now() < followed.ask_again) return false;
  followed.ask_again = Clock::now() + longest_silence;
  return true;
}

Printed Followers::read(AttemptId attempt, std::uint64_t output_bytes, std::uint64_t error_bytes) {
  const std::scoped_lock lock(mutex_);
  const auto found = followed_.find(attempt);
  if (found == followed_.end()) return {attempt, {output_bytes}, {error_bytes}};
  return {attempt, found->second.output.since(output_bytes), found->second.errors.since(error_bytes)};
}

bool Followers::take(WorkerId worker, const Printed& printed) {
  const std::scoped_lock lock(mutex_);
  forget_unwanted();
  const auto found = followed_.find(printed.attempt);
  if (found == followed_.end() || found->second.worker != worker) return false;
  found->second.output.add(printed.output);
  found->second.errors.add(printed.errors);
  found->second.ask_again = Clock::now() + longest_silence;
  return true;
}

void Followers::forget_unwanted() {
  std::erase_if(followed_,
                [now = Clock::now()](const auto& entry) { return entry.second.wanted_until < now; });
}

// A worker that is asked again sends some bytes twice.
void Followers::Tail::add(const Stretch& stretch) {
  const std::string news = from_base64(stretch.data);
  const std::uint64_t end = offset + bytes.size();
  if (stretch.offset > end) *this = {stretch.offset, news};
  if (stretch.offset <= end && stretch.offset + news.size() > end) bytes += news.substr(end - stretch.offset);
  const std::size_t excess = bytes.size() - std::min(bytes.size(), max_stretch_bytes);
  bytes.erase(0, excess);
  offset += excess;
}

Stretch Followers::Tail::since(std::uint64_t wanted) const {
  const std::uint64_t first = std::max(wanted, offset);
  return {first,
          to_base64(std::string_view(bytes).substr(std::min<std::uint64_t>(first - offset, bytes.size())))};
}

}  // namespace traygrid
