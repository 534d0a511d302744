#include "common/net/connecting.hpp"

#include <doctest/doctest.h>

namespace traygrid {
namespace {

using namespace std::chrono_literals;
using boost::asio::ip::tcp;

struct Host {
  boost::asio::io_context events;
  tcp::endpoint any_port{boost::asio::ip::address_v4::loopback(), 0};
  tcp::acceptor awake{events, any_port};
  tcp::acceptor silent{events, any_port};
  tcp::socket filler{events};
  tcp::endpoint closed = tcp::acceptor(events, any_port).local_endpoint();

  // Linux answers nobody while a listener's queue is full.
  Host() {
    silent.listen(0);
    filler.connect(silent.local_endpoint());
  }
};

TEST_CASE_FIXTURE(Host, "neither a silent address nor a closed one hides a host's others") {
  const std::vector addresses{silent.local_endpoint(), closed, awake.local_endpoint(),
                              silent.local_endpoint()};
  CHECK(connect_to_any(events, addresses, 1h, {}).remote_endpoint() == awake.local_endpoint());
}

TEST_CASE_FIXTURE(Host, "where none answers, the cause is given") {
  CHECK_THROWS_WITH(connect_to_any(events, {silent.local_endpoint()}, 10ms, {}),
                    doctest::Contains("timed out"));
  CHECK_THROWS_WITH(connect_to_any(events, {closed}, 1h, {}), doctest::Contains("refused"));
}

}  // namespace
}  // namespace traygrid
