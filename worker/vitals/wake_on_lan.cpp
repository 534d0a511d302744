#include "worker/vitals/wake_on_lan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "common/base/error.hpp"

namespace traygrid::vitals {
namespace {

constexpr int shortest_prefix = 8;
constexpr int longest_prefix = 30;
constexpr std::uint16_t discard_port = 9;
constexpr int repetitions = 16;
constexpr Mac no_card{};

std::uint32_t host_bits(const Interface& own) { return UINT32_MAX >> own.prefix_length; }

std::string dotted(std::uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 0xFF, address >> 8 & 0xFF, address & 0xFF);
}

std::string network_of(const Interface& own) {
  return fmt::format("{}/{}", dotted(own.address & ~host_bits(own)), own.prefix_length);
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
  return {dotted(own.address), network_of(own), with_mac ? text_of(own.mac) : ""};
}

void send_magic_packet(const WakeOrder& order, std::span<const Interface> interfaces) {
  const Mac mac = parse_mac(order.mac);
  const auto own = std::ranges::find(interfaces, order.network, network_of);
  if (own == interfaces.end()) throw bad_input("this machine is not in that network");
  std::vector<std::uint8_t> packet(mac.size(), 0xFF);
  for (int i = 0; i < repetitions; ++i) packet.insert(packet.end(), mac.begin(), mac.end());
  send_broadcast(own->address, own->address | host_bits(*own), discard_port, packet);
}

}  // namespace traygrid::vitals
