// What the admin says about notices: where they may go, and through which mail server.
#pragma once

#include <chrono>

#include "master/notify/targets.hpp"

namespace traygrid::notify {

// The options as they are typed.
struct Options {
  std::vector<std::string> url_prefixes;
  std::vector<std::string> mail;
  std::string retry_for = "1d";
  std::string ca_bundle;
  std::string mail_server;
  std::string mail_from;
  std::string mail_tls;
  std::string mail_login;
};

struct MailServer {
  std::string url;  // It is smtp://HOST:PORT, or smtps://HOST:PORT for TLS from the start.
  bool needs_tls = true;
  std::string from;
  std::string user;  // It is empty if there is no login.
  std::string password;
};

struct Settings {
  Policy policy;
  std::chrono::milliseconds retry_for{};
  std::string authorities_pem;  // These are the system's and the admin's.
  MailServer mail_server;
};

// Throws bad_input.
Settings settings_of(const Options& typed);

}  // namespace traygrid::notify
