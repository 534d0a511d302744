#include "kernels/formats/hdf5.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "common/base/error.hpp"
#include "kernels/formats/hdf5_dataset.hpp"
#include "kernels/formats/hdf5_places.hpp"
#include "kernels/formats/samples.hpp"

namespace traygrid {
namespace {

constexpr hssize_t max_numbers = 10'000'000;

// The last three of `sizes`, with ones in front where there are fewer.
std::array<std::int64_t, 3> in_three_dimensions(std::vector<std::int64_t> sizes) {
  sizes.insert(sizes.begin(), 3, 1);
  std::array<std::int64_t, 3> result{};
  std::copy(sizes.end() - 3, sizes.end(), result.begin());
  return result;
}

class Hdf5Stack final : public ImageStack {
 public:
  Hdf5Stack(std::shared_ptr<Hdf5Archive> archive, std::string path)
      : archive_(std::move(archive)), path_(std::move(path)), dataset_(open_hdf5_dataset(*archive_, path_)) {
    if (dataset_.sizes.empty() || dataset_.sizes.size() > 3) {
      throw bad_input("{}: {} has {} dimensions, but a stack of images has 3: save one scan to a file",
                      archive_->name, path_, dataset_.sizes.size());
    }
    const auto [images, rows, columns] = in_three_dimensions(dataset_.sizes);
    shape_ = checked_shape(images, rows, columns, archive_->name + ": " + path_);
  }

  const Hdf5Dataset& dataset() const { return dataset_; }

  Shape shape() const override { return shape_; }

  Block block() const override {
    const auto block = in_three_dimensions(dataset_.block);
    return {static_cast<int>(std::min<std::int64_t>(block[0], shape_.images)),
            static_cast<int>(std::min<std::int64_t>(block[1], shape_.rows))};
  }

  bool locate(Range images, Range rows, std::vector<FileExtent>& extents) const override {
    const auto lock = lock_hdf5();
    return locate_chunks(dataset_, images, rows, chunk_places_, extents);
  }

  // The library converts slowly, and for one thread at a time. So a camera's 16 bits are read as they are,
  // into the second half of `pixels`, and widened from the front.
  void read(Range images, Range rows, std::span<float> pixels) const override {
    if (!has_16_bits_) return read_from_library(images, rows, pixels.data());
    const std::span<std::byte> stored = std::as_writable_bytes(pixels).subspan(pixels.size_bytes() / 2);
    read_from_library(images, rows, stored.data());
    decode_samples({SampleType::Kind::unsigned_integer, 2}, stored, pixels);
  }

 private:
  void read_from_library(Range images, Range rows, void* pixels) const {
    const auto lock = lock_hdf5();
    const auto triple = [](hsize_t first, hsize_t second, hsize_t third) {
      return std::array{first, second, third};
    };
    const auto start = triple(images.first, rows.first, 0);
    const auto count = triple(images.size(), rows.size(), shape_.columns);
    const int rank = static_cast<int>(dataset_.sizes.size());
    const Hdf5Id in_memory(H5Screate_simple(rank, count.end() - rank, nullptr));
    const Hdf5Id in_file(H5Dget_space(dataset_.id.get()));
    H5Sselect_hyperslab(in_file.get(), H5S_SELECT_SET, start.end() - rank, nullptr, count.end() - rank,
                        nullptr);
    const hid_t type = has_16_bits_ ? H5T_NATIVE_UINT16 : H5T_NATIVE_FLOAT;
    const herr_t status =
        H5Dread(dataset_.id.get(), type, in_memory.get(), in_file.get(), H5P_DEFAULT, pixels);
    archive_->require(status >= 0, path_);
  }

  std::shared_ptr<Hdf5Archive> archive_;
  std::string path_;
  Hdf5Dataset dataset_;
  Shape shape_;
  mutable ChunkPlaces chunk_places_;
  bool has_16_bits_ = H5Tequal(Hdf5Id(H5Dget_type(dataset_.id.get())).get(), H5T_STD_U16LE) > 0;
};

std::string read_text(const Hdf5Id& attribute) {
  const Hdf5Id type(H5Aget_type(attribute.get()));
  const Hdf5Id space(H5Aget_space(attribute.get()));
  if (H5Tget_class(type.get()) != H5T_STRING || H5Sget_simple_extent_npoints(space.get()) != 1) return "";
  if (H5Tis_variable_str(type.get()) > 0) {
    char* text = nullptr;
    H5Aread(attribute.get(), type.get(), &text);
    const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
    return text != nullptr ? text : "";
  }
  std::string text(H5Tget_size(type.get()), '\0');
  H5Aread(attribute.get(), type.get(), text.data());
  return text.substr(0, text.find('\0'));
}

}  // namespace

bool looks_like_hdf5(const Source& source) { return state_of_hdf5(source).has_value(); }

// The superblock may follow a user block of 512 bytes, or of a higher power of two. Its version comes after
// the signature, and decides where its flags are.
std::optional<Hdf5State> state_of_hdf5(const Source& source) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  constexpr int write_flag = 1;
  constexpr int swmr_flag = 4;
  for (std::uint64_t offset = 0; offset + signature.size() <= source.size();
       offset = std::max<std::uint64_t>(512, 2 * offset)) {
    if (read_bytes(source, offset, signature.size()) != signature) continue;
    std::array<std::uint8_t, 24> start{};
    if (offset + start.size() <= source.size()) source.read(offset, std::as_writable_bytes(std::span(start)));
    const int flags = start[start[signature.size()] < 2 ? 20 : 11];
    if ((flags & swmr_flag) != 0) return Hdf5State::open_with_swmr;
    return (flags & write_flag) != 0 ? Hdf5State::open : Hdf5State::closed;
  }
  return std::nullopt;
}

