// The master as others see it: its port, its URLs and its certificate.
#pragma once

#include "master/http/server.hpp"
#include "master/master.hpp"
#include "master/tls/certificate_files.hpp"

namespace traygrid {

// The port is bound, and the server not started yet.
struct Front {
  explicit Front(const MasterSettings& settings);
  ~Front() { server.stop(); }  // Its handlers may use the other members.

  const Authority& authority() const { return certificates.authority(); }

  std::size_t max_connections;
  CertificateChooser chooser;
  http::Server server;
  http::Server::Port port;
  std::vector<std::string> urls;
  CertificateFiles certificates;
};

}  // namespace traygrid
