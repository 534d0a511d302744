#include "cli/pilot/relay.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include <map>
#include <sstream>
#include <thread>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/crypto/base64.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/host.hpp"
#include "common/protocol/invite.hpp"

namespace traygrid::cli::pilot {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t max_head_bytes = 4096;
constexpr std::size_t piece_bytes = 64 << 10;
constexpr int max_strangers = 256;  // Connections that have not shown the password yet.
constexpr auto time_to_open = 10s;
constexpr auto rest_after_failure = 100ms;

// Only the relay's thread touches it.
struct Gate {
  std::string credentials_hash;
  std::map<std::string, Url> destinations;  // By HOST:PORT.
  int strangers = 0;
};

// The hashes are compared, so that the time taken says nothing of the password.
bool has_credentials(std::istream& head, const Gate& gate) {
  for (std::string line; std::getline(head, line);) {
    std::string name;
    std::string scheme;
    std::string credentials;
    std::istringstream(line) >> name >> scheme >> credentials;
    if (lower_case(name) == "proxy-authorization:") return sha256(credentials) == gate.credentials_hash;
  }
  return false;
}

// One node's connection. It lives while an operation on it is under way.
class Tunnel : public std::enable_shared_from_this<Tunnel> {
 public:
  Tunnel(tcp::socket node, Gate& gate) : gate_(gate), node_(std::move(node)) {}

  void open() {
    ++gate_.strangers;
    deadline_.async_wait([weak = weak_from_this()](error_code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
    asio::async_read_until(node_, asio::dynamic_buffer(text_, max_head_bytes), "\r\n\r\n",
                           [self = shared_from_this()](error_code error, std::size_t) {
                             --self->gate_.strangers;
                             if (!error) self->judge();
                           });
  }

 private:
  void judge() {
    std::istringstream head(text_);
    std::string method;
    std::string target;
    head >> method >> target;
    if (method != "CONNECT") return answer("405 Method Not Allowed");
    if (!has_credentials(head, gate_)) return answer("407 Proxy Authentication Required");
    const auto found = gate_.destinations.find(lower_case(target));
    if (found == gate_.destinations.end()) return answer("403 Forbidden");
    resolver_.async_resolve(
        found->second.host, std::to_string(found->second.port),
        [self = shared_from_this()](error_code, const tcp::resolver::results_type& addresses) {
          if (self->node_.is_open()) self->connect(addresses);
        });
  }

  void connect(const tcp::resolver::results_type& addresses) {
    asio::async_connect(grid_, addresses,
                        [self = shared_from_this()](error_code error, const tcp::endpoint&) {
                          self->answer(error ? "502 Bad Gateway" : "200 Connected", !error);
                        });
  }

  void answer(std::string_view status, bool opens = false) {
    text_ = fmt::format("HTTP/1.1 {}\r\n\r\n", status);
    asio::async_write(node_, asio::buffer(text_),
                      [self = shared_from_this(), opens](error_code error, std::size_t) {
                        if (opens && !error) self->begin_passing();
                      });
  }

  // Keep-alives end the tunnel of a node that has been switched off.
  void begin_passing() {
    deadline_.cancel();
    for (tcp::socket* socket : {&node_, &grid_}) {
      error_code ignored;
      socket->set_option(tcp::no_delay(true), ignored);
      socket->set_option(tcp::socket::keep_alive(true), ignored);
    }
    pass(node_, grid_, upward_);
    pass(grid_, node_, downward_);
  }

  void pass(tcp::socket& from, tcp::socket& to, std::string& piece) {
    piece.resize(piece_bytes);
    from.async_read_some(
        asio::buffer(piece), [&, self = shared_from_this()](error_code error, std::size_t bytes) {
          if (error == asio::error::eof) return void(to.shutdown(tcp::socket::shutdown_send, error));
          if (error) return self->close();
          asio::async_write(to, asio::buffer(piece, bytes), [&, self](error_code unsent, std::size_t) {
            unsent ? self->close() : self->pass(from, to, piece);
          });
        });
  }

  void close() {
    error_code ignored;
    node_.close(ignored);
    grid_.close(ignored);
  }

  Gate& gate_;
  tcp::socket node_;
  tcp::socket grid_{node_.get_executor()};
  tcp::resolver resolver_{node_.get_executor()};
  asio::steady_timer deadline_{node_.get_executor(), time_to_open};
  std::string text_;
  std::string upward_;
  std::string downward_;
};

}  // namespace

class Relay::Server {
 public:
  Server(const std::string& host, int port, const std::string& password)
      : gate_{sha256(to_base64(fmt::format("{}:{}", relay_user, password)))} {
    listen(host, port);
    port_ = acceptor_.local_endpoint().port();
    accept();
    thread_ = std::jthread([this] { events_.run(); });
  }
  ~Server() { events_.stop(); }

  int port() const { return port_; }

  void allow(std::map<std::string, Url> destinations) {
    asio::post(events_,
               [this, destinations = std::move(destinations)] { gate_.destinations = destinations; });
  }

 private:
  // Every address means IPv6 with IPv4, or on a machine without the first the second alone.
  void listen(const std::string& host, int port) {
    tcp::endpoint place(tcp::v6(), port);
    if (!host.empty()) place = *tcp::resolver(events_).resolve(host, std::to_string(port)).begin();
    error_code unsupported;
    acceptor_.open(place.protocol(), unsupported);
    if (unsupported && host.empty()) acceptor_.open((place = {tcp::v4(), place.port()}).protocol());
    acceptor_.set_option(asio::ip::v6_only(false), unsupported);
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    acceptor_.bind(place);
    acceptor_.listen();
  }

  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket node) {
      if (!error && gate_.strangers < max_strangers) std::make_shared<Tunnel>(std::move(node), gate_)->open();
      rest_.expires_after(error ? rest_after_failure : 0ms);
      rest_.async_wait([this](error_code) { accept(); });
    });
  }

  Gate gate_;
  asio::io_context events_;
  tcp::acceptor acceptor_{events_};
  asio::steady_timer rest_{events_};
  int port_ = 0;
  std::jthread thread_;
};

Relay::Relay(const std::string& host, int port, const std::string& password) {
  raise_open_file_limit();
  try {
    server_ = std::make_unique<Server>(host, port, password);
  } catch (const boost::system::system_error& error) {
    throw bad_input("the relay cannot listen at {}:{}: {}; name another place with --relay HOST:PORT", host,
                    port, error.code().message());
  }
}

Relay::~Relay() = default;

int Relay::port() const { return server_->port(); }

void Relay::allow(const std::vector<std::string>& urls) {
  std::map<std::string, Url> destinations;
  for (const std::string& text : urls) {
    const Url url = Url::parse(text);
    destinations[lower_case(url.authority())] = url;
  }
  server_->allow(std::move(destinations));
}

}  // namespace traygrid::cli::pilot
