// Requests and responses as route handlers see them, free of the HTTP library.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/protocol/json.hpp"
#include "master/store/accounts.hpp"

namespace traygrid::http {

struct Request {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;  // By lower-case name.
  std::string body;
  std::string peer;  // The IP address that it came from, which may be a proxy's.

  // Filled in by the router.
  std::map<std::string, std::string> parameters;  // From the path and the query, decoded.
  store::Caller caller;
  std::string token_hash;  // Or that of the page's session, which stands for a token.

  std::optional<std::string> header(const std::string& name) const;
  std::optional<std::string> parameter(const std::string& name) const;
  // Throws bad_input for anything but a whole number in the range.
  std::optional<std::int64_t> integer(const std::string& name, std::int64_t least, std::int64_t most) const;
  std::size_t page_limit() const;

  // Throws bad_input for anything but the name of an enumerator.
  template <DescribedEnum T>
  std::optional<T> choice(const std::string& name) const {
    const auto text = parameter(name);
    if (text && !enum_named<T>(*text))
      throw bad_input("{} must be one of {}", name, enum_names<T>()).in_field(name);
    return text ? enum_named<T>(*text) : std::nullopt;
  }
};

// Of a long body.
struct Piece {
  std::string bytes;
  bool last = false;
  std::chrono::milliseconds rest{};  // Before the next is asked for. No thread waits meanwhile.
  std::uint64_t held_bytes =
      0;  // The memory that its source has come to hold, which counts against the caller.
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;
  std::string body;
  // Gives what follows `body`, a piece at a time. It may block, and cuts the reply off by throwing.
  std::function<Piece()> stream;
  std::optional<std::uint64_t> streamed_bytes;  // In all, if that is known.
};

template <typename T>
Response json_response(const T& value, int status = 200) {
  return {.status = status, .body = to_json(value) + '\n'};
}

Response problem_response(int status, const std::string& detail, const std::string& field = "");

// Returns `make()`, or the problem that it throws.
Response response_or_problem(const std::function<Response()>& make);

// Hands over the response, from any thread. The function that makes it runs where it may block.
using Respond = std::function<void(std::function<Response()>)>;

// One request whose head has been admitted. `receive` and `finish` run on threads that may block, and may
// throw.
class Exchange {
 public:
  virtual ~Exchange() = default;
  virtual std::uint64_t body_limit() const = 0;
  virtual bool has_token() const = 0;
  virtual void receive(std::string_view piece) = 0;
  // Calls `respond` once, now or later. May return a function to call if the client hangs up before that.
  virtual std::function<void()> finish(const Respond& respond) = 0;
};

}  // namespace traygrid::http
