#include "kernels/formats/hdf5_dataset.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/hdf5_filters.hpp"

namespace traygrid {
namespace {

using Sizes = std::vector<std::int64_t>;

constexpr int max_virtual_depth = 8;
constexpr std::int64_t max_chunk_pixels = 1 << 28;
constexpr std::int64_t worthwhile_row_pixels = 1024;  // Shorter rows are not worth a read of their own.
constexpr std::size_t chunk_cache_bytes = 1 << 20;

Hdf5Id open_file(Hdf5Storage& storage, const std::string& name) {
  register_hdf5_filters();
  const Hdf5Id access = hdf5_access(storage);
  const unsigned mode = storage.is_growing ? H5F_ACC_SWMR_READ : H5F_ACC_RDONLY;
  Hdf5Id file(H5Fopen(to_hdf5_name(name).c_str(), mode, access.get()));
  if (file) return file;
  const std::string complaint = hdf5_complaint();
  storage.rethrow_failure();
  if (complaint.find("already open") != std::string::npos) {
    throw bad_input("{} is still being written, or was never closed: wait, or run `h5clear -s` on it", name);
  }
  throw bad_input("{} is truncated or damaged ({}): copy it again", name, complaint);
}

Error absent_file(const std::string& name, const std::string& path, const std::string& absent) {
  return bad_input("{}: {} is kept in another file, {}, which is missing: put it at {}", name, path,
                   base_name(absent), absent);
}

std::string filter_name(H5Z_filter_t filter, const std::string& stored_name) {
  static const std::map<H5Z_filter_t, std::string> registered{
      {307, "bzip2"}, {32013, "ZFP"}, {32026, "Blosc2"}};
  const auto found = registered.find(filter);
  return found != registered.end() && stored_name.empty() ? found->second : excerpt(stored_name);
}

// Looks into a dataset, and into those behind it if it is virtual.
class Inspection {
 public:
  Inspection(Hdf5Archive& archive, std::string path, std::size_t cache_bytes)
      : archive_(archive), path_(std::move(path)), access_(H5Pcreate(H5P_DATASET_ACCESS)) {
    H5Pset_chunk_cache(access_.get(), H5D_CHUNK_CACHE_NSLOTS_DEFAULT, cache_bytes,
                       H5D_CHUNK_CACHE_W0_DEFAULT);
  }

  Hdf5Dataset open(hid_t file, const std::string& path, int depth) {
    archive_.storage.last_absent.clear();
    Hdf5Dataset dataset{Hdf5Id(H5Dopen2(file, path.c_str(), access_.get()))};
    if (!dataset.id) refuse();
    if (!holds_numbers(dataset.id.get()))
      throw bad_input("{}: {} must hold plain numbers, not text or records", archive_.name, path_);
    archive_.require(static_cast<bool>(Hdf5Id(H5Dget_space(dataset.id.get()))), path_);
    dataset.sizes = dataset_sizes(dataset.id.get());
    dataset.block.assign(dataset.sizes.size(), 1);

    const Hdf5Id creation(H5Dget_create_plist(dataset.id.get()));
    if (H5Pget_external_count(creation.get()) > 0) {
      throw bad_input("{}: {} is kept in raw files beside it: pack it into one file with h5repack",
                      archive_.name, path_);
    }
    const H5D_layout_t layout = H5Pget_layout(creation.get());
    if (layout == H5D_CHUNKED) inspect_chunks(dataset, creation.get());
    if (layout == H5D_VIRTUAL) inspect_sources(dataset, creation.get(), depth);
    return dataset;
  }

 private:
  // Of a linked file, the library says only that it could not be opened, whether it is damaged or absent.
  [[noreturn]] void refuse() const {
    const std::string complaint = hdf5_complaint();
    const std::string absent = archive_.storage.last_absent;
    archive_.storage.rethrow_failure();
    for (const std::string& name : archive_.storage.opened) open_file(archive_.storage, name);
    if (!absent.empty()) throw absent_file(archive_.name, path_, absent);
    throw bad_input("{}: cannot read {}: {}", archive_.name, path_, complaint);
  }

  void inspect_chunks(Hdf5Dataset& dataset, hid_t creation) const {
    const int filters = H5Pget_nfilters(creation);
    for (int index = 0; index < filters; ++index) check_filter(creation, index);
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    H5Pget_chunk(creation, chunk.size(), chunk.data());
    const auto width = static_cast<std::int64_t>(chunk[dataset.sizes.size() - 1]);
    if (filters == 0 && width >= std::min(dataset.sizes.back(), worthwhile_row_pixels)) return;
    std::copy_n(chunk.begin(), dataset.block.size(), dataset.block.begin());
    double pixels = 1;
    for (const std::int64_t size : dataset.block) pixels *= static_cast<double>(size);
    if (pixels > max_chunk_pixels) {
      throw bad_input("{}: {} has chunks of over {} values: make them smaller with h5repack", archive_.name,
                      path_, max_chunk_pixels);
    }
  }

