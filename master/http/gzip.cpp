#include "master/http/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

namespace traygrid::http {
namespace {

class Deflater {
 public:
  Deflater() {
    constexpr int gzip_window_bits = 15 + 16;
    constexpr int memory_level = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream_); }

  std::string take(std::string_view bytes, bool is_last) {
    constexpr std::size_t room_for_flush = 64;
    std::string packed(deflateBound(&stream_, bytes.size()) + room_for_flush, '\0');
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = bytes.size();
    stream_.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream_.avail_out = packed.size();
    deflate(&stream_, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    packed.erase(packed.size() - stream_.avail_out);
    return packed;
  }

 private:
  z_stream stream_{};
};

}  // namespace

Response gzipped(Response response, const Request& request) {
  if (request.header("range") ||
      request.header("accept-encoding").value_or("").find("gzip") == std::string::npos)
    return response;
  const auto deflater = std::make_shared<Deflater>();
  response.headers["Content-Encoding"] = "gzip";
  response.body = deflater->take(response.body, !response.stream);
  if (!response.stream) return response;
  response.streamed_bytes.reset();
  response.stream = [deflater, next = std::move(response.stream)] {
    Piece piece = next();
    piece.bytes = deflater->take(piece.bytes, piece.last);
    return piece;
  };
  return response;
}

}  // namespace traygrid::http
