#include <winsock2.h>
#include <ws2tcpip.h>
// It needs the two above before it.
#include <iphlpapi.h>

#include <algorithm>

#include "common/os/host.hpp"
#include "worker/vitals/system.hpp"

namespace traygrid::vitals {
namespace {

double ticks_of(FILETIME time) {
  return static_cast<double>(std::uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime);
}

}  // namespace

std::vector<Interface> list_interfaces() {
  constexpr ULONG flags = GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
  std::vector<IP_ADAPTER_ADDRESSES> buffer(256);
  auto size = static_cast<ULONG>(buffer.size() * sizeof buffer.front());
  if (::GetAdaptersAddresses(AF_INET, flags, nullptr, buffer.data(), &size) != NO_ERROR) return {};
  std::vector<Interface> interfaces;
  for (const auto* adapter = buffer.data(); adapter != nullptr; adapter = adapter->Next) {
    Mac mac{};
    if (adapter->OperStatus != IfOperStatusUp || adapter->PhysicalAddressLength != mac.size()) continue;
    std::copy_n(adapter->PhysicalAddress, mac.size(), mac.begin());
    for (const auto* each = adapter->FirstUnicastAddress; each != nullptr; each = each->Next) {
      const auto& place = *reinterpret_cast<const sockaddr_in*>(each->Address.lpSockaddr);
      interfaces.push_back({::ntohl(place.sin_addr.s_addr), each->OnLinkPrefixLength, mac});
    }
  }
  return interfaces;
}

// The kernel's time includes the idle time.
Counters read_counters() {
  FILETIME idle{}, kernel{}, user{};
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  ::GetSystemTimes(&idle, &kernel, &user);
  ::GlobalMemoryStatusEx(&memory);
  return {ticks_of(kernel) + ticks_of(user), ticks_of(idle), memory.ullTotalPhys, memory.ullAvailPhys};
}

std::string home_folder() { return environment_variable("USERPROFILE").value_or(""); }

}  // namespace traygrid::vitals