  void check_filter(hid_t creation, int index) const {
    std::array<char, 128> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) return;
    throw bad_input(
        "{}: {} is compressed with HDF5 filter {} ({}), which is not installed: install its plug-in here and "
        "on "
        "the workers, or save the data with gzip",
        archive_.name, path_, filter, filter_name(filter, name.data()));
  }

  // The library would read a missing source as zeros, without a word.
  void inspect_sources(Hdf5Dataset& dataset, hid_t creation, int depth) {
    if (depth == max_virtual_depth)
      throw bad_input("{}: the sources of {} go round in a circle", archive_.name, path_);
    const std::string owner = from_hdf5_name(
        fetch_hdf5_text([&](char* text, size_t size) { return H5Fget_name(dataset.id.get(), text, size); }));
    std::size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    std::set<std::pair<std::string, std::string>> sources;
    for (std::size_t index = 0; index < count; ++index) {
      const auto fetch = [&](auto getter) {
        return fetch_hdf5_text([&](char* text, size_t size) { return getter(creation, index, text, size); });
      };
      sources.emplace(fetch(H5Pget_virtual_filename), fetch(H5Pget_virtual_dsetname));
    }
    for (const auto& [link, path] : sources) {
      // A numbered series ends at its first absent member, and the library has already opened the others.
      if (link.find("%b") != std::string::npos || path.find("%b") != std::string::npos) continue;
      const Hdf5Id file = open_file(archive_.storage, find_source(owner, replace_all(link, "%%", "%")));
      const Sizes block = open(file.get(), replace_all(path, "%%", "%"), depth + 1).block;
      for (std::size_t back = 1; back <= std::min(block.size(), dataset.block.size()); ++back) {
        std::int64_t& size = dataset.block[dataset.block.size() - back];
        size = std::max(size, block[block.size() - back]);
      }
    }
  }

  // Searches as the library does: an absolute name that leads nowhere is tried beside the owner.
  std::string find_source(const std::string& owner, const std::string& link) const {
    const Files& files = *archive_.storage.files;
    if (link == ".") return owner;
    if (link.starts_with('/') && files.is_file(link)) return link;
    std::string beside = folder_prefix(owner) + (link.starts_with('/') ? base_name(link) : link);
    if (!files.is_file(beside)) throw absent_file(archive_.name, path_, beside);
    return beside;
  }

  Hdf5Archive& archive_;
  std::string path_;  // As the user's file has it.
  Hdf5Id access_;
};

}  // namespace

Hdf5Archive::Hdf5Archive(const Files& files, std::string file_name, bool is_growing)
    : name(std::move(file_name)),
      storage{.files = &files, .is_growing = is_growing},
      file(open_file(storage, name)) {}

void Hdf5Archive::require(bool succeeded, const std::string& path) {
  storage.rethrow_failure();
  if (!succeeded) throw bad_input("{}: cannot read {}: {}", name, path, hdf5_complaint());
}

bool holds_numbers(hid_t dataset) {
  const H5T_class_t type = H5Tget_class(Hdf5Id(H5Dget_type(dataset)).get());
  return type == H5T_INTEGER || type == H5T_FLOAT || type == H5T_ENUM;
}

std::vector<std::int64_t> dataset_sizes(hid_t dataset) {
  const Hdf5Id space(H5Dget_space(dataset));
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = H5Sget_simple_extent_dims(space.get(), sizes.data(), nullptr);
  if (rank < 0 || H5Sget_simple_extent_type(space.get()) == H5S_NULL) return {0};
  return {sizes.begin(), sizes.begin() + rank};
}

Hdf5Dataset open_hdf5_dataset(Hdf5Archive& archive, const std::string& path) {
  const auto open = [&](std::size_t cache_bytes) {
    return Inspection(archive, path, cache_bytes).open(archive.file.get(), path, 0);
  };
  // Without a cache, the library reads just the wanted rows of an uncompressed chunk; with one, all of it.
  if (Hdf5Dataset dataset = open(0);
      std::ranges::all_of(dataset.block, [](auto size) { return size == 1; })) {
    return dataset;
  }
  return open(chunk_cache_bytes);
}

}  // namespace traygrid
