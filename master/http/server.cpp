#include "master/http/server.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/detect_ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>

#include <algorithm>
#include <deque>
#include <thread>

#include "common/base/text.hpp"
#include "common/log.hpp"
#include "common/text/quantities.hpp"
#include "master/http/seats.hpp"

namespace traygrid::http {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using Parser = beast::http::request_parser<beast::http::buffer_body>;

constexpr unsigned http_1_1 = 11;
constexpr int blocking_threads = 32;
constexpr std::uint32_t max_head_bytes = 16 << 10;
constexpr std::uint64_t piece_bytes = 512 << 10;
constexpr auto handshake_deadline = 15s;
constexpr auto head_deadline = 90s;  // Also how long an idle connection is kept.
constexpr auto piece_deadline = 60s;
constexpr auto linger_deadline = 10s;

// One loop encrypts about a gigabyte a second.
unsigned count_loops() { return std::clamp(std::thread::hardware_concurrency() / 2, 2U, 4U); }

struct Loop {
  asio::io_context events{1};
  std::thread thread;
};

struct Shared {
  Seats seats;  // First, to outlive the connections.
  std::vector<Loop> loops = std::vector<Loop>(count_loops());
  asio::ssl::context tls{asio::ssl::context::tls_server};
  asio::thread_pool blocking{blocking_threads};
  CertificateChooser* chooser = nullptr;
  Admit admit;
};

// Carries a response from any thread to the connection that waits for it.
struct Mailbox {
  Mailbox(Shared& shared, const asio::any_io_executor& loop)
      : shared(shared), loop(loop), bell(loop, asio::steady_timer::time_point::max()) {}

  Shared& shared;
  asio::any_io_executor loop;
  asio::steady_timer bell;
  std::optional<Response> response;
  std::function<void()> on_hang_up;
};

void deliver(const std::shared_ptr<Mailbox>& box, Response response) {
  asio::post(box->loop, [box, response = std::move(response)]() mutable {
    box->response = std::move(response);
    box->bell.cancel();
  });
}

Respond responder(const std::shared_ptr<Mailbox>& box) {
  return [box](std::function<Response()> make) {
    asio::dispatch(box->shared.blocking,
                   [box, make = std::move(make)] { deliver(box, response_or_problem(make)); });
  };
}

awaitable<Response> collect(std::shared_ptr<Mailbox> box) {
  error_code rung;
  if (!box->response) co_await box->bell.async_wait(asio::redirect_error(use_awaitable, rung));
  co_return std::move(*box->response);
}

Request request_of(const Parser& parser, const std::string& peer) {
  Request request{.method = std::string(parser.get().method_string()),
                  .target = std::string(parser.get().target()),
                  .peer = peer};
  for (const auto& field : parser.get())
    request.headers[lower_case(std::string(field.name_string()))] = field.value();
  return request;
}

bool has_length(const Response& response) { return !response.stream || response.streamed_bytes; }

// How a response travels. A body of unknown length that is not chunked ends with its connection.
struct Framing {
  bool keep_alive = false;
  bool chunked = false;
};

std::string chunk_of(const std::string& bytes, bool last) {
  return (bytes.empty() ? "" : fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes)) +
         (last ? "0\r\n\r\n" : "");
}

// Header values are ours, or percent-encoded.
std::string head_of(const Response& response, Framing framing) {
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\nConnection: {}\r\n",
      response.status, std::string(obsolete_reason(beast::http::int_to_status(response.status))),
      response.content_type, framing.keep_alive ? "keep-alive" : "close");
  if (has_length(response))
    head += fmt::format("Content-Length: {}\r\n", response.body.size() + response.streamed_bytes.value_or(0));
  if (framing.chunked) head += "Transfer-Encoding: chunked\r\n";
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

Response too_large(std::uint64_t limit) {
  return problem_response(413, fmt::format("the body of this request may be {} at most", format_size(limit)));
}

