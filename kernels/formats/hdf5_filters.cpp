#include "kernels/formats/hdf5_filters.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "kernels/formats/decoders.hpp"
#include "kernels/formats/hdf5_library.hpp"

namespace traygrid {
namespace {

using Settings = std::span<const unsigned>;

template <Unpacked (*Decode)(Packed)>
Unpacked without_settings(Packed bytes, Settings /*settings*/) {
  return Decode(bytes);
}

// The first two settings are the filter's version.
Unpacked bitshuffle(Packed bytes, Settings settings) {
  const auto setting = [&](std::size_t index) { return index < settings.size() ? settings[index] : 0; };
  return decode_bitshuffle(bytes, {setting(2), setting(3), static_cast<Bitshuffle::Codec>(setting(4))});
}

// Replaces the library's buffer, and returns the size of the new one; 0 stands for failure.
template <Unpacked (*Decode)(Packed, Settings)>
size_t run_filter(unsigned flags, size_t setting_count, const unsigned* settings, size_t size,
                  size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  try {
    const Unpacked bytes =
        Decode({static_cast<const std::uint8_t*>(*buffer), size}, {settings, setting_count});
    void* const copy = bytes.empty() ? nullptr : H5allocate_memory(bytes.size(), false);
    if (copy == nullptr) return 0;
    std::ranges::copy(bytes, static_cast<std::uint8_t*>(copy));
    H5free_memory(std::exchange(*buffer, copy));
    return *capacity = bytes.size();
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_PLINE, H5E_READERROR, "%s", error.what());
    return 0;
  }
}

void add_filter(H5Z_filter_t id, const char* name, H5Z_func_t run) {
  const H5Z_class2_t filter{
      .version = H5Z_CLASS_T_VERS, .id = id, .decoder_present = 1, .name = name, .filter = run};
  H5Zregister(&filter);
}

}  // namespace

void register_hdf5_filters() {
  static bool is_done = false;
  if (std::exchange(is_done, true)) return;
  add_filter(32000, "LZF", run_filter<without_settings<decode_lzf>>);
  add_filter(32001, "Blosc", run_filter<without_settings<decode_blosc>>);
  add_filter(32004, "LZ4", run_filter<without_settings<decode_lz4>>);
  add_filter(32008, "bitshuffle", run_filter<bitshuffle>);
  add_filter(32015, "Zstandard", run_filter<without_settings<decode_zstandard>>);
}

}  // namespace traygrid
