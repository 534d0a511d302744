#include "tests/kernels/formats/sample_files.hpp"

#include <tiffio.h>

#include <array>
#include <fstream>
#include <random>
#include <sstream>

#include "kernels/formats/envelope.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid {
namespace {

std::string unique_name() { return fmt::format("traygrid-sample-{}", std::random_device()()); }

template <typename Stored>
std::string encode_as(const std::vector<float>& values) {
  return bytes_of(std::vector<Stored>(values.begin(), values.end()));
}

// Whole numbers below 128 have the same bytes whether signed or not.
std::string encode(const std::vector<float>& values, const TiffStyle& style) {
  if (style.format == SAMPLEFORMAT_IEEEFP)
    return style.bits == 64 ? encode_as<double>(values) : bytes_of(values);
  if (style.bits == 8) return encode_as<std::uint8_t>(values);
  return style.bits == 16 ? encode_as<std::uint16_t>(values) : encode_as<std::uint32_t>(values);
}

void write_tiles(TIFF* tiff, const Sample& image, const TiffStyle& style) {
  const int side = style.tile_side;
  TIFFSetField(tiff, TIFFTAG_TILEWIDTH, side);
  TIFFSetField(tiff, TIFFTAG_TILELENGTH, side);
  for (const Range rows : split({0, image.shape.rows}, side)) {
    for (const Range columns : split({0, image.shape.columns}, side)) {
      std::vector<float> tile(static_cast<std::size_t>(side) * side);
      for (std::ptrdiff_t row = 0; row < rows.size(); ++row) {
        std::copy_n(&image.pixels[(rows.first + row) * image.shape.columns + columns.first], columns.size(),
                    &tile[row * side]);
      }
      TIFFWriteTile(tiff, encode(tile, style).data(), columns.first, rows.first, 0, 0);
    }
  }
}

void write_page(TIFF* tiff, const Sample& image, const TiffStyle& style) {
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.shape.columns);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.shape.rows);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, style.bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, style.format);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, style.compression);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, style.description.c_str());
  if (style.tile_side > 0) {
    write_tiles(tiff, image, style);
  } else {
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, style.strip_rows);
    for (int row = 0; row < image.shape.rows; ++row) {
      TIFFWriteScanline(tiff, encode(image.part({0, 1}, {row, row + 1}).pixels, style).data(), row, 0);
    }
  }
  TIFFWriteDirectory(tiff);
}

std::array<hsize_t, 3> sizes_of(Shape shape) {
  return {static_cast<hsize_t>(shape.images), static_cast<hsize_t>(shape.rows),
          static_cast<hsize_t>(shape.columns)};
}

Hdf5Id space_of(Shape shape) { return Hdf5Id(H5Screate_simple(3, sizes_of(shape).data(), nullptr)); }

Hdf5Id create_in_memory() {
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(access.get(), 1 << 16, false);
  return Hdf5Id(H5Fcreate(unique_name().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()));
}

}  // namespace

Sample Sample::part(Range images, Range rows) const {
  Sample result{{images.size(), rows.size(), shape.columns}};
  for (std::ptrdiff_t image = images.first; image < images.end; ++image) {
    std::copy_n(&pixels[(image * shape.rows + rows.first) * shape.columns], result.shape.image_pixels(),
                std::back_inserter(result.pixels));
  }
  return result;
}

Sample counting_sample(Shape shape) {
  Sample sample{shape};
  for (std::uint64_t i = 0; i < shape.pixels(); ++i) sample.pixels.push_back(static_cast<float>(i % 127));
  return sample;
}

Sample read_all(const ImageStack& stack) {
  return {stack.shape(), stack.read_pixels({0, stack.shape().images}, {0, stack.shape().rows})};
}

bool holds(const ImageStack& stack, const Sample& sample) {
  const Range images{1, sample.shape.images - 1};
  const Range rows{1, sample.shape.rows - 1};
  return stack.shape() == sample.shape && read_all(stack).pixels == sample.pixels &&
         stack.read_pixels(images, rows) == sample.part(images, rows).pixels;
}

std::string tiff_bytes(const Sample& sample, const TiffStyle& style) {
  const std::filesystem::path path = std::filesystem::temp_directory_path() / unique_name();
  {
    const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpen(path.string().c_str(), style.mode), TIFFClose);
    for (const Range image : split({0, sample.shape.images}, 1))
      write_page(tiff.get(), sample.images(image), style);
  }
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  std::filesystem::remove(path);
  return bytes.str();
}

std::string mrc_bytes(const Sample& sample) {
  return bytes_of(mrc_envelope(sample.shape, 2.5, Statistics::of(sample.pixels)).header) +
         bytes_of(sample.pixels);
}

Hdf5Builder::Hdf5Builder() : file_(create_in_memory()), linking_(H5Pcreate(H5P_LINK_CREATE)) {
  H5Pset_create_intermediate_group(linking_.get(), 1);
}

Hdf5Builder& Hdf5Builder::images(const char* path, const Sample& sample, hid_t type,
                                 const std::vector<hsize_t>& chunk, H5Z_filter_t filter) {
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  const unsigned level = 1;
  if (!chunk.empty()) H5Pset_chunk(creation.get(), 3, chunk.data());
  if (!chunk.empty() && filter != H5Z_FILTER_NONE)
    H5Pset_filter(creation.get(), filter, H5Z_FLAG_OPTIONAL, 1, &level);
  const Hdf5Id dataset = create(path, type, space_of(sample.shape), creation.get());
  H5Dwrite(dataset.get(), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, sample.pixels.data());
  return *this;
}

Hdf5Builder& Hdf5Builder::numbers(const char* path, const std::vector<double>& values) {
  const hsize_t count = values.size();
  const Hdf5Id dataset =
      create(path, H5T_IEEE_F64LE, Hdf5Id(H5Screate_simple(1, &count, nullptr)), H5P_DEFAULT);
  H5Dwrite(dataset.get(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
  return *this;
}

Hdf5Builder& Hdf5Builder::link(const char* path, const char* file, const char* target) {
  H5Lcreate_external(file, target, file_.get(), path, linking_.get(), H5P_DEFAULT);
  return *this;
}

Hdf5Builder& Hdf5Builder::join(const char* path, Shape image, const std::vector<std::string>& files) {
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  const Hdf5Id space = space_of({static_cast<int>(files.size()), image.rows, image.columns});
  for (std::array<hsize_t, 3> start{}; start[0] < files.size(); ++start[0]) {
    H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, start.data(), nullptr, sizes_of(image).data(), nullptr);
    H5Pset_virtual(creation.get(), space.get(), files[start[0]].c_str(), "/data", space_of(image).get());
  }
  create(path, H5T_IEEE_F32LE, space, creation.get());
  return *this;
}

std::string Hdf5Builder::bytes() const {
  H5Fflush(file_.get(), H5F_SCOPE_LOCAL);
  std::string image(H5Fget_file_image(file_.get(), nullptr, 0), '\0');
  H5Fget_file_image(file_.get(), image.data(), image.size());
  return image;
}

Hdf5Id Hdf5Builder::create(const char* path, hid_t type, const Hdf5Id& space, hid_t creation) {
  return Hdf5Id(H5Dcreate2(file_.get(), path, type, space.get(), linking_.get(), creation, H5P_DEFAULT));
}

}  // namespace traygrid
