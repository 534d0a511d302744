#include "kernels/formats/tiff.hpp"

#include "tests/common/base/refusal.hpp"
#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid {
namespace {

const Sample sample = counting_sample({4, 21, 37});

TEST_CASE("every sample type, layout, byte order and compression reads the same") {
  MemoryFiles files;
  for (const auto& [format, bits] : {std::pair{SAMPLEFORMAT_UINT, 8},
                                     {SAMPLEFORMAT_UINT, 16},
                                     {SAMPLEFORMAT_INT, 16},
                                     {SAMPLEFORMAT_INT, 32},
                                     {SAMPLEFORMAT_IEEEFP, 32},
                                     {SAMPLEFORMAT_IEEEFP, 64}}) {
    for (const char* mode : {"w", "wb", "w8"}) {
      for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE}) {
        for (const int tile_side : {0, 16}) {
          INFO(fmt::format("{} {} {} {} {}", format, bits, mode, compression, tile_side));
          files["s"] = tiff_bytes(sample, {mode, format, bits, compression, 5, tile_side});
          CHECK(holds(*open_tiffs(files, {"s"}), sample));
        }
      }
    }
  }
}

TEST_CASE("the pages of several files make one stack") {
  MemoryFiles files;
  files["a"] = tiff_bytes(sample.images({0, 1}));
  files["b"] = tiff_bytes(sample.images({1, 4}), {.compression = COMPRESSION_PACKBITS, .strip_rows = 8});
  CHECK(holds(*open_tiffs(files, {"a", "b"}), sample));
  CHECK(open_tiffs(files, {"a"})->block().rows == 1);
  CHECK(open_tiffs(files, {"a", "b"})->block().rows == 8);
}

TEST_CASE("a file that is cut short anywhere is named on opening") {
  MemoryFiles files;
  files["whole.tif"] = tiff_bytes(sample);
  for (const std::size_t size : {0, 6, 100, 5000, 12000}) {
    files["cut.tif"] = files["whole.tif"].substr(0, size);
    CHECK_REFUSED(open_tiffs(files, {"whole.tif", "cut.tif"}), "cut.tif is truncated");
  }
}

TEST_CASE("an ImageJ stack whose later images are missing is not taken for one image") {
  MemoryFiles files;
  files["s.tif"] = tiff_bytes(sample.images({0, 1}), {.description = "ImageJ=1.53\nimages=4\n"});
  CHECK_REFUSED(open_tiffs(files, {"s.tif"}), "s.tif is truncated");
}

TEST_CASE("a stack that tifffile gave one page is read whole") {
  const Sample stack = counting_sample({6, 4, 8});
  const TiffStyle style{.description = R"({"shape": [2, 3, 4, 8], "truncated": true})"};
  MemoryFiles files;
  files["s.tif"] = tiff_bytes(stack.images({0, 1}), style);
  CHECK_REFUSED(open_tiffs(files, {"s.tif"}), "s.tif is truncated");

  // One tall image has the same bytes, so only its height is changed.
  const auto height_tag = [](char rows) { return std::string{1, 1, TIFF_SHORT, 0, 1, 0, 0, 0, rows}; };
  std::string& bytes = files["s.tif"] = tiff_bytes({{1, 24, 8}, stack.pixels}, style);
  bytes.replace(bytes.find(height_tag(24)), height_tag(4).size(), height_tag(4));
  CHECK(holds(*open_tiffs(files, {"s.tif"}), stack));
}

TEST_CASE("an image of another size is named") {
  MemoryFiles files;
  files["a.tif"] = tiff_bytes(sample);
  files["b.tif"] = tiff_bytes(sample.part({0, 1}, {0, 20}));
  CHECK_REFUSED(open_tiffs(files, {"a.tif", "b.tif"}), "b.tif has an image of 37 x 20");
}

}  // namespace
}  // namespace traygrid
