#include "common/net/http_connection.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_dynamic_body.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>

#include "common/base/error.hpp"
#include "common/crypto/pin.hpp"
#include "common/net/connecting.hpp"
#include "common/net/link_allowance.hpp"
#include "common/net/proxy.hpp"

namespace traygrid {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::seconds connect_patience{5};
constexpr std::uint64_t max_reply_bytes = 512 << 20;
constexpr std::size_t read_buffer_bytes = 64 << 10;

void add_authorities(asio::ssl::context& context, const std::string& pem) {
  error_code malformed;
  if (!pem.empty()) context.add_certificate_authority(asio::buffer(pem), malformed);
  if (malformed) throw bad_input("the certificate authorities are not in PEM: {}", malformed.message());
}

// By these a master that has two certificates tells which one we can verify.
void offer_protocols(asio::ssl::context& context, const Trust& trust) {
  std::string list;
  const auto add = [&](std::string_view name) {
    list.append(1, static_cast<char>(name.size())).append(name);
  };
  add("http/1.1");
  if (trust.kind != Trust::Kind::system) add(pinned_protocol);
  SSL_CTX_set_alpn_protos(context.native_handle(), reinterpret_cast<const unsigned char*>(list.data()),
                          static_cast<unsigned>(list.size()));
}

asio::ssl::context make_tls_context(const Url& url, const Trust& trust) {
  asio::ssl::context context(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(trust.kind == Trust::Kind::anyone ? asio::ssl::verify_none
                                                            : asio::ssl::verify_peer);
  offer_protocols(context, trust);
  X509_VERIFY_PARAM* rules = SSL_CTX_get0_param(context.native_handle());
  if (trust.kind == Trust::Kind::authority) {
    // Only the first certificate was held against the pin, so only it may be trusted.
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.native_handle()),
                        first_certificate(trust.authority_pem).get());
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_NO_CHECK_TIME);
  } else if (trust.kind == Trust::Kind::system && url.tls) {
    SSL_CTX_set_default_verify_dir(context.native_handle());
    SSL_CTX_load_verify_file(context.native_handle(), system_authorities_file().c_str());
    if (os_name() == "windows") SSL_CTX_load_verify_store(context.native_handle(), "org.openssl.winstore:");
    add_authorities(context, trust.authority_pem);
    if (X509_VERIFY_PARAM_set1_ip_asc(rules, url.host.c_str()) != 1)
      X509_VERIFY_PARAM_set1_host(rules, url.host.c_str(), 0);
  }
  return context;
}

}  // namespace

// Asio has deadlines only for asynchronous operations, so each step is started and then run to its end.
class HttpConnection::Socket {
 public:
  Socket(Url url, const Trust& trust)
      : url_(std::move(url)),
        allows_plain_http_(trust.allows_plain_http),
        proxy_(proxy_for(url_)),
        tls_(make_tls_context(url_, trust)) {
    buffer_.reserve(read_buffer_bytes);
  }

  HttpReply send(const HttpRequest& request, const std::stop_token& stop) {
    stop_ = stop;
    meter_ = request.meter;
    carries_file_ = request.carries_file;
    if (carries_file_ && link_allowance().bars_files())
      throw unavailable("no files may cross the metered link");
    const std::stop_callback interrupt(stop, [this] { events_.stop(); });
    try {
      if (!is_reusable()) connect();
      return url_.tls ? exchange(*stream_, request) : exchange(stream_->next_layer(), request);
    } catch (const boost::system::system_error& error) {
      const long verdict = stream_ ? SSL_get_verify_result(stream_->native_handle()) : X509_V_OK;
      const bool verifying = SSL_CTX_get_verify_mode(tls_.native_handle()) != SSL_VERIFY_NONE;
      stream_.reset();
      if (verifying && verdict != X509_V_OK) {
        throw untrusted("the certificate of {} cannot be trusted: {}", url_.text(),
                        X509_verify_cert_error_string(verdict));
      }
      throw unavailable("cannot reach {}{}: {}", url_.text(),
                        proxy_ ? " through the proxy " + proxy_->url.text() : "", error.code().message());
    }
  }

