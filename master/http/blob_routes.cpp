#include <algorithm>

#include "common/text/quantities.hpp"
#include "master/http/routes.hpp"
#include "master/store/blob_rows.hpp"

namespace traygrid::http {
namespace {

std::string blob_name(const Request& request) {
  std::string name = request.parameters.at("sha256");
  if (!is_sha256(name)) throw bad_input("a blob's name is its SHA-256, in 64 lower-case hexadecimal digits");
  return name;
}

void register_blobs(Grid& grid, const store::Caller& uploader, const std::vector<Part>& blobs) {
  grid.coordinator.write([&](store::Database& database) {
    for (const Part& blob : blobs) {
      store::add_blob(database, blob);
      if (!uploader.worker) store::add_blob_owner(database, blob.sha256, uploader.name);
    }
  });
}

class BlobUpload final : public Upload {
 public:
  BlobUpload(Grid& grid, const Request& request)
      : grid_(grid), uploader_(request.caller), name_(blob_name(request)), writer_(grid.blobs) {}

  void append(std::string_view piece) override { writer_.append(piece); }

  Response finish() override {
    const Part blob = writer_.finish(name_);
    register_blobs(grid_, uploader_, {blob});
    return json_response(blob, 201);
  }

 private:
  Grid& grid_;
  store::Caller uploader_;
  std::string name_;
  BlobWriter writer_;
};

class FileUpload final : public Upload {
 public:
  FileUpload(Grid& grid, const Request& request)
      : grid_(grid),
        uploader_(request.caller),
        file_{.name = request.parameter("name").value_or("file"),
              .executable = request.parameter("executable") == "true"} {
    check_file_name(file_.name);
  }

  void append(std::string_view piece) override {
    while (!piece.empty()) {
      if (!writer_) writer_.emplace(grid_.blobs);
      const std::string_view fitting = piece.substr(0, blob_bytes - writer_->size());
      writer_->append(fitting);
      piece.remove_prefix(fitting.size());
      if (writer_->size() == blob_bytes) end_blob();
    }
  }

  Response finish() override {
    if (writer_) end_blob();
    register_blobs(grid_, uploader_, file_.parts);
    return json_response(file_, 201);
  }

 private:
  void end_blob() {
    file_.parts.push_back(writer_->finish(std::nullopt));
    writer_.reset();
  }

  Grid& grid_;
  store::Caller uploader_;
  File file_;
  std::optional<BlobWriter> writer_;
};

struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

// Nothing for a header that is malformed or asks for several ranges; RFC 9110 lets a server ignore those.
std::optional<ByteRange> parse_range(std::string_view header, std::uint64_t size) {
  constexpr std::string_view unit = "bytes=";
  const auto dash = header.find('-');
  if (!header.starts_with(unit) || dash == std::string_view::npos) return std::nullopt;
  const std::string_view from = header.substr(unit.size(), dash - unit.size());
  const std::string_view to = header.substr(dash + 1);
  const auto first = parse_integer(from);
  const auto last = to.empty() && first ? INT64_MAX : parse_integer(to);
  if (!last || *last < first.value_or(0) || (!first && !from.empty())) return std::nullopt;
  if (!first) return ByteRange{size - std::min<std::uint64_t>(*last, size), size};
  return ByteRange{static_cast<std::uint64_t>(*first), std::min(static_cast<std::uint64_t>(*last) + 1, size)};
}

}  // namespace

std::unique_ptr<Upload> put_blob(Grid& grid, const Request& request) {
  return std::make_unique<BlobUpload>(grid, request);
}

std::unique_ptr<Upload> post_file(Grid& grid, const Request& request) {
  return std::make_unique<FileUpload>(grid, request);
}

Response get_blob(Grid& grid, const Request& request) {
  const std::string name = blob_name(request);
  const auto size = grid.readers.ask(store::blob_size, name, owner_limit(request));
  if (!size) throw not_found("there is no blob {}", name);
  return download(grid, request, {{name, *size}});
}

Response post_missing_blobs(Grid& grid, const Request& request) {
  auto list = from_json<BlobList>(request.body, json::Unknown::refuse);
  grid.readers.ask([&](store::Database& database) {
    std::erase_if(list.blobs, [&](const std::string& name) {
      return store::blob_size(database, name, owner_limit(request)) &&
             std::filesystem::exists(grid.blobs.path_of(name));
    });
  });
  return json_response(list);
}

Response download(Grid& grid, const Request& request, std::vector<Part> parts, std::string content_type) {
  const std::uint64_t size = size_of(parts);
  const auto header = request.header("range");
  const auto range = header ? parse_range(*header, size) : std::nullopt;
  if (range && range->first >= range->end) {
    Response refusal = problem_response(416, fmt::format("the file has {} bytes", size));
    refusal.headers["Content-Range"] = fmt::format("bytes */{}", size);
    return refusal;
  }
  for (const Part& part : parts) {
    std::error_code missing;
    if (part.is_blob() && std::filesystem::file_size(grid.blobs.path_of(part.sha256), missing) != part.size) {
      throw not_found("blob {} is missing or cut short on the master's disk", part.sha256);
    }
  }

  const auto [first, end] = range.value_or(ByteRange{0, size});
  Response response{.status = range ? 206 : 200,
                    .content_type = std::move(content_type),
                    .headers = {{"Accept-Ranges", "bytes"}}};
  if (range) response.headers["Content-Range"] = fmt::format("bytes {}-{}/{}", first, end - 1, size);
  const auto reader = std::make_shared<PartsReader>(grid.blobs, std::move(parts), first, end - first);
  response.body = reader->next();
  response.streamed_bytes = end - first - response.body.size();
  response.stream = [reader] { return reader->next(); };
  return response;
}

}  // namespace traygrid::http
