#include "master/notify/settings.hpp"

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/crypto/pin.hpp"
#include "common/os/disk.hpp"
#include "common/text/quantities.hpp"
#include "common/text/url_parts.hpp"

namespace traygrid::notify {
namespace {

std::string read_file_of(std::string_view option, const std::string& path) try {
  return decode_text(read_file(path), path);
} catch (const Error& error) {
  throw bad_input("{}: {}", option, error.what());
}

Url parse_server(const std::string& typed, int usual_port) try {
  const bool has_port = typed.find(':') != std::string::npos && !typed.ends_with(']');
  return Url::parse(
      lower_case(has_port ? "http://" + typed : fmt::format("http://{}:{}", typed, usual_port)));
} catch (const Error&) {
  throw bad_input("--mail-server takes HOST or HOST:PORT, like mail.lab.example:587");
}

void read_login(const std::string& path, MailServer& server) {
  const std::string text = read_file_of("--mail-login", path);
  std::string_view lines = text;
  server.user = trim(take_until(lines, '\n'));
  server.password = take_until(lines, '\n');
  if (server.user.empty() || server.password.empty())
    throw bad_input("--mail-login: {} must have the user on its first line, and the password on its second",
                    path);
}

MailServer mail_server_of(const Options& typed) {
  constexpr int smtp_port = 25;
  constexpr int smtps_port = 465;
  if (typed.mail_server.empty())
    throw bad_input("--notify-mail needs --mail-server, to send the mail through");
  if (!is_mail_address(typed.mail_from))
    throw bad_input("--notify-mail needs --mail-from with a plain address, like traygrid@lab.example");
  const Url place = parse_server(typed.mail_server, typed.mail_tls == "implicit" ? smtps_port : smtp_port);
  const bool is_here = place.host == "localhost" || place.host == "127.0.0.1" || place.host == "::1";
  const char* const remote_tls = place.port == smtps_port ? "implicit" : "starttls";
  const char* const usual_tls = is_here && typed.mail_login.empty() ? "off" : remote_tls;
  const std::string tls = typed.mail_tls.empty() ? usual_tls : typed.mail_tls;

  MailServer server{(tls == "implicit" ? "smtps://" : "smtp://") + place.authority(), tls != "off",
                    typed.mail_from};
  if (typed.mail_login.empty()) return server;
  if (!server.needs_tls && !is_here)
    throw bad_input("--mail-login would send the password unencrypted: leave out --mail-tls off");
  read_login(typed.mail_login, server);
  return server;
}

std::string authorities_of(const Options& typed) {
  std::error_code absent;
  const std::string system_file = system_authorities_file();
  std::string pem = std::filesystem::exists(system_file, absent) ? read_file(system_file) : "";
  if (typed.ca_bundle.empty()) return pem;
  const std::string own = read_file_of("--notify-ca-bundle", typed.ca_bundle);
  if (!first_certificate(own))
    throw bad_input("--notify-ca-bundle: {} holds no certificate in PEM", typed.ca_bundle);
  return pem + '\n' + own;
}

}  // namespace

Settings settings_of(const Options& typed) {
  Settings settings{Policy(typed.url_prefixes, typed.mail), parse_duration(typed.retry_for)};
  if (!typed.mail.empty()) settings.mail_server = mail_server_of(typed);
  if (!typed.mail.empty() || !typed.url_prefixes.empty()) settings.authorities_pem = authorities_of(typed);
  return settings;
}

}  // namespace traygrid::notify