 private:
  using Completion = std::function<void(error_code, std::size_t)>;
  using Reader = http::response_parser<http::string_body>;
  using PieceReader = http::response_parser<http::basic_dynamic_body<boost::beast::flat_buffer>>;

  // A connection that the other end has closed while it lay idle has something to read.
  bool is_reusable() {
    if (!stream_) return false;
    char byte = 0;
    error_code error;
    stream_->next_layer().receive(asio::buffer(&byte, 1), tcp::socket::message_peek, error);
    return error == asio::error::would_block;
  }

  void connect() {
    buffer_.clear();
    stream_.emplace(events_, tls_);
    tcp::socket& socket = stream_->next_layer();
    const Url& next_hop = proxy_ ? proxy_->url : url_;
    const auto addresses = tcp::resolver(events_).resolve(next_hop.host, std::to_string(next_hop.port));
    socket = connect_to_any(events_, {addresses.begin(), addresses.end()}, connect_patience, stop_);
    socket.set_option(tcp::no_delay(true));
    socket.non_blocking(true);
    if (proxy_) open_tunnel(socket);
    if (url_.tls) {
      shake_hands();
    } else if (!allows_plain_http_ && !socket.remote_endpoint().address().is_loopback()) {
      stream_.reset();
      throw untrusted("{} would carry the token unencrypted: use https", url_.text());
    }
  }

  void open_tunnel(tcp::socket& socket) {
    HttpRequest request{.method = "CONNECT", .target = url_.authority(), .patience = 2 * connect_patience};
    if (!proxy_->authorization.empty()) request.headers["Proxy-Authorization"] = proxy_->authorization;
    write(socket, request);
    Reader reader;
    reader.skip(true);
    read(socket, reader, request.patience);
    const http::status status = reader.get().result();
    if (http::to_status_class(status) == http::status_class::successful) return;
    stream_.reset();
    throw unavailable("the proxy {} answered HTTP {} when asked for {}: {}", proxy_->url.text(),
                      reader.get().result_int(), url_.authority(),
                      status == http::status::proxy_authentication_required
                          ? "check the user and password in HTTPS_PROXY"
                          : "if the master is up and needs no proxy, name it in NO_PROXY");
  }

  void shake_hands() {
    error_code not_an_address;
    asio::ip::make_address(url_.host, not_an_address);
    if (not_an_address) SSL_set_tlsext_host_name(stream_->native_handle(), url_.host.c_str());
    await(2 * connect_patience, [&](const Completion& done) {
      stream_->async_handshake(asio::ssl::stream_base::client, [done](error_code error) { done(error, 0); });
    });
  }

  template <typename Stream>
  HttpReply exchange(Stream& stream, const HttpRequest& request) {
    bool sent = true;
    try {
      write(stream, request);
    } catch (const boost::system::system_error&) {
      if (!stream_->next_layer().is_open()) throw;
      sent = false;  // Whoever hung up in the middle may have said why.
    }
    http::response_parser<http::empty_body> head;
    head.body_limit(request.sink != nullptr ? UINT64_MAX : max_reply_bytes);
    while (!head.is_header_done()) read_some(stream, head, request.patience);
    if (request.sink != nullptr && head.get().result() < http::status::internal_server_error)
      return pass_on(stream, PieceReader(std::move(head)), request);

    Reader reader(std::move(head));
    try {
      read(stream, reader, request.patience);
    } catch (const boost::system::system_error&) {
      if (!request.resumable || reader.get().body().empty()) throw;
    }
    if (!sent || !reader.is_done() || !reader.keep_alive()) stream_.reset();
    return {static_cast<int>(reader.get().result_int()), std::move(reader.get().body()), !reader.is_done(),
            std::string(reader.get()[http::field::date])};
  }

