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

#include "common/os/host.hpp"
#include "worker/hardware/proc_linux.hpp"
#include "worker/vitals/system.hpp"

namespace traygrid::vitals {
namespace {

std::uint32_t number_of(const sockaddr* address) {
  return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr);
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

Counters read_counters() {
  std::string name;
  double user = 0, nice = 0, system = 0, idle = 0, waiting = 0;
  std::ifstream("/proc/stat") >> name >> user >> nice >> system >> idle >> waiting;
  auto kibibytes = proc::numbers_in("/proc/meminfo");
  return {user + nice + system + idle + waiting, idle + waiting, kibibytes["MemTotal"] << 10,
          kibibytes["MemAvailable"] << 10};
}

std::string home_folder() { return environment_variable("HOME").value_or(""); }

}  // namespace traygrid::vitals
