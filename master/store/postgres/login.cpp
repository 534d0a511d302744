#include "master/store/postgres/login.hpp"

#include <libpq-fe.h>

#include <map>

namespace traygrid::store::postgres {
namespace {

// The URL overrides what stands before it. Of several hosts, the one that can be written is taken.
template <typename Result>
Result call_with_options(Result (*call)(const char* const*, const char* const*, int),
                         const Address& address) {
  const std::array names{"connect_timeout",
                         "keepalives_idle",
                         "tcp_user_timeout",
                         "target_session_attrs",
                         "dbname",
                         "application_name",
                         static_cast<const char*>(nullptr)};
  const std::array values{"3",
                          "10",
                          "30000",
                          "read-write",
                          address.url.c_str(),
                          address.term.empty() ? "traygrid-master" : address.term.c_str()};
  return call(names.data(), values.data(), /*expand_dbname=*/1);
}

std::map<std::string, std::string> options_in(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!parsed || !(url.starts_with("postgresql://") || url.starts_with("postgres://"))) {
    throw bad_input(
        "--database: write it as postgresql://USER@HOST:PORT/NAME, with any of libpq's options after a '?'");
  }
  std::map<std::string, std::string> options;
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  return options;
}

}  // namespace

// A bare @ or / in a password puts a piece of it among the parts that errors name.
std::string describe(const std::string& url) {
  std::map<std::string, std::string> options = options_in(url);
  const std::string& user = options["user"];
  const std::string& port = options["port"];
  const std::string place = options["host"] + (port.empty() ? "" : ":" + port) + '/' + options["dbname"];
  if (place.find('@') != std::string::npos || port.find_first_not_of("0123456789,") != std::string::npos)
    throw bad_input("--database: the host or port is malformed; in a password, write @ as %40 and / as %2F");
  return "postgresql://" + (user.empty() ? "" : user + '@') + place;
}

pg_conn* connect(const Address& address) { return call_with_options(PQconnectdbParams, address); }

bool is_up(const Address& address) { return call_with_options(PQpingParams, address) == PQPING_OK; }

}  // namespace traygrid::store::postgres