template <typename Stream>
class Connection {
 public:
  // `client` is null without TLS.
  Connection(Shared& shared, Seat& seat, Stream& stream, beast::flat_buffer& buffer, std::string peer,
             const CertificateChooser::Client* client = nullptr)
      : shared_(shared),
        seat_(seat),
        stream_(stream),
        buffer_(buffer),
        peer_(std::move(peer)),
        client_(client) {}

  awaitable<void> serve() {
    for (bool keep_alive = true; keep_alive;) {
      Parser parser;
      parser.header_limit(max_head_bytes);
      parser.body_limit(UINT64_MAX);
      error_code error;
      socket().expires_after(head_deadline);
      co_await beast::http::async_read_header(stream_, buffer_, parser,
                                              asio::redirect_error(use_awaitable, error));
      if (error && !parser.got_some()) co_return;

      Response response = problem_for(error);
      if (!error) response = co_await answer(parser);
      const bool chunked = !has_length(response) && parser.get().version() >= http_1_1;
      keep_alive = !error && parser.is_done() && parser.keep_alive() &&
                   parser.get().method() != beast::http::verb::head && (chunked || has_length(response));
      co_await send(std::move(response), {keep_alive, chunked});
      exchange_.reset();
      seat_.set_busy(false);
      if (!parser.is_done()) co_await linger();
    }
  }

 private:
  beast::tcp_stream& socket() { return beast::get_lowest_layer(stream_); }

  awaitable<Response> off_loop(std::function<Response()> work) {
    auto box = std::make_shared<Mailbox>(shared_, socket().get_executor());
    responder(box)(std::move(work));
    return collect(box);
  }

  static Response problem_for(error_code error) {
    if (!error) return {};
    return problem_response(error == beast::http::error::header_limit ? 431 : 400,
                            "not valid HTTP: " + error.message());
  }

  awaitable<Response> answer(Parser& parser) {
    if (client_ != nullptr && parser.get().target() == "/ca.pem")
      shared_.chooser->note_fetch_of_authority(*client_);
    auto admission = shared_.admit(request_of(parser, peer_));
    if (auto* refusal = std::get_if<Response>(&admission)) co_return std::move(*refusal);
    const auto exchange = exchange_ = std::get<std::shared_ptr<Exchange>>(admission);
    seat_.set_busy(exchange->has_token());
    if (parser.content_length().value_or(0) > exchange->body_limit())
      co_return too_large(exchange->body_limit());
    if (beast::iequals(parser.get()[beast::http::field::expect], "100-continue"))
      co_await write("HTTP/1.1 100 Continue\r\n\r\n");

    std::string piece;
    for (std::uint64_t received = 0; !parser.is_done();) {
      piece = co_await read_piece(parser);
      received += piece.size();
      if (received > exchange->body_limit()) co_return too_large(exchange->body_limit());
      if (parser.is_done()) break;
      std::function<Response()> store = [&] {
        exchange->receive(std::exchange(piece, {}));
        return Response{};
      };
      Response stored = co_await off_loop(std::move(store));
      if (stored.status != 200) co_return stored;
    }
    buffer_.shrink_to_fit();
    co_return co_await finish(exchange, std::move(piece));
  }

  awaitable<std::string> read_piece(Parser& parser) {
    std::string piece(std::min(parser.content_length_remaining().value_or(piece_bytes), piece_bytes), '\0');
    buffer_.reserve(piece.size() / 8);  // Beast reads no more at once than the buffer has room for.
    parser.get().body().data = piece.data();
    parser.get().body().size = piece.size();
    error_code error;
    socket().expires_after(piece_deadline);
    co_await beast::http::async_read(stream_, buffer_, parser, asio::redirect_error(use_awaitable, error));
    if (error && error != beast::http::error::need_buffer) throw boost::system::system_error(error);
    piece.resize(piece.size() - parser.get().body().size);
    co_return piece;
  }