Hdf5File::Hdf5File(const Files& files, const std::string& name, bool is_growing) {
  const auto lock = lock_hdf5();
  archive_ = std::make_shared<Hdf5Archive>(files, name, is_growing);
}

bool Hdf5File::has(const std::string& path) const {
  const auto lock = lock_hdf5();
  archive_->storage.last_absent.clear();
  const htri_t exists = H5Lexists(archive_->file.get(), path.c_str(), H5P_DEFAULT);
  archive_->storage.rethrow_failure();
  if (exists < 0) note_absent_group();
  return exists > 0;
}

std::vector<std::string> Hdf5File::members(const std::string& path) const {
  const Hdf5Id group(H5Gopen2(archive_->file.get(), path.c_str(), H5P_DEFAULT));
  H5G_info_t info{};
  archive_->require(group && H5Gget_info(group.get(), &info) >= 0, path);
  std::vector<std::string> paths;
  for (hsize_t index = 0; index < info.nlinks; ++index) {
    const std::string name = fetch_hdf5_text([&](char* text, size_t size) {
      return H5Lget_name_by_idx(group.get(), ".", H5_INDEX_NAME, H5_ITER_INC, index, text, size, H5P_DEFAULT);
    });
    paths.push_back(fmt::format("{}/{}", path == "/" ? "" : path, name));
  }
  return paths;
}

bool Hdf5File::is_group(const std::string& path) const {
  const auto lock = lock_hdf5();
  archive_->storage.last_absent.clear();
  if (Hdf5Id(H5Gopen2(archive_->file.get(), path.c_str(), H5P_DEFAULT))) return true;
  note_absent_group();
  return false;
}

std::vector<std::string> Hdf5File::groups(const std::string& path) const {
  const auto lock = lock_hdf5();
  std::vector<std::string> paths = members(path);
  std::erase_if(paths, [&](const std::string& member) { return !is_group(member); });
  return paths;
}

std::vector<Hdf5File::Entry> Hdf5File::datasets(const std::string& path) const {
  constexpr std::size_t most_objects = 20'000;
  const auto lock = lock_hdf5();
  std::vector<Entry> entries;
  // A linked file keeps its number only while something in it is open.
  std::map<std::array<std::uint64_t, 4>, Hdf5Id> seen;
  std::vector<std::string> paths = members(path);
  for (std::size_t next = 0; next < std::min(paths.size(), most_objects); ++next) {
    const std::string member = paths[next];
    archive_->storage.last_absent.clear();
    Hdf5Id object(H5Oopen(archive_->file.get(), member.c_str(), H5P_DEFAULT));
    const hid_t id = object.get();
    H5G_stat_t info{};
    if (!object || H5Gget_objinfo(id, ".", true, &info) < 0) {
      note_absent_group();
      continue;
    }
    if (!seen.try_emplace({info.fileno[0], info.fileno[1], info.objno[0], info.objno[1]}, std::move(object))
             .second)
      continue;
    if (info.type == H5G_GROUP) std::ranges::copy(members(member), std::back_inserter(paths));
    if (info.type == H5G_DATASET && holds_numbers(id))
      entries.push_back({member, dataset_sizes(id), archive_->storage.is_growing});
  }
  archive_->storage.rethrow_failure();
  return entries;
}

void Hdf5File::note_absent_group() const {
  if (!archive_->storage.last_absent.empty()) archive_->absent_group_file = archive_->storage.last_absent;
}

std::string Hdf5File::absent_group_file() const { return archive_->absent_group_file; }

std::string Hdf5File::text_attribute(const std::string& path, const std::string& name) const {
  const auto lock = lock_hdf5();
  const Hdf5Id object(H5Oopen(archive_->file.get(), path.c_str(), H5P_DEFAULT));
  const Hdf5Id attribute(H5Aopen(object.get(), name.c_str(), H5P_DEFAULT));
  return attribute ? read_text(attribute) : "";
}

std::vector<std::int64_t> Hdf5File::sizes(const std::string& path) const {
  const auto lock = lock_hdf5();
  return open_hdf5_dataset(*archive_, path).sizes;
}

bool Hdf5File::is_virtual(const std::string& path) const {
  const auto lock = lock_hdf5();
  const Hdf5Dataset dataset = open_hdf5_dataset(*archive_, path);
  return H5Pget_layout(Hdf5Id(H5Dget_create_plist(dataset.id.get())).get()) == H5D_VIRTUAL;
}

std::vector<double> Hdf5File::numbers(const std::string& path) const {
  const auto lock = lock_hdf5();
  const Hdf5Dataset dataset = open_hdf5_dataset(*archive_, path);
  const hssize_t count = H5Sget_simple_extent_npoints(Hdf5Id(H5Dget_space(dataset.id.get())).get());
  if (count < 0 || count > max_numbers) {
    throw bad_input("{}: {} has {} values, past the limit of {}", archive_->name, path, count, max_numbers);
  }
  std::vector<double> values(count);
  archive_->require(
      H5Dread(dataset.id.get(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0, path);
  return values;
}

std::shared_ptr<const ImageStack> Hdf5File::images(const std::string& path, bool rows_first) const {
  const auto lock = lock_hdf5();
  const auto stored = std::make_shared<Hdf5Stack>(archive_, path);
  std::shared_ptr<const ImageStack> stack =
      as_raw_stack(*archive_->storage.files, stored->dataset(), stored->shape());
  if (!stack) stack = stored;
  return rows_first ? swap_images_and_rows(stack) : stack;
}

std::vector<std::string> Hdf5File::files_used() const {
  const auto lock = lock_hdf5();
  return {archive_->storage.opened.begin(), archive_->storage.opened.end()};
}

}  // namespace traygrid
