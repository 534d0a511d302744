#include <ifaddrs.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>

#include "common/base/error.hpp"
#include "common/os/host.hpp"
#include "common/os/spawn_linux.hpp"
#include "worker/vitals/system.hpp"

namespace traygrid::vitals {
namespace {

std::uint32_t number_of(const sockaddr* address) {
  return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr);
}

sockaddr_in socket_address(std::uint32_t address, std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(address)}};
}

}  // namespace

// The system lists all hardware addresses first. A further address of eth0 may bear a label such as eth0:1.
std::vector<Interface> list_interfaces() {
  constexpr unsigned wanted_flags = IFF_UP | IFF_RUNNING | IFF_BROADCAST;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::map<std::string, Mac> macs;
  std::vector<Interface> interfaces;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || (each->ifa_flags & wanted_flags) != wanted_flags) continue;
    const std::string name(each->ifa_name, std::strcspn(each->ifa_name, ":"));
    if (each->ifa_addr->sa_family == AF_PACKET) {
      const auto& link = *reinterpret_cast<const sockaddr_ll*>(each->ifa_addr);
      if (link.sll_halen == Mac().size()) std::copy_n(link.sll_addr, link.sll_halen, macs[name].begin());
    } else if (each->ifa_addr->sa_family == AF_INET && macs.contains(name)) {
      interfaces.push_back(
          {number_of(each->ifa_addr), std::popcount(number_of(each->ifa_netmask)), macs[name]});
    }
  }
  return interfaces;
}

void send_broadcast(std::uint32_t from, std::uint32_t to, std::uint16_t port,
                    std::span<const std::uint8_t> bytes) {
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const sockaddr_in source = socket_address(from, 0);
  const sockaddr_in target = socket_address(to, port);
  const int on = 1;
  if (socket.get() < 0 || ::setsockopt(socket.get(), SOL_SOCKET, SO_BROADCAST, &on, sizeof on) != 0 ||
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&source), sizeof source) != 0 ||
      ::sendto(socket.get(), bytes.data(), bytes.size(), MSG_DONTROUTE | MSG_DONTWAIT,
               reinterpret_cast<const sockaddr*>(&target), sizeof target) < 0)
    throw unavailable("{}", std::strerror(errno));
}

Counters read_counters() {
  std::string name;
  double user = 0, nice = 0, system = 0, idle = 0, waiting = 0;
  std::ifstream("/proc/stat") >> name >> user >> nice >> system >> idle >> waiting;
  Counters counters{user + nice + system + idle + waiting, idle + waiting};
  std::ifstream memory("/proc/meminfo");
  std::uint64_t kibibytes = 0;
  for (std::string unit; memory >> name >> kibibytes && std::getline(memory, unit);) {
    if (name == "MemTotal:") counters.memory_bytes = kibibytes << 10;
    if (name == "MemAvailable:") counters.free_memory_bytes = kibibytes << 10;
  }
  return counters;
}

std::string home_folder() { return environment_variable("HOME").value_or(""); }

}  // namespace traygrid::vitals
