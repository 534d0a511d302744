#include <winsock2.h>

#include <vector>

#include "cli/page/peer.hpp"
#include "common/os/security_windows.hpp"
// It needs Windows' own headers before it.
#include <iphlpapi.h>

namespace traygrid::cli::page {

bool is_own_account(int their_port, int our_port) {
  std::vector<DWORD> memory;
  DWORD bytes = 0;
  DWORD status = ERROR_INSUFFICIENT_BUFFER;
  while (status == ERROR_INSUFFICIENT_BUFFER) {
    memory.resize(bytes / sizeof(DWORD) + 1);
    status = ::GetExtendedTcpTable(memory.data(), &bytes, FALSE, AF_INET, TCP_TABLE_OWNER_PID_CONNECTIONS, 0);
  }
  if (status != NO_ERROR) return false;
  const auto* table = reinterpret_cast<const MIB_TCPTABLE_OWNER_PID*>(memory.data());
  const auto is_end = [](DWORD address, DWORD port, int wanted_port) {
    return address == ::htonl(INADDR_LOOPBACK) && ::ntohs(static_cast<u_short>(port)) == wanted_port;
  };
  for (const MIB_TCPROW_OWNER_PID& row : std::span(&table->table[0], table->dwNumEntries)) {
    if (is_end(row.dwLocalAddr, row.dwLocalPort, their_port) &&
        is_end(row.dwRemoteAddr, row.dwRemotePort, our_port))
      return runs_under_own_account(row.dwOwningPid);
  }
  return false;
}

}  // namespace traygrid::cli::page
