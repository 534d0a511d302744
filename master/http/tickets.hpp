// A ticket lets a browser GET one address without a header, as the token that asked for it, for a while.
//
// The master keeps no tickets: each bears a signature by a key that is new at each start.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "common/crypto/random.hpp"
#include "master/http/syntax.hpp"

namespace traygrid::http {

class Tickets {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr auto parameter = "ticket";

  // However the address is spelt, these are the same.
  struct Address {
    std::string_view route;
    Parameters parameters;
  };

  std::string issue(const Address& address, std::string_view token_hash,
                    Clock::time_point now = Clock::now()) const;
  // The hash of the token that stands behind the ticket among the address's parameters, if that is good.
  std::optional<std::string> redeem(Address address, Clock::time_point now = Clock::now()) const;

 private:
  std::int64_t seconds_since_start(Clock::time_point now) const;
  std::string signed_ticket(const Address& address, std::string_view token_hash, std::int64_t expiry) const;

  std::string key_ = random_token();
  Clock::time_point start_ = Clock::now();
};

}  // namespace traygrid::http
