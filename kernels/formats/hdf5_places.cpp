#include "kernels/formats/hdf5_places.hpp"

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "kernels/formats/raw_stack.hpp"

namespace traygrid {
namespace {

// To find one chunk, the library walks through all that come before it.
constexpr hsize_t most_located_chunks = 8192;

// Nothing for a file with a user block: versions of the library disagree on where its addresses start.
std::optional<std::string> file_of(const Hdf5Dataset& dataset) {
  const Hdf5Id file(H5Iget_file_id(dataset.id.get()));
  hsize_t user_block = 0;
  if (H5Pget_userblock(Hdf5Id(H5Fget_create_plist(file.get())).get(), &user_block) < 0 || user_block > 0)
    return std::nullopt;
  return from_hdf5_name(
      fetch_hdf5_text([&](char* text, size_t size) { return H5Fget_name(dataset.id.get(), text, size); }));
}

std::optional<SampleType> common_type(const Hdf5Dataset& dataset) {
  using enum SampleType::Kind;
  const Hdf5Id stored(H5Dget_type(dataset.id.get()));
  const std::array<std::pair<hid_t, SampleType>, 5> types{{{H5T_STD_U8LE, {unsigned_integer, 1}},
                                                           {H5T_STD_U16LE, {unsigned_integer, 2}},
                                                           {H5T_STD_I16LE, {signed_integer, 2}},
                                                           {H5T_STD_U32LE, {unsigned_integer, 4}},
                                                           {H5T_IEEE_F32LE, {real, 4}}}};
  for (const auto& [id, type] : types) {
    if (H5Tequal(stored.get(), id) > 0) return type;
  }
  return std::nullopt;
}

}  // namespace

std::shared_ptr<const ImageStack> as_raw_stack(const Files& files, const Hdf5Dataset& dataset, Shape shape) {
  const std::optional<std::string> name = file_of(dataset);
  const std::optional<SampleType> type = common_type(dataset);
  const haddr_t offset = H5Dget_offset(dataset.id.get());
  if (!name || !type || offset == HADDR_UNDEF) return nullptr;
  const std::uint64_t size = files.open(*name)->size();
  if (offset > size || shape.pixels() * type->bytes > size - offset) return nullptr;
  return open_raw_stack(files, *name, offset, shape, *type);
}

bool locate_chunks(const Hdf5Dataset& dataset, Range slow, Range middle, ChunkPlaces& known,
                   std::vector<FileExtent>& extents) {
  const Hdf5Id creation(H5Dget_create_plist(dataset.id.get()));
  const std::optional<std::string> name = file_of(dataset);
  std::array<hsize_t, 3> chunk{};
  if (!name || H5Pget_layout(creation.get()) != H5D_CHUNKED ||
      H5Pget_chunk(creation.get(), chunk.size(), chunk.data()) != std::ssize(chunk) ||
      dataset.sizes.size() != chunk.size()) {
    return false;
  }
  hsize_t chunks = 1;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis)
    chunks *= 1 + (dataset.sizes[axis] - 1) / chunk[axis];
  if (chunks > most_located_chunks) return false;

  std::array<hsize_t, 3> at{};
  for (at[0] = slow.first / chunk[0] * chunk[0]; std::cmp_less(at[0], slow.end); at[0] += chunk[0]) {
    for (at[1] = middle.first / chunk[1] * chunk[1]; std::cmp_less(at[1], middle.end); at[1] += chunk[1]) {
      for (at[2] = 0; std::cmp_less(at[2], dataset.sizes[2]); at[2] += chunk[2]) {
        unsigned skipped_filters = 0;
        auto& [offset, size] = known.try_emplace(at, HADDR_UNDEF, 0).first->second;
        if (offset == HADDR_UNDEF)
          H5Dget_chunk_info_by_coord(dataset.id.get(), at.data(), &skipped_filters, &offset, &size);
        if (offset == HADDR_UNDEF) return false;
        add_extent(extents, *name, offset, size);
      }
    }
  }
  return true;
}

}  // namespace traygrid
