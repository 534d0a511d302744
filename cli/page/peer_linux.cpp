#include <arpa/inet.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "cli/page/peer.hpp"

namespace traygrid::cli::page {
namespace {

// `host` is the address as that table spells it. A socket that its program has closed has no inode, and reads
// as root's.
bool is_listed_as_own(const char* table, const std::string& host, int their_port, int our_port) {
  const std::string ends = fmt::format(": {0}:{1:04X} {0}:{2:04X} ", host, their_port, our_port);
  std::ifstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    const auto place = line.find(ends);
    if (place == std::string::npos) continue;
    std::istringstream columns(line.substr(place + ends.size()));
    std::string unused;
    uid_t owner = 0;
    std::uint64_t inode = 0;
    columns >> unused >> unused >> unused >> unused >> owner >> unused >> inode;
    if (inode != 0) return owner == ::geteuid() || owner == 0;
  }
  return false;
}

}  // namespace

bool is_own_account(int their_port, int our_port) {
  const std::string loopback = fmt::format("{:08X}", htonl(INADDR_LOOPBACK));
  const std::string mapped = fmt::format("{:024X}{}", htonl(0xFFFF), loopback);
  return is_listed_as_own("/proc/net/tcp", loopback, their_port, our_port) ||
         is_listed_as_own("/proc/net/tcp6", mapped, their_port, our_port);
}

}  // namespace traygrid::cli::page
