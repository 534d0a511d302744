#include "master/http/zip_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <ctime>

#include "common/base/error.hpp"

namespace traygrid::http {
namespace {

// libarchive marks a name as UTF-8 only if that is the encoding of the thread's locale.
class Utf8Scope {
 public:
  Utf8Scope() {
    static const auto utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = ::uselocale(utf8);
  }
  ~Utf8Scope() { ::uselocale(before_); }

 private:
  locale_t before_;
};

la_ssize_t collect(archive* /*archive*/, void* output, const void* bytes, std::size_t size) {
  static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

}  // namespace

ZipWriter::ZipWriter() : archive_(archive_write_new(), archive_write_free) {
  check(archive_write_set_format_zip(archive_.get()) == ARCHIVE_OK);
  check(archive_write_zip_set_compression_store(archive_.get()) == ARCHIVE_OK);
  check(archive_write_set_bytes_per_block(archive_.get(), 0) == ARCHIVE_OK);
  check(archive_write_open(archive_.get(), &output_, nullptr, collect, nullptr) == ARCHIVE_OK);
}

void ZipWriter::begin_file(const File& file, std::optional<std::uint64_t> size) {
  const Utf8Scope utf8;
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  const bool folder = file.is_folder();
  archive_entry_copy_pathname(entry.get(), file.name.c_str());
  archive_entry_set_filetype(entry.get(), folder ? AE_IFDIR : AE_IFREG);
  archive_entry_set_perm(entry.get(), folder || file.executable ? 0755 : 0644);
  // ZIP keeps whole seconds, in 32 bits.
  const std::time_t modified = std::clamp<std::int64_t>(file.modified_us / 1'000'000, 0, UINT32_MAX);
  archive_entry_set_mtime(entry.get(), file.modified_us == 0 ? std::time(nullptr) : modified, 0);
  if (size) archive_entry_set_size(entry.get(), static_cast<la_int64_t>(*size));
  check(archive_write_header(archive_.get(), entry.get()) >= ARCHIVE_WARN);
  list_bytes_ += list_bytes_of(file.name);
}

void ZipWriter::append(std::string_view bytes) {
  check(archive_write_data(archive_.get(), bytes.data(), bytes.size()) >= 0);
}

void ZipWriter::finish() {
  output_.reserve(output_.size() + list_bytes_);
  check(archive_write_close(archive_.get()) == ARCHIVE_OK);
}

void ZipWriter::check(bool succeeded) const {
  if (succeeded) return;
  const char* reason = archive_error_string(archive_.get());
  throw unavailable("cannot write the archive: {}", reason != nullptr ? reason : "libarchive failed");
}

}  // namespace traygrid::http