  awaitable<Response> finish(std::shared_ptr<Exchange> exchange, std::string last_piece) {
    auto box = std::make_shared<Mailbox>(shared_, socket().get_executor());
    asio::post(shared_.blocking, [this, box, exchange, last_piece = std::move(last_piece)] {
      std::function<void()> on_hang_up;
      Response failure = response_or_problem([&] {
        exchange->receive(last_piece);
        on_hang_up = exchange->finish(responder(box));
        return Response{};
      });
      if (failure.status != 200) deliver(box, std::move(failure));
      if (on_hang_up)
        asio::post(box->loop, [this, box, on_hang_up] {
          if (!box->response) watch_for_hang_up(box, on_hang_up);
        });
    });
    Response response = co_await collect(box);
    if (box->on_hang_up) socket().cancel();
    co_return response;
  }

  // A client sends nothing while it waits, so anything to read is the end of the connection.
  void watch_for_hang_up(const std::shared_ptr<Mailbox>& box, std::function<void()> on_hang_up) {
    box->on_hang_up = std::move(on_hang_up);
    socket().socket().async_wait(tcp::socket::wait_read, [box](error_code /*error*/) {
      if (!box->response) box->on_hang_up();
    });
  }

  awaitable<void> send(Response response, Framing framing) {
    std::string start = head_of(response, framing);
    start += framing.chunked ? chunk_of(response.body, false) : response.body;
    co_await write(std::move(start));
    Piece piece{.last = !response.stream};
    std::function<Response()> next_piece = [&] {
      piece = response.stream();
      if (framing.chunked) piece.bytes = chunk_of(piece.bytes, piece.last);
      return Response{};
    };
    while (!piece.last) {
      if (piece.rest.count() > 0) co_await rest(piece.rest);
      const Response outcome = co_await off_loop(next_piece);
      if (outcome.status != 200) {
        log::warn("a reply was cut off: {}", outcome.body);
        throw boost::system::system_error(asio::error::operation_aborted);
      }
      co_await write(std::move(piece.bytes));
    }
  }

  // Throws if the client has hung up meanwhile.
  awaitable<void> rest(std::chrono::milliseconds time) {
    asio::steady_timer timer(socket().get_executor(), time);
    co_await timer.async_wait(use_awaitable);
    char byte = 0;
    error_code error;
    socket().socket().non_blocking(true);
    socket().socket().receive(asio::buffer(&byte, 1), tcp::socket::message_peek, error);
    if (error != asio::error::would_block) throw boost::system::system_error(asio::error::connection_reset);
  }

  awaitable<void> write(std::string bytes) {
    for (std::size_t sent = 0; sent < bytes.size();) {
      socket().expires_after(piece_deadline);
      sent += co_await asio::async_write(stream_, asio::buffer(asio::buffer(bytes) + sent, piece_bytes),
                                         use_awaitable);
    }
  }

  // Closing with bytes unread resets the connection, and the client would never see why it was refused.
  awaitable<void> linger() {
    std::string ignored(max_head_bytes, '\0');
    socket().expires_after(linger_deadline);
    while (true) co_await socket().async_read_some(asio::buffer(ignored), use_awaitable);
  }

  Shared& shared_;
  Seat& seat_;
  Stream& stream_;
  beast::flat_buffer& buffer_;
  std::string peer_;
  const CertificateChooser::Client* client_;
  std::shared_ptr<Exchange> exchange_;  // Counts against its caller until the response is sent.
};

// A port that listens on IPv6 sees IPv4 peers under addresses of its own kind.
asio::ip::address unmapped(const asio::ip::address& address) {
  const bool mapped = address.is_v6() && address.to_v6().is_v4_mapped();
  return mapped ? make_address_v4(asio::ip::v4_mapped, address.to_v6()) : address;
}

// Any thread may call the result, also after the connection has ended.
std::function<void()> closer(const std::shared_ptr<beast::tcp_stream*>& wire) {
  return [loop = (*wire)->get_executor(), weak = std::weak_ptr(wire)] {
    asio::post(loop, [weak] {
      if (const auto open = weak.lock()) (*open)->close();
    });
  };
}

