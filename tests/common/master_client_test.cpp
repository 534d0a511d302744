#include "common/net/master_client.hpp"

#include <boost/asio/ip/tcp.hpp>

#include <thread>

#include "tests/common/base/refusal.hpp"

namespace traygrid {
namespace {

using boost::asio::ip::tcp;

// A port on loopback that answers nobody.
struct SilentPort {
  std::string url() const { return fmt::format("http://127.0.0.1:{}", acceptor.local_endpoint().port()); }

  bool has_caller() {
    acceptor.non_blocking(true);
    boost::system::error_code nobody;
    return acceptor.accept(nobody).is_open();
  }

  boost::asio::io_context events;
  tcp::acceptor acceptor{events, {boost::asio::ip::address_v4::loopback(), 0}};
};

TEST_CASE("a request goes on to the master's next address, unless it has been called off") {
  SilentPort first;
  SilentPort second;
  MasterClient client({.urls = {first.url(), second.url()}});
  std::stop_source stop;

  SUBCASE("left unanswered") {
    CHECK_REFUSED(client.call({.target = "/jobs", .patience = std::chrono::milliseconds(20)}),
                  "cannot reach");
    CHECK(second.has_caller());
  }
  SUBCASE("called off") {
    const std::jthread stopper([&] {
      const tcp::socket caller = first.acceptor.accept();
      stop.request_stop();
    });
    CHECK_REFUSED(client.call({.target = "/jobs"}, stop.get_token()), "cannot reach");
    CHECK_FALSE(second.has_caller());
  }
}

}  // namespace
}  // namespace traygrid
