// A blocking HTTP/1.1 client connection that is kept alive between requests. It obeys HTTPS_PROXY.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "common/net/transfer_meter.hpp"
#include "common/protocol/invite.hpp"

namespace traygrid {

// Takes a reply as it arrives, so that it may be of any length.
class ReplySink {
 public:
  using Headers = std::vector<std::pair<std::string, std::string>>;

  virtual ~ReplySink() = default;
  virtual void begin(int status, const Headers& headers) = 0;
  virtual void append(std::string_view piece) = 0;
};

struct HttpRequest {
  std::string method = "GET";
  std::string target;
  std::map<std::string, std::string> headers;
  std::string_view body;
  std::chrono::milliseconds patience = std::chrono::seconds(60);  // The longest silence that is borne.
  bool resumable = false;     // The start of a successful reply is better than none.
  ReplySink* sink = nullptr;  // It gets the body instead, unless the status is 500 or more.
  TransferMeter* meter = nullptr;
  bool carries_file = false;  // It then keeps to the `link_allowance`.
};

struct HttpReply {
  int status = 0;
  std::string body;
  bool cut_short = false;  // Only if the request was resumable, or its sink has begun.
  std::string date;        // The server's clock, as its header gives it.
};

// Which certificates a connection accepts.
struct Trust {
  enum class Kind {
    system,     // What a browser would, if it also trusted all in `authority_pem`.
    authority,  // Any that `authority_pem` signed, whatever its names and dates.
    anyone,     // For fetching the authority's certificate, which is then checked against the pin.
  };

  Kind kind = Kind::system;
  std::string authority_pem;
  bool allows_plain_http = false;  // Also beyond this machine, as no token is sent.
};

class HttpConnection {
 public:
  HttpConnection(Url url, const Trust& trust);
  ~HttpConnection();

  // Connects if need be. Throws `untrusted` for a certificate that does not pass, and otherwise
  // `unavailable`, also as soon as `stop` is requested.
  HttpReply send(const HttpRequest& request, const std::stop_token& stop);

 private:
  class Socket;
  std::unique_ptr<Socket> socket_;
};

}  // namespace traygrid
