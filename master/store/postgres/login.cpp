#include "master/store/postgres/login.hpp"

#include <arpa/inet.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "common/base/text.hpp"
#include "common/crypto/pin.hpp"
#include "common/os/host.hpp"

namespace traygrid::store::postgres {
namespace {

using Options = std::map<std::string, std::string>;
using Parsed = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

Options options_of(const Parsed& parsed) {
  Options options;
  for (const PQconninfoOption* option = parsed.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val != nullptr && *option->val != '\0') options[option->keyword] = option->val;
  }
  return options;
}

Options options_in(const std::string& url) {
  const Parsed parsed(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!parsed || !(url.starts_with("postgresql://") || url.starts_with("postgres://"))) {
    throw bad_input(
        "--database: write it as postgresql://USER@HOST:PORT/NAME, with any of libpq's options after a '?'");
  }
  return options_of(parsed);
}

// Without a host, libpq takes its usual socket.
bool is_local(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  if (::inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (::inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host.empty() || host == "localhost" || host.starts_with('/') || host.starts_with('@');
}

// An address takes the place of the host at the same place in its list.
bool are_all_local(const std::string& host_list, const std::string& address_list) {
  std::vector<std::string> places = split_list(host_list, ',');
  const std::vector<std::string> addresses = split_list(address_list, ',');
  places.resize(std::max(places.size(), addresses.size()));
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (!addresses[i].empty()) places[i] = addresses[i];
  }
  return std::ranges::all_of(places, is_local);
}

// libpq before version 16 does not look at the system's authorities by itself.
std::string authorities_file() {
  const std::filesystem::path own = environment_variable("HOME").value_or("") + "/.postgresql/root.crt";
  if (std::error_code absent; std::filesystem::exists(own, absent)) return own;
  return system_authorities_file();
}

// Each is empty where libpq's own choice stands.
struct TlsDefaults {
  std::string mode;
  std::string authorities;
};

// libpq does not tell the hosts of a service that the URL names, so those count as remote.
TlsDefaults tls_defaults_for(const std::string& url) {
  Options options = options_in(url);
  const bool names_service = options.contains("service");
  options.merge(options_of({PQconndefaults(), PQconninfoFree}));
  const bool is_remote = names_service || !are_all_local(options["host"], options["hostaddr"]);
  TlsDefaults defaults;
  if (is_remote && !options_in(url).contains("sslmode") && !environment_variable("PGSSLMODE"))
    options["sslmode"] = defaults.mode = "verify-full";
  // Without the name, the system's authorities would vouch for anybody's server.
  if (options["sslmode"] == "verify-full" && !options.contains("sslrootcert"))
    defaults.authorities = authorities_file();
  return defaults;
}

// The URL overrides what stands before it. Of several hosts, the one that can be written is taken.
template <typename Result>
Result call_with_options(Result (*call)(const char* const*, const char* const*, int),
                         const Address& address) {
  const TlsDefaults tls = tls_defaults_for(address.url);
  const std::array names{
      "connect_timeout", "keepalives_idle", "tcp_user_timeout", "target_session_attrs",           "sslmode",
      "sslrootcert",     "dbname",          "application_name", static_cast<const char*>(nullptr)};
  const std::array values{"3",
                          "10",
                          "30000",
                          "read-write",
                          tls.mode.c_str(),
                          tls.authorities.c_str(),
                          address.url.c_str(),
                          address.term.empty() ? "traygrid-master" : address.term.c_str()};
  return call(names.data(), values.data(), /*expand_dbname=*/1);
}

}  // namespace

// A bare @ or / in a password puts a piece of it among the parts that errors name.
std::string describe(const std::string& url) {
  Options options = options_in(url);
  const std::string& user = options["user"];
  const std::string& port = options["port"];
  const std::string place = options["host"] + (port.empty() ? "" : ":" + port) + '/' + options["dbname"];
  if (place.find('@') != std::string::npos || port.find_first_not_of("0123456789,") != std::string::npos)
    throw bad_input("--database: the host or port is malformed; in a password, write @ as %40 and / as %2F");
  return "postgresql://" + (user.empty() ? "" : user + '@') + place;
}

pg_conn* connect(const Address& address) { return call_with_options(PQconnectdbParams, address); }

// libpq has no codes for these failures.
void fail_to_connect(const std::string& cause) {
  const auto mentions = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (!mentions("certificate") && !mentions("does not support SSL")) throw Failure(cause);
  throw Unverified(
      cause +
      ". The database holds the grid's keys, so its server must show a certificate for its name. Add "
      "sslrootcert=FILE to the URL's options for the authority that has signed it, or sslmode=prefer if "
      "you trust the network");
}

bool is_up(const Address& address) { return call_with_options(PQpingParams, address) == PQPING_OK; }

}  // namespace traygrid::store::postgres
