// Writes a ZIP archive front to back, uncompressed, and with ZIP64 records where it needs them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/protocol/file.hpp"

struct archive;

namespace traygrid::http {

class ZipWriter {
 public:
  ZipWriter();
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;

  // Takes the name, run bit and time of a file or a folder. Its bytes are appended.
  void begin_file(const File& file, std::optional<std::uint64_t> size);
  void append(std::string_view bytes);
  void finish();

  std::size_t bytes_ready() const { return output_.size(); }
  std::string take() { return std::exchange(output_, {}); }
  // An archive ends with a list of its files, which takes this much memory until then.
  std::uint64_t list_bytes() const { return list_bytes_; }
  static std::uint64_t list_bytes_of(const std::string& name) { return 100 + name.size(); }

 private:
  void check(bool succeeded) const;

  std::string output_;
  std::uint64_t list_bytes_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace traygrid::http
