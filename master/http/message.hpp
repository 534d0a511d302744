// Requests and responses as route handlers see them, free of the HTTP library.
#pragma once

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

  // Filled in by the router.
  std::map<std::string, std::string> parameters;  // From the path and the query, decoded.
  store::Caller caller;

  std::optional<std::string> header(const std::string& name) const;
  std::optional<std::string> parameter(const std::string& name) const;
  // Throws bad_input for anything but a whole number in the range.
  std::optional<std::int64_t> integer(const std::string& name, std::int64_t least, std::int64_t most) const;
  std::size_t page_limit() const;
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;
  std::string body;
  // For a long body: gives the next piece, and may block. There are `streamed_bytes` in all.
  std::function<std::string()> stream;
  std::uint64_t streamed_bytes = 0;
};

template <typename T>
Response json_response(const T& value, int status = 200) {
  return {.status = status, .body = to_json(value) + '\n'};
}

Response problem_response(int status, const std::string& detail);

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
