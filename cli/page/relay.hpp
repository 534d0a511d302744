// Shows the master's page on loopback, where a browser needs no certificate, and passes its requests on
// through the pin.
//
// Only programs of our own account are served. The token never reaches the browser: the link holds a secret
// of the relay's, for which the token is put in when the page begins its session. That session works only
// through this relay, so it is of no use to whoever has the port later.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "common/protocol/invite.hpp"

namespace traygrid::cli::page {

// Serves until `stop`. Port 0 is any free one. Throws bad_input if it cannot listen, and otherwise first
// gives `announce` a link that logs in for as long as this runs.
void relay(Access access, int port, const std::stop_token& stop,
           const std::function<void(const std::string&)>& announce);

}  // namespace traygrid::cli::page
