// Reaches a host that has several addresses, some of which may swallow all that is sent to them.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include <chrono>
#include <list>
#include <optional>
#include <stop_token>
#include <vector>

namespace traygrid {

// Tries the next address as soon as one has failed, or has been silent for a moment, and gives the first that
// answers. The last is given `patience`. Whoever requests `stop` must also stop `events`. Throws Boost's
// system_error.
inline boost::asio::ip::tcp::socket connect_to_any(
    boost::asio::io_context& events, const std::vector<boost::asio::ip::tcp::endpoint>& addresses,
    std::chrono::milliseconds patience, const std::stop_token& stop) {
  using boost::asio::ip::tcp;
  constexpr std::chrono::milliseconds head_start{250};
  std::list<tcp::socket> tries;
  tcp::socket* winner = nullptr;
  boost::system::error_code failure = boost::asio::error::timed_out;
  int under_way = 0;
  for (const tcp::endpoint& address : addresses) {
    ++under_way;
    tcp::socket& socket = tries.emplace_back(events);
    socket.async_connect(address, [&, tried = &socket](boost::system::error_code error) {
      --under_way;
      if (!error && winner == nullptr) winner = tried;
      if (error && error != boost::asio::error::operation_aborted) failure = error;
    });
    const bool is_last = tries.size() == addresses.size();
    const auto deadline = std::chrono::steady_clock::now() + (is_last ? patience : head_start);
    events.restart();
    while (winner == nullptr && !stop.stop_requested() && events.run_one_until(deadline) > 0 && is_last) {
    }
    if (winner != nullptr || stop.stop_requested()) break;
  }
  std::optional<tcp::socket> connected;
  if (winner != nullptr) connected = std::move(*winner);
  tries.clear();
  while (under_way > 0) {
    events.restart();
    events.run();
  }
  if (connected) return std::move(*connected);
  if (stop.stop_requested()) failure = boost::asio::error::interrupted;
  throw boost::system::system_error(failure);
}

}  // namespace traygrid
