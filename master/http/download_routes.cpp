#include "common/os/disk.hpp"
#include "master/http/routes.hpp"
#include "master/http/syntax.hpp"
#include "master/reports.hpp"

namespace traygrid::http {
namespace {

constexpr std::string_view address_punctuation = "%/?&=+:,;@!$()*";

// Lets the first piece leave with the head.
void stream_parts(Response& response, PartsReader parts, std::uint64_t length) {
  response.body = parts.next();
  response.streamed_bytes = length - response.body.size();
  if (response.streamed_bytes == 0) return;
  response.stream = [parts = std::move(parts)]() mutable {
    std::string bytes = parts.next();
    return Piece{.bytes = std::move(bytes), .last = parts.at_end()};
  };
}

}  // namespace

Response attachment(std::string_view name, std::string content_type) {
  const std::string_view last_name = name.substr(name.rfind('/') + 1);
  return {.content_type = std::move(content_type),
          .headers = {{"Content-Disposition", "attachment; filename*=UTF-8''" + percent_encoded(last_name)},
                      {"Content-Security-Policy", "sandbox; default-src 'none'"},
                      {"Cache-Control", "no-store"}}};
}

// In pieces, for a whole fleet may ask at once.
Response send_program(const std::filesystem::path& path) {
  constexpr std::size_t piece_bytes = 256 << 10;
  const auto file = std::make_shared<DiskFile>(path, DiskFile::Mode::read);
  Response response = attachment(path.filename().string(), "application/octet-stream");
  response.streamed_bytes = file->size();
  response.stream = [file] {
    std::string bytes(piece_bytes, '\0');
    bytes.resize(file->read_next(bytes));
    const bool last = bytes.size() < piece_bytes;
    return Piece{.bytes = std::move(bytes), .last = last};
  };
  return response;
}

Response download(Grid& grid, const Request& request, File file, std::string content_type,
                  PartsReader::Checker checker) {
  if (!file.path.empty())
    throw not_found("the master has no copy of '{}': it lies at {}", file.name, file.path);
  const std::uint64_t size = size_of(file.parts);
  const auto header = request.header("range");
  const auto range = header ? parse_range(*header, size) : std::nullopt;
  if (range && range->first >= range->end) {
    Response refusal = problem_response(416, fmt::format("the file has {} bytes", size));
    refusal.headers["Content-Range"] = fmt::format("bytes */{}", size);
    return refusal;
  }
  grid.blobs.require_whole(file.parts);

  const auto [first, end] = range.value_or(ByteRange{0, size});
  Response response = attachment(file.name, std::move(content_type));
  response.headers["Accept-Ranges"] = "bytes";
  if (range) {
    response.status = 206;
    response.headers["Content-Range"] = fmt::format("bytes {}-{}/{}", first, end - 1, size);
  }
  stream_parts(response, {grid.blobs, std::move(file.parts), first, end - first, checker}, end - first);
  return response;
}

// Whether the caller may see what lies there is decided when the ticket is used.
Response post_ticket(Grid& grid, const Request& request) {
  const std::string url = percent_encoded(from_json<TicketRequest>(request.body, json::Unknown::refuse).path,
                                          address_punctuation);
  std::string_view query = url;
  const std::string_view path = take_until(query, '?');
  for (const Route& route : routes()) {
    auto parameters = match(route.path, path);
    if (!parameters || route.method != "GET" || route.audience == Audience::anyone) continue;
    add_query(*parameters, query);
    if (parameters->contains(Tickets::parameter))
      throw bad_input("the path has a ticket already").in_field("path");
    const std::string ticket = grid.tickets.issue({route.path, *parameters}, request.token_hash);
    return json_response(TicketReply{
        fmt::format("{}?{}{}{}={}", path, query, query.empty() ? "" : "&", Tickets::parameter, ticket)});
  }
  throw bad_input("a ticket is for a path that takes GET and a token, such as /api/v1/jobs/3/archive")
      .in_field("path");
}

}  // namespace traygrid::http
