#include "master/http/message.hpp"

#include "common/log.hpp"
#include "common/protocol/http_status.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::http {
namespace {

constexpr std::int64_t default_page_items = 1000;
constexpr std::int64_t max_page_items = 10'000;

std::optional<std::string> look_up(const std::map<std::string, std::string>& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

std::string title_of(int status) {
  static const std::map<int, std::string> titles{
      {400, "Bad request"},    {401, "Not logged in"},  {403, "Not allowed"},    {404, "Not found"},
      {405, "Wrong method"},   {409, "Conflict"},       {413, "Too large"},      {416, "Range out of bounds"},
      {431, "Head too large"}, {500, "Internal error"}, {503, "Try again later"}};
  return titles.at(status);
}

}  // namespace

std::optional<std::string> Request::header(const std::string& name) const { return look_up(headers, name); }

std::optional<std::string> Request::parameter(const std::string& name) const {
  return look_up(parameters, name);
}

std::optional<std::int64_t> Request::integer(const std::string& name, std::int64_t least,
                                             std::int64_t most) const {
  const auto text = parameter(name);
  if (!text) return std::nullopt;
  const auto number = parse_integer(*text);
  if (!number || *number < least || *number > most) {
    const std::string range = most == INT64_MAX ? "" : fmt::format(" from {} to {}", least, most);
    throw bad_input("{} must be a whole number{}, not '{}'", name, range, *text).in_field(name);
  }
  return number;
}

std::size_t Request::page_limit() const {
  return integer("limit", 1, max_page_items).value_or(default_page_items);
}

Response problem_response(int status, const std::string& detail, const std::string& field) {
  Response response = json_response(
      Problem{title_of(status), status, detail, field.empty() ? std::nullopt : std::optional(field)}, status);
  response.content_type = "application/problem+json";
  if (status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (status == 503) response.headers["Retry-After"] = "1";
  return response;
}

Response response_or_problem(const std::function<Response()>& make) {
  try {
    return make();
  } catch (const Error& error) {
    return problem_response(http_status_of(error.kind()), error.what(), error.field());
  } catch (const std::filesystem::filesystem_error& error) {
    return problem_response(503, fmt::format("the master's disk failed: {}", error.code().message()));
  } catch (const std::exception& error) {
    log::warn("a request failed: {}", error.what());
    return problem_response(500, error.what());
  }
}

}  // namespace traygrid::http
