// Lets nodes that have no route to the master reach it through this machine.
//
// It is a proxy that knows only CONNECT, so TLS stays between worker and master. It wants a password, and
// connects to the grid's own addresses alone.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace traygrid::cli::pilot {

inline constexpr std::string_view relay_user = "pilot";

class Relay {
 public:
  // An empty host means every address, and port 0 any free one. Throws bad_input if it cannot listen there.
  Relay(const std::string& host, int port, const std::string& password);
  ~Relay();

  int port() const;
  // Replaces the URLs to whose hosts and ports it connects.
  void allow(const std::vector<std::string>& urls);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace traygrid::cli::pilot
