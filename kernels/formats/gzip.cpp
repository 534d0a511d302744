#include "kernels/formats/gzip.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

constexpr std::size_t chunk_bytes = 256 << 10;
constexpr int gzip_window_bits = 16 + MAX_WBITS;
constexpr std::string_view gzip_mark = "\x1F\x8B";

class Inflated final : public Source {
 public:
  Inflated(const Source& packed, std::string name) : name_(std::move(name)) {
    z_stream stream{};
    if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
    std::vector<Bytef> chunk(chunk_bytes);
    int status = Z_OK;
    for (std::uint64_t offset = 0;;) {
      if (stream.avail_in == 0) {
        stream.next_in = chunk.data();
        stream.avail_in = static_cast<uInt>(std::min<std::uint64_t>(chunk_bytes, packed.size() - offset));
        packed.read(offset, std::as_writable_bytes(std::span(chunk).first(stream.avail_in)));
        offset += stream.avail_in;
      }
      if (status == Z_STREAM_END) {  // Another member may follow, as after `cat a.gz b.gz`.
        if (stream.avail_in == 0 || static_cast<char>(*stream.next_in) != gzip_mark[0]) return;
        inflateReset(&stream);
      }
      status = unpack_more(stream);
    }
  }

  std::uint64_t size() const override { return bytes_.size(); }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    if (offset > size() || bytes.size() > size() - offset) throw bad_input("{} ends too early", name_);
    std::ranges::copy(std::span(bytes_).subspan(offset, bytes.size()), bytes.begin());
  }

 private:
  int unpack_more(z_stream& stream) {
    const std::size_t before = bytes_.size();
    if (before + chunk_bytes > most_unpacked_bytes)
      throw bad_input("{} unpacks to more than {} GB: gunzip it first", name_, most_unpacked_bytes >> 30);
    bytes_.resize(before + chunk_bytes);
    stream.next_out = reinterpret_cast<Bytef*>(&bytes_[before]);
    stream.avail_out = chunk_bytes;
    const int status = inflate(&stream, Z_NO_FLUSH);
    bytes_.resize(bytes_.size() - stream.avail_out);
    if (status != Z_OK && status != Z_STREAM_END)
      throw bad_input("{} is a gzip file that is damaged or cut short: copy it again", name_);
    return status;
  }

  std::string name_;
  std::vector<std::byte> bytes_;
};

}  // namespace

bool is_gzip(const Source& source) { return read_bytes(source, 0, gzip_mark.size()) == gzip_mark; }

std::unique_ptr<Source> open_unpacked(const Files& files, const std::string& name) {
  std::unique_ptr<Source> source = files.open(name);
  if (!is_gzip(*source)) return source;
  return std::make_unique<Inflated>(*source, name);
}

}  // namespace traygrid