  // A reply that has begun cannot be asked for again, so from here on a failure only cuts it short.
  template <typename Stream>
  HttpReply pass_on(Stream& stream, PieceReader reader, const HttpRequest& request) {
    const int status = static_cast<int>(reader.get().result_int());
    ReplySink::Headers headers;
    for (const auto& field : reader.get()) headers.emplace_back(field.name_string(), field.value());
    try {
      request.sink->begin(status, headers);
      while (!reader.is_done()) {
        read_some(stream, reader, request.patience);
        boost::beast::flat_buffer& piece = reader.get().body();
        request.sink->append({static_cast<const char*>(piece.data().data()), piece.size()});
        piece.clear();
      }
      if (!reader.keep_alive()) stream_.reset();
      return {status};
    } catch (const std::runtime_error&) {
      stream_.reset();
      return {.status = status, .cut_short = true};
    }
  }

  template <typename Stream>
  void write(Stream& stream, const HttpRequest& request) {
    http::request<http::span_body<const char>> message(http::string_to_verb(request.method), request.target,
                                                       11);
    message.set(http::field::host, url_.authority());
    for (const auto& [name, value] : request.headers) message.set(name, value);
    message.body() = {request.body.data(), request.body.size()};
    message.prepare_payload();
    http::request_serializer<http::span_body<const char>> writer(message);
    is_writing_ = true;
    buffered_bytes_ = 0;
    while (!writer.is_done()) {
      await(request.patience, [&](const Completion& done) { http::async_write_some(stream, writer, done); });
    }
  }

  template <typename Stream>
  void read(Stream& stream, Reader& reader, std::chrono::milliseconds patience) {
    while (!reader.is_done()) read_some(stream, reader, patience);
  }

  template <typename Stream>
  void read_some(Stream& stream, http::basic_parser<false>& reader, std::chrono::milliseconds patience) {
    is_writing_ = false;
    await(patience, [&](const Completion& done) { http::async_read_some(stream, buffer_, reader, done); });
  }

  // What has been written may still lie in the system's buffers, until the reply begins.
  std::size_t arrived(std::size_t moved) {
    constexpr std::size_t most_buffered_bytes = 4 << 20;
    const std::size_t all = buffered_bytes_ + moved;
    buffered_bytes_ = is_writing_ ? std::min(all, most_buffered_bytes) : 0;
    return all - buffered_bytes_;
  }

  // A step that does not end in time is ended by closing the socket.
  void await(std::chrono::milliseconds patience, const std::function<void(const Completion&)>& start) {
    if (carries_file_ && link_allowance().bars_files())
      throw boost::system::system_error(asio::error::network_down);
    std::optional<error_code> outcome;
    std::size_t moved = 0;
    const auto began = TransferMeter::Clock::now();
    start([&](error_code error, std::size_t bytes) { std::tie(outcome, moved) = std::pair(error, bytes); });
    events_.restart();
    if (!stop_.stop_requested()) events_.run_for(patience);
    if (moved > 0) link_allowance().spend(moved, carries_file_, stop_);
    if (moved > 0 && meter_ != nullptr) meter_->count(arrived(moved), began);
    // A transfer that is called off may be one that was too slow to be of use.
    if (!outcome && meter_ != nullptr && stop_.stop_requested()) meter_->count(0, began);
    if (outcome && !*outcome) return;
    if (outcome) throw boost::system::system_error(*outcome);
    error_code ignored;
    stream_->next_layer().close(ignored);
    while (!outcome) {
      events_.restart();
      events_.run();
    }
    throw boost::system::system_error(stop_.stop_requested() ? asio::error::interrupted
                                                             : asio::error::timed_out);
  }

  Url url_;
  bool allows_plain_http_;
  std::optional<Proxy> proxy_;
  TransferMeter* meter_ = nullptr;  // These two are the present request's.
  bool carries_file_ = false;
  bool is_writing_ = false;
  std::size_t buffered_bytes_ = 0;
  asio::io_context events_;
  asio::ssl::context tls_;
  std::optional<boost::beast::ssl_stream<tcp::socket>> stream_;
  boost::beast::flat_buffer buffer_;
  std::stop_token stop_;
};

HttpConnection::HttpConnection(Url url, const Trust& trust)
    : socket_(std::make_unique<Socket>(std::move(url), trust)) {}

HttpConnection::~HttpConnection() = default;

HttpReply HttpConnection::send(const HttpRequest& request, const std::stop_token& stop) {
  return socket_->send(request, stop);
}

}  // namespace traygrid
