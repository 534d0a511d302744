#include "worker/agent/relay.hpp"

#include "common/crypto/base64.hpp"

namespace traygrid::agent {
namespace {

using Clock = TaskQueue::Clock;

constexpr std::chrono::milliseconds time_between_inquiries{200};

std::uint64_t end_of(const Stretch& stretch) { return stretch.offset + from_base64(stretch.data).size(); }

}  // namespace

void Relay::begin(AttemptId attempt, const std::stop_token& stop) { followed_[attempt] = {{attempt}, stop}; }

std::vector<runner::Inquiry> Relay::due_inquiries() {
  std::erase_if(followed_, [](const auto& entry) { return entry.second.stop.stop_requested(); });
  std::vector<runner::Inquiry> inquiries;
  for (auto& [attempt, followed] : followed_) {
    if (Clock::now() < followed.due) continue;
    followed.due = Clock::time_point::max();
    inquiries.push_back(followed.next);
  }
  return inquiries;
}

// After any failure the master has to ask anew, which it does when it hears nothing.
void Relay::pass_on(Printed printed) {
  const AttemptId attempt = printed.attempt;
  if (!followed_.contains(attempt)) return;
  sender_.post([this, attempt, printed = std::move(printed), stop = followed_.at(attempt).stop] {
    try {
      if (!master_.post<Interest>("/worker/printed", printed, stop).wanted) return;
      const runner::Inquiry next{attempt, end_of(printed.output), end_of(printed.errors)};
      loop_.post([this, next, stop] {
        followed_[next.attempt] = {next, stop, Clock::now() + time_between_inquiries};
      });
    } catch (const std::exception&) {
      return;
    }
  });
}

}  // namespace traygrid::agent
