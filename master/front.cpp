#include "master/front.hpp"

#include <unistd.h>

#include <algorithm>

#include "common/os/host.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

// HOST:PORT, where the port may be 0 for any free one and the host may be left out for all addresses.
Url parse_listen(const std::string& text) {
  const auto colon = text.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!port || !std::in_range<std::uint16_t>(*port)) {
    throw bad_input("--listen {}: write it as HOST:PORT, such as 0.0.0.0:7447", text);
  }
  Url url = Url::parse("https://" + (colon == 0 ? "0.0.0.0" : text.substr(0, colon)));
  url.port = static_cast<int>(*port);
  return url;
}

std::vector<std::string> public_urls(const MasterSettings& settings, const std::string& host,
                                     const http::Server::Port& port) {
  std::vector<std::string> urls = settings.urls;
  for (std::string& url : urls) url = Url::parse(url).text();
  if (urls.empty())
    urls.push_back(Url{.host = port.wildcard ? host_name() : host, .port = port.number}.text());
  return urls;
}

// A quarter of the files that the process may open is left for blobs and the database.
std::size_t connection_limit(const MasterSettings& settings) {
  raise_open_file_limit();
  return std::min(settings.max_connections, static_cast<std::size_t>(::sysconf(_SC_OPEN_MAX)) / 4 * 3);
}

http::Server::Port bind_port(http::Server& server, const Url& listen) {
  return server.bind(listen.host, listen.port);
}

std::vector<std::string> hosts_of(std::vector<std::string> urls) {
  for (std::string& url : urls) url = Url::parse(url).host;
  return urls;
}

}  // namespace

Front::Front(const MasterSettings& settings)
    : max_connections(connection_limit(settings)),
      server(max_connections, chooser),
      port(bind_port(server, parse_listen(settings.listen))),
      urls(public_urls(settings, parse_listen(settings.listen).host, port)),
      certificates({settings.data, hosts_of(urls), settings.certificate, settings.key}, chooser) {}

}  // namespace traygrid
