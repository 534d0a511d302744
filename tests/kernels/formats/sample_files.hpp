// Makes small files for tests, with each format's own library.
#pragma once

#include <tiff.h>

#include <string>
#include <vector>

#include "kernels/formats/hdf5_library.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid {

struct Sample {
  Shape shape;
  std::vector<float> pixels;

  Sample part(Range images, Range rows) const;
  Sample images(Range images) const { return part(images, {0, shape.rows}); }
};

// Whole numbers that fit any sample type, and differ between neighbours along every axis.
Sample counting_sample(Shape shape);

Sample read_all(const ImageStack& stack);

// Whether the stack holds the sample, as a whole and in a box that touches no edge.
bool holds(const ImageStack& stack, const Sample& sample);

struct TiffStyle {
  const char* mode = "w";  // libtiff's: add 'b' for big-endian and '8' for BigTIFF.
  int format = SAMPLEFORMAT_IEEEFP;
  int bits = 32;
  int compression = COMPRESSION_NONE;
  int strip_rows = 5;
  int tile_side = 0;  // 0 for strips.
  std::string description;
};

std::string tiff_bytes(const Sample& sample, const TiffStyle& style = {});
std::string mrc_bytes(const Sample& sample);

// Groups are made as needed.
class Hdf5Builder {
 public:
  Hdf5Builder();

  // Chunks, if given, are passed through `filter`.
  Hdf5Builder& images(const char* path, const Sample& sample, hid_t type = H5T_IEEE_F32LE,
                      const std::vector<hsize_t>& chunk = {}, H5Z_filter_t filter = H5Z_FILTER_DEFLATE);
  Hdf5Builder& numbers(const char* path, const std::vector<double>& values);
  Hdf5Builder& link(const char* path, const char* file, const char* target);
  // A virtual dataset with one image from "/data" of each file.
  Hdf5Builder& join(const char* path, Shape image, const std::vector<std::string>& files);
  std::string bytes() const;

 private:
  Hdf5Id create(const char* path, hid_t type, const Hdf5Id& space, hid_t creation);

  Hdf5Id file_;
  Hdf5Id linking_;
};

}  // namespace traygrid
