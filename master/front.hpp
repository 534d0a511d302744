// The master as others see it: its port, its URLs and its certificate.
#pragma once

#include "master/http/server.hpp"
#include "master/master.hpp"

namespace traygrid {

// The port is bound, and the server not started yet.
struct Front {
  explicit Front(const MasterSettings& settings);
  ~Front() { server.stop(); }  // Its handlers may use the other members.

  std::size_t max_connections;
  http::Server server;
  http::Server::Port port;
  std::vector<std::string> urls;
  Certificates certificates;
};

}  // namespace traygrid
