#include <winsock2.h>
#include <ws2tcpip.h>
// It needs the two above before it.
#include <iphlpapi.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/os/host.hpp"
#include "worker/vitals/system.hpp"

namespace traygrid::vitals {
namespace {

sockaddr_in socket_address(std::uint32_t address, std::uint16_t port) {
  sockaddr_in place{.sin_family = AF_INET, .sin_port = ::htons(port)};
  place.sin_addr.s_addr = ::htonl(address);
  return place;
}

double ticks_of(FILETIME time) {
  return static_cast<double>(std::uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime);
}

// Holds Winsock open, and one socket of it.
struct DatagramSocket {
  WSADATA winsock{};
  bool has_winsock = ::WSAStartup(MAKEWORD(2, 2), &winsock) == 0;
  SOCKET handle = ::WSASocketW(AF_INET, SOCK_DGRAM, 0, nullptr, 0, WSA_FLAG_NO_HANDLE_INHERIT);

  ~DatagramSocket() {
    ::closesocket(handle);
    if (has_winsock) ::WSACleanup();
  }
};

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

void send_broadcast(std::uint32_t from, std::uint32_t to, std::uint16_t port,
                    std::span<const std::uint8_t> bytes) {
  const DatagramSocket socket;
  const sockaddr_in source = socket_address(from, 0);
  const sockaddr_in target = socket_address(to, port);
  const BOOL on = TRUE;
  if (::setsockopt(socket.handle, SOL_SOCKET, SO_BROADCAST, reinterpret_cast<const char*>(&on), sizeof on) !=
          0 ||
      ::bind(socket.handle, reinterpret_cast<const sockaddr*>(&source), sizeof source) != 0 ||
      ::sendto(socket.handle, reinterpret_cast<const char*>(bytes.data()), static_cast<int>(bytes.size()), 0,
               reinterpret_cast<const sockaddr*>(&target), sizeof target) < 0)
    throw unavailable("Winsock's error {}", ::WSAGetLastError());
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
