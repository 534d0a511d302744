#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include <fstream>
#include <iomanip>
#include <sstream>

#include "worker/doctor/system.hpp"
#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::doctor {
namespace {

using sandbox::must;

sockaddr_in loopback_address(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// A name that begins with a zero byte belongs to no folder.
sockaddr_un abstract_address(int port) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[1], "traygrid-trial-{}", port);
  return address;
}

Descriptor make_socket(int family) {
  return Descriptor(must(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
}

Descriptor listen_at(int family, const auto& address) {
  Descriptor socket = make_socket(family);
  must(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind a socket");
  must(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

void connect_at(int family, const auto& address) {
  const Descriptor socket = make_socket(family);
  const timeval patience{.tv_sec = 2};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  must(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
}

std::string distribution() {
  constexpr std::string_view key = "PRETTY_NAME=";
  std::ifstream file("/etc/os-release");
  std::string name = "an unknown distribution";
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) std::istringstream(line.substr(key.size())) >> std::quoted(name);
  }
  return name;
}

}  // namespace

Listener listen_on_loopback() {
  Descriptor network = listen_at(AF_INET, loopback_address(0));
  sockaddr_in address{};
  socklen_t size = sizeof address;
  must(::getsockname(network.get(), reinterpret_cast<sockaddr*>(&address), &size), "name a socket");
  const int port = ntohs(address.sin_port);
  return {port, std::make_shared<std::pair<Descriptor, Descriptor>>(
                    std::move(network), listen_at(AF_UNIX, abstract_address(port)))};
}

void connect_to(int port) { connect_at(AF_INET, loopback_address(port)); }

void connect_locally_to(int port) { connect_at(AF_UNIX, abstract_address(port)); }

std::string describe_system() {
  utsname kernel{};
  ::uname(&kernel);
  return fmt::format("{}, Linux {}", distribution(), &kernel.release[0]);
}

}  // namespace traygrid::doctor