// Ends by throwing when the connection breaks.
awaitable<void> serve_socket(Shared* shared, tcp protocol, tcp::socket::native_handle_type handle) {
  tcp::socket socket(co_await asio::this_coro::executor, protocol, handle);
  socket.set_option(tcp::no_delay(true));
  const asio::ip::address address = unmapped(socket.remote_endpoint().address());
  beast::tcp_stream plain(std::move(socket));
  const auto wire = std::make_shared<beast::tcp_stream*>(&plain);
  Seat seat(shared->seats, closer(wire));
  beast::flat_buffer buffer;
  plain.expires_after(handshake_deadline);
  const bool encrypted = co_await beast::async_detect_ssl(plain, buffer, use_awaitable);
  if (encrypted) {
    beast::ssl_stream<beast::tcp_stream> stream(std::move(plain), shared->tls);
    *wire = &stream.next_layer();
    CertificateChooser::Client client{address.to_string()};
    CertificateChooser::introduce(stream.native_handle(), client);
    error_code error;
    buffer.consume(co_await stream.async_handshake(asio::ssl::stream_base::server, buffer.data(),
                                                   asio::redirect_error(use_awaitable, error)));
    if (error) co_return shared->chooser->note_failed_handshake(client);
    Connection connection(*shared, seat, stream, buffer, address.to_string(), &client);
    co_await connection.serve();
  } else if (address.is_loopback()) {
    Connection connection(*shared, seat, plain, buffer, address.to_string());
    co_await connection.serve();
  } else {
    const Response refusal =
        problem_response(400, "this port speaks plain HTTP only to its own machine: use https");
    const std::string bytes = head_of(refusal, {}) + refusal.body;
    co_await asio::async_write(plain, asio::buffer(bytes), use_awaitable);
  }
}

awaitable<void> accept_all(Shared* shared, tcp::acceptor* acceptor) {
  const tcp protocol = acceptor->local_endpoint().protocol();
  for (std::size_t turn = 0;; ++turn) {
    error_code error;
    tcp::socket socket = co_await acceptor->async_accept(asio::redirect_error(use_awaitable, error));
    if (error) {  // Out of descriptors, most likely: let some connections end.
      asio::steady_timer pause(acceptor->get_executor(), 100ms);
      co_await pause.async_wait(use_awaitable);
    } else {
      asio::io_context& events = shared->loops[turn % shared->loops.size()].events;
      asio::co_spawn(events, serve_socket(shared, protocol, socket.release()), asio::detached);
    }
  }
}

}  // namespace

struct Server::State {
  Shared shared;
  std::deque<tcp::acceptor> acceptors;
};

Server::Server(std::size_t max_connections, CertificateChooser& chooser) : state_(std::make_unique<State>()) {
  Shared& shared = state_->shared;
  shared.seats.limit = max_connections;
  shared.chooser = &chooser;
  SSL_CTX_set_min_proto_version(shared.tls.native_handle(), TLS1_2_VERSION);
  chooser.serve(shared.tls.native_handle());
}

Server::~Server() { stop(); }

Server::Port Server::bind(const std::string& host, int number) {
  try {
    asio::io_context& events = state_->shared.loops.front().events;
    const tcp::endpoint address = *tcp::resolver(events).resolve(host, std::to_string(number)).begin();
    const tcp::acceptor& acceptor = state_->acceptors.emplace_back(events, address);
    return {state_->acceptors.size() - 1, acceptor.local_endpoint().port(),
            address.address().is_unspecified()};
  } catch (const boost::system::system_error& error) {
    throw unavailable("cannot listen on {}:{}: {}; choose another --listen", host, number,
                      error.code().message());
  }
}

void Server::start(Admit admit) {
  Shared& shared = state_->shared;
  shared.admit = std::move(admit);
  for (Loop& loop : shared.loops) {
    loop.thread = std::thread([&loop] {
      const auto keep_running = asio::make_work_guard(loop.events);
      loop.events.run();
    });
  }
}

void Server::open(const Port& port) {
  tcp::acceptor& acceptor = state_->acceptors.at(port.handle);
  asio::co_spawn(acceptor.get_executor(), accept_all(&state_->shared, &acceptor), asio::detached);
}

void Server::stop() {
  for (Loop& loop : state_->shared.loops) {
    loop.events.stop();
    if (loop.thread.joinable()) loop.thread.join();
  }
  state_->shared.blocking.join();
}

}  // namespace traygrid::http
