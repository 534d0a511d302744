// From a postgresql:// URL to a server. The URL may hold a password, so no message repeats it.
#pragma once

#include "master/store/connection.hpp"

struct pg_conn;

namespace traygrid::store::postgres {

// The URL without its password and options. Throws bad_input if it is malformed.
std::string describe(const std::string& url);

// The server has not shown that it is the one which the URL names.
class Unverified : public Failure {
 public:
  using Failure::Failure;
};

// Unless the URL or PGSSLMODE chooses otherwise, a server on another machine must show a valid certificate.
// The caller owns the result, which tells whether it worked.
pg_conn* connect(const Address& address);

// Throws for a connection that libpq could not make, for this `cause`.
[[noreturn]] void fail_to_connect(const std::string& cause);

// Whether a server is there and takes connections, whatever it makes of the user and the database's name.
bool is_up(const Address& address);

}  // namespace traygrid::store::postgres
