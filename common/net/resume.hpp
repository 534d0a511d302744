// A download that breaks off goes on from where it was.
#pragma once

#include <functional>

#include "common/base/error.hpp"
#include "common/net/http_connection.hpp"
#include "common/protocol/file.hpp"

namespace traygrid {

// `send` returns a reply of success, or throws. The bytes are not held against the blob's name.
inline std::string download_blob(const Part& blob, TransferMeter& meter,
                                 const std::function<HttpReply(HttpRequest)>& send) {
  constexpr int partial_content = 206;
  HttpRequest request{.patience = std::chrono::seconds(10),
                      .resumable = true,
                      .meter = meter.for_blob(blob.size),
                      .carries_file = true};
  HttpReply reply = send(request);
  std::string bytes = std::move(reply.body);
  while (reply.cut_short && bytes.size() < blob.size) {
    request.headers["Range"] = fmt::format("bytes={}-", bytes.size());
    reply = send(request);
    if (reply.status != partial_content) {
      if (reply.cut_short) throw unavailable("the download of blob {} keeps breaking off", blob.sha256);
      bytes.clear();
    }
    bytes += reply.body;
  }
  return bytes;
}

}  // namespace traygrid
