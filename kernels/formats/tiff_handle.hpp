// libtiff on a Source, with its failures as exceptions and its warnings dropped.
#pragma once

#include <tiffio.h>

#include <exception>
#include <memory>
#include <string>

#include "kernels/kit/files.hpp"

namespace traygrid {

// For one thread at a time.
class TiffHandle {
 public:
  // Leaves the first page as the current one.
  TiffHandle(const Files& files, std::string name);
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;
  ~TiffHandle() = default;

  TIFF* get() const { return tiff_.get(); }
  const std::string& name() const { return name_; }
  const Source& source() const { return *source_; }

  // A tag of the current page, or its default, or zero. `Value` must be the type that libtiff uses for it.
  template <typename Value>
  Value tag(std::uint32_t id) const {
    Value value{};
    TIFFGetFieldDefaulted(get(), id, &value);
    return value;
  }

  // Throws the reason for libtiff's last failure, unless `succeeded`.
  void require(bool succeeded) const;

 private:
  static tmsize_t read(thandle_t self, void* buffer, tmsize_t size);
  static toff_t seek(thandle_t self, toff_t offset, int origin);
  static int note_error(TIFF* tiff, void* self, const char* module, const char* format, va_list arguments);

  std::string name_;
  std::unique_ptr<Source> source_;
  std::uint64_t position_ = 0;
  std::string complaint_;
  std::exception_ptr source_failure_;  // Exceptions may not pass through C.
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace traygrid
