// The HTTP server. A few event loops move bytes, each for its own connections; all that may block runs on a
// pool.
//
// A port speaks TLS, and to loopback peers also plain HTTP.
#pragma once

#include <memory>
#include <variant>

#include "master/http/message.hpp"
#include "master/tls/chooser.hpp"

namespace traygrid::http {

// Decides on a request's head, without blocking and on any thread: either refuses it or takes its body.
using Admit = std::function<std::variant<Response, std::shared_ptr<Exchange>>(Request)>;

class Server {
 public:
  struct Port {
    std::size_t handle = 0;
    int number = 0;
    bool wildcard = false;
  };

  Server(std::size_t max_connections, CertificateChooser& chooser);
  ~Server();

  // Number 0 picks a free port. Connections queue until the port is opened.
  Port bind(const std::string& host, int number);
  void start(Admit admit);
  void open(const Port& port);
  // Returns once no handler runs. Responses that are handed over later are dropped.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace traygrid::http
