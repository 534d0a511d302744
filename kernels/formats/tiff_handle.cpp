#include "kernels/formats/tiff_handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

constexpr tmsize_t max_allocation_bytes = 1 << 30;
constexpr int handled = 1;  // Keeps libtiff's own handlers, which print, from being called.

}  // namespace

TiffHandle::TiffHandle(const Files& files, std::string name)
    : name_(std::move(name)), source_(files.open(name_)) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), max_allocation_bytes);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return handled; }, nullptr);
  const auto no_writing = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto no_closing = [](thandle_t) { return 0; };
  const auto size = [](thandle_t self) -> toff_t { return static_cast<TiffHandle*>(self)->source_->size(); };
  // The mode means: read, without mapping memory, and with strips as the file has them.
  tiff_.reset(TIFFClientOpenExt(name_.c_str(), "rmc", this, read, no_writing, seek, no_closing, size, nullptr,
                                nullptr, options.get()));
  require(tiff_ != nullptr);
}

void TiffHandle::require(bool succeeded) const {
  if (source_failure_) std::rethrow_exception(source_failure_);
  if (!succeeded)
    throw bad_input("{} is truncated or damaged, or not TIFF ({}): copy it again", name_, complaint_);
}

tmsize_t TiffHandle::read(thandle_t self, void* buffer, tmsize_t size) {
  TiffHandle& handle = *static_cast<TiffHandle*>(self);
  if (handle.position_ >= handle.source_->size()) return 0;
  const std::size_t count = std::min<std::uint64_t>(size, handle.source_->size() - handle.position_);
  try {
    handle.source_->read(handle.position_, {static_cast<std::byte*>(buffer), count});
  } catch (...) {
    handle.source_failure_ = std::current_exception();
    return -1;
  }
  handle.position_ += count;
  return static_cast<tmsize_t>(count);
}

toff_t TiffHandle::seek(thandle_t self, toff_t offset, int origin) {
  TiffHandle& handle = *static_cast<TiffHandle*>(self);
  if (origin == SEEK_CUR) offset += handle.position_;
  if (origin == SEEK_END) offset += handle.source_->size();
  return handle.position_ = offset;
}

int TiffHandle::note_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                           va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  static_cast<TiffHandle*>(self)->complaint_ = text.data();
  return handled;
}

}  // namespace traygrid
