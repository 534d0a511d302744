#include "worker/vitals/wake_on_lan.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/udp.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "common/base/error.hpp"

namespace traygrid::vitals {
namespace {

using boost::asio::ip::address_v4;
using boost::asio::ip::udp;

constexpr int shortest_prefix = 8;
constexpr int longest_prefix = 30;
constexpr std::uint16_t discard_port = 9;
constexpr int repetitions = 16;
constexpr Mac no_card{};

std::uint32_t host_bits(const Interface& own) { return UINT32_MAX >> own.prefix_length; }

std::string network_of(const Interface& own) {
  return fmt::format("{}/{}", address_v4(own.address & ~host_bits(own)).to_string(), own.prefix_length);
}

std::string text_of(const Mac& mac) { return fmt::format("{:02x}", fmt::join(mac, ":")); }

// Only what `text_of` writes is taken. The lowest bit of the first byte would make it a group's address.
Mac parse_mac(std::string_view text) {
  constexpr std::size_t letters_per_byte = 3;
  constexpr int hexadecimal = 16;
  Mac mac{};
  for (std::size_t i = 0; i < mac.size() && i * letters_per_byte < text.size(); ++i)
    std::from_chars(&text[i * letters_per_byte], text.data() + text.size(), mac[i], hexadecimal);
  if (text_of(mac) != text || mac == no_card || (mac[0] & 1) != 0)
    throw bad_input("that is not the address of a network card");
  return mac;
}

}  // namespace

std::vector<Interface> wakeable_among(std::vector<Interface> interfaces) {
  std::erase_if(interfaces, [](const Interface& own) {
    return own.prefix_length < shortest_prefix || own.prefix_length > longest_prefix;
  });
  interfaces.resize(std::min(interfaces.size(), most_interfaces));
  return interfaces;
}

NetworkPlace describe(const Interface& own, bool with_mac) {
  return {address_v4(own.address).to_string(), network_of(own), with_mac ? text_of(own.mac) : ""};
}

void send_magic_packet(const WakeOrder& order, std::span<const Interface> interfaces) {
  const Mac mac = parse_mac(order.mac);
  const auto own = std::ranges::find(interfaces, order.network, network_of);
  if (own == interfaces.end()) throw bad_input("this machine is not in that network");
  std::vector<std::uint8_t> packet(mac.size(), 0xFF);
  for (int i = 0; i < repetitions; ++i) packet.insert(packet.end(), mac.begin(), mac.end());
  try {
    boost::asio::io_context context;
    udp::socket socket(context, udp::endpoint(address_v4(own->address), 0));
    socket.set_option(udp::socket::broadcast(true));
    socket.non_blocking(true);
    socket.send_to(boost::asio::buffer(packet), {address_v4(own->address | host_bits(*own)), discard_port},
                   udp::socket::message_do_not_route);
  } catch (const boost::system::system_error& error) {
    throw unavailable("{}", error.code().message());
  }
}

}  // namespace traygrid::vitals
