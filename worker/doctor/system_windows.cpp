#include <winsock2.h>

#include "common/base/error.hpp"
#include "worker/doctor/system.hpp"
#include "worker/sandbox/job_windows.hpp"

namespace traygrid::doctor {
namespace {

class Socket {
 public:
  Socket() {
    WSADATA ignored{};
    ::WSAStartup(MAKEWORD(2, 2), &ignored);
    socket_ = ::WSASocketW(AF_INET, SOCK_STREAM, 0, nullptr, 0, WSA_FLAG_NO_HANDLE_INHERIT);
    check_call(socket_ != INVALID_SOCKET, "cannot make a socket");
  }
  Socket(const Socket&) = delete;
  ~Socket() { ::closesocket(socket_); }

  SOCKET get() const { return socket_; }

 private:
  SOCKET socket_;
};

sockaddr_in loopback_address(int port) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = ::htons(static_cast<u_short>(port))};
  address.sin_addr.s_addr = ::htonl(INADDR_LOOPBACK);
  return address;
}

}  // namespace

Listener listen_on_loopback() {
  const auto network = std::make_shared<Socket>();
  sockaddr_in address = loopback_address(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  int size = sizeof address;
  const SOCKET socket = network->get();
  check_call(::bind(socket, generic, size) == 0 && ::listen(socket, SOMAXCONN) == 0 &&
                 ::getsockname(socket, generic, &size) == 0,
             "cannot listen");
  return {::ntohs(address.sin_port), network};
}

// The firewall drops what a container sends to others on this machine, so the refusal is a silence.
void connect_to(int port) {
  const Socket socket;
  u_long without_waiting = 1;
  ::ioctlsocket(socket.get(), FIONBIO, &without_waiting);
  const sockaddr_in address = loopback_address(port);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return;
  check_call(::WSAGetLastError() == WSAEWOULDBLOCK, "cannot connect");
  fd_set connected{1, {socket.get()}};
  fd_set refused = connected;
  timeval patience{.tv_sec = 1};
  ::select(0, nullptr, &connected, &refused, &patience);
  if (connected.fd_count == 0) throw unavailable("cannot connect: the listener does not answer");
}

// Unlike GetVersionEx, this does not depend on what the program's manifest declares.
std::string describe_system() {
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  sandbox::native_call<LONG WINAPI(OSVERSIONINFOW*)>("RtlGetVersion")(&version);
  const auto wine = sandbox::native_call<const char*()>("wine_get_version");
  return fmt::format("Windows {}.{}.{}{}", version.dwMajorVersion, version.dwMinorVersion,
                     version.dwBuildNumber,
                     wine == nullptr ? "" : fmt::format(" as Wine {} plays it", wine()));
}

}  // namespace traygrid::doctor
