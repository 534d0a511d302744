// Keeps a user from flooding a mailbox: each may cause 20 mails at once, and then one every five minutes.
#pragma once

#include <algorithm>
#include <chrono>

namespace traygrid::notify {

class MailAllowance {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr int burst = 20;
  static constexpr std::chrono::minutes interval{5};

  std::int64_t mails_left(Clock::time_point now) const { return (burst * interval - debt(now)) / interval; }

  std::chrono::seconds time_to_next(Clock::time_point now) const {
    return std::chrono::ceil<std::chrono::seconds>(debt(now) - (burst - 1) * interval);
  }

  void spend(Clock::time_point now) { paid_off_at_ = now + debt(now) + interval; }
  void refund() { paid_off_at_ -= interval; }

 private:
  Clock::duration debt(Clock::time_point now) const { return std::max(paid_off_at_, now) - now; }

  Clock::time_point paid_off_at_;  // From then on, the whole burst is allowed again.
};

}  // namespace traygrid::notify
