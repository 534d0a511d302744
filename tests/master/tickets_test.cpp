#include "master/http/tickets.hpp"

#include <doctest/doctest.h>

namespace traygrid::http {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a ticket is good for ten minutes, and only with the master that issued it") {
  const Tickets tickets;
  const auto now = Tickets::Clock::now();
  Tickets::Address address{"/jobs/{id}", {{"id", "3"}}};
  const std::string ticket = tickets.issue(address, "hash", now);
  address.parameters[Tickets::parameter] = ticket;
  CHECK(tickets.redeem(address, now + 599s).value_or("") == "hash");
  CHECK_FALSE(tickets.redeem(address, now + 600s));
  CHECK_FALSE(Tickets().redeem(address));
}

}  // namespace
}  // namespace traygrid::http
