#include "cli/page/relay.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include <atomic>
#include <list>
#include <thread>

#include "cli/page/peer.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/text.hpp"
#include "common/crypto/random.hpp"
#include "common/net/master_client.hpp"
#include "common/pause.hpp"
#include "common/protocol/page_key.hpp"
#include "common/protocol/status.hpp"

namespace traygrid::cli::page {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Question = http::request<http::string_body>;

constexpr std::uint32_t max_head_bytes = 64 << 10;
constexpr std::uint64_t max_body_bytes = 256 << 20;
constexpr std::size_t read_buffer_bytes = 64 << 10;

// These headers are about one connection, and not about the message.
bool ends_at_relay(const std::string& name) {
  return name == "connection" || name == "keep-alive" || name == "transfer-encoding" ||
         name == "content-length" || name == "host" || name == "expect";
}

// A site whose name has been pointed at loopback sends that name.
bool is_for_loopback(const Question& question) {
  const std::string host(question[http::field::host]);
  const std::string name = host.substr(0, host.rfind(':'));
  return name == "127.0.0.1" || name == "localhost";
}

// It goes out in chunks, so that the browser can tell when it is cut short. The connection ends with it.
class Answer final : public ReplySink {
 public:
  explicit Answer(tcp::socket& browser) : browser_(browser) {}

  void begin(int status, const Headers& headers) override {
    std::string head =
        fmt::format("HTTP/1.1 {} \r\nConnection: close\r\nTransfer-Encoding: chunked\r\n", status);
    for (const auto& [name, value] : headers) {
      if (!ends_at_relay(lower_case(name))) head += fmt::format("{}: {}\r\n", name, value);
    }
    has_begun_ = true;
    write(head + "\r\n");
  }

  void append(std::string_view piece) override {
    if (!piece.empty()) write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
  }

  void finish(const HttpReply& reply) {
    if (!has_begun_) {
      begin(reply.status, {{"Content-Type", "application/problem+json"}});
      append(reply.body);
    }
    if (!reply.cut_short) write("0\r\n\r\n");
  }

  void refuse(int status, const std::string& why) {
    finish({status, to_json(Problem{"Not passed on", status, why})});
  }

 private:
  void write(const std::string& bytes) { asio::write(browser_, asio::buffer(bytes)); }

  tcp::socket& browser_;
  bool has_begun_ = false;
};

// One of the browser's connections, with the thread that waits on it.
struct Visit {
  explicit Visit(tcp::socket socket) : socket(std::move(socket)) {}
  ~Visit() { hang_up(); }

  void hang_up() {
    error_code ignored;
    socket.shutdown(tcp::socket::shutdown_both, ignored);
  }

  tcp::socket socket;
  std::atomic<bool> is_over = false;
  std::jthread thread;
};

class PageServer {
 public:
  PageServer(Access access, int port)
      : master_(std::move(access)),
        acceptor_(events_, {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)}),
        port_(acceptor_.local_endpoint().port()) {}

  std::string link() const { return fmt::format("http://127.0.0.1:{}/#token={}", port_, link_secret_); }

  void serve(const std::stop_token& stop) {
    const std::stop_callback interrupt(stop, [this] { events_.stop(); });
    accept();
    events_.run();
  }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      visits_.remove_if([](const Visit& visit) { return visit.is_over.load(); });
      error ? pause(std::chrono::milliseconds(100), {}) : admit(std::move(socket));
      accept();
    });
  }

  void admit(tcp::socket socket) {
    error_code gone;
    const tcp::endpoint peer = socket.remote_endpoint(gone);
    if (gone || peer.address() != asio::ip::address_v4::loopback() || !is_own_account(peer.port(), port_))
      return;
    socket.set_option(tcp::no_delay(true), gone);
    Visit& visit = visits_.emplace_back(std::move(socket));
    visit.thread = std::jthread([this, &visit](const std::stop_token& stop) {
      try {
        attend(visit.socket, stop);
      } catch (const boost::system::system_error&) {
        // The browser has hung up, or speaks no HTTP.
      }
      visit.hang_up();
      visit.is_over = true;
    });
  }

  void attend(tcp::socket& browser, const std::stop_token& stop) {
    boost::beast::flat_buffer buffer;
    buffer.reserve(read_buffer_bytes);
    http::request_parser<http::string_body> parser;
    parser.header_limit(max_head_bytes);
    parser.body_limit(max_body_bytes);
    http::read(browser, buffer, parser);

    Answer answer(browser);
    const Question& question = parser.get();
    if (!is_for_loopback(question))
      return answer.refuse(403, "use the link that 'traygrid open' has printed");
    if (question.method() == http::verb::unknown || question.method() == http::verb::head)
      return answer.refuse(405, "the page has no use for this method");
    try {
      answer.finish(master_.send_to_any(request_for(question, answer), stop));
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::untrusted && !has_warned_.exchange(true)) say_line(error.what());
      answer.refuse(502, error.what());
    }
  }

  HttpRequest request_for(const Question& question, Answer& answer) const {
    HttpRequest request{.method = std::string(question.method_string()),
                        .target = std::string(question.target()),
                        .body = question.body(),
                        .sink = &answer};
    for (const auto& field : question) {
      const std::string name = lower_case(std::string(field.name_string()));
      if (!ends_at_relay(name)) request.headers[name] = field.value();
    }
    if (request.headers.contains(page_key_header)) request.headers[page_key_header] += key_secret_;
    const bool begins_session = request.method == "POST" && request.target == "/api/v1/session";
    if (begins_session && question[http::field::authorization] == "Bearer " + link_secret_)
      request.headers["authorization"] = "Bearer " + master_.access().token;
    return request;
  }

  MasterClient master_;
  const std::string link_secret_ = random_token();
  const std::string key_secret_ = random_token();
  std::atomic<bool> has_warned_ = false;
  asio::io_context events_;
  tcp::acceptor acceptor_;
  const int port_;
  std::list<Visit> visits_;  // Last, for their threads use all the others.
};

}  // namespace

void relay(Access access, int port, const std::stop_token& stop,
           const std::function<void(const std::string&)>& announce) {
  std::optional<PageServer> server;
  try {
    server.emplace(std::move(access), port);
  } catch (const boost::system::system_error& error) {
    throw bad_input("cannot listen on 127.0.0.1:{}: {}; choose another --port", port, error.code().message());
  }
  announce(server->link());
  server->serve(stop);
}

}  // namespace traygrid::cli::page
