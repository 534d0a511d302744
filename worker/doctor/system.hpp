// What a trial needs of the operating system, on both sides of the sandbox. Failures are thrown.
#pragma once

#include <memory>
#include <string>

namespace traygrid::doctor {

// It never answers.
struct Listener {
  int port = 0;
  std::shared_ptr<void> sockets;
};

// Takes a free port of 127.0.0.1.
Listener listen_on_loopback();

// Connects to that port of 127.0.0.1, and hangs up.
void connect_to(int port);

// On Linux a Listener also has an abstract local socket, as a display has. This connects to that.
void connect_locally_to(int port);

// Such as "Debian GNU/Linux 12 (bookworm), Linux 6.1.0" or "Windows 10.0.22631".
std::string describe_system();

}  // namespace traygrid::doctor
