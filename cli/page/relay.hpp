// Shows the master's page on loopback, where a browser needs no certificate, and passes its requests on
// through the pin.
//
// Only programs of our own account are served. The token never reaches the browser: the link holds a secret
// of the relay's, for which the token is put in when the page begins its session. That session works only
// through this relay, so it is of no use to whoever has the port later.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "common/protocol/invite.hpp"

namespace traygrid::cli::page {

class Relay {
 public:
  // Port 0 is any free one. Throws bad_input if it cannot listen.
  Relay(Access access, int port);
  ~Relay();

  // It logs in, for as long as the relay lives.
  std::string link() const;
  void serve(const std::stop_token& stop);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace traygrid::cli::page
