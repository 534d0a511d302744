#include "kernels/formats/hdf5.hpp"

#include "tests/common/base/refusal.hpp"
#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid {
namespace {

using Names = std::vector<std::string>;

const Sample sample = counting_sample({4, 9, 20});

TEST_CASE("every layout and number type reads the same, and says what is decoded together") {
  MemoryFiles files;
  files["s.h5"] = Hdf5Builder()
                      .images("/plain", sample, H5T_STD_U16BE)
                      .images("/frames", sample, H5T_IEEE_F64LE, {1, 9, 20}, H5Z_FILTER_NONE)
                      .images("/bricks", sample, H5T_STD_I8LE, {3, 4, 8}, H5Z_FILTER_NONE)
                      .images("/gzip", sample, H5T_STD_I32LE, {1, 9, 20})
                      .bytes();
  CHECK(looks_like_hdf5(*files.open("s.h5")));
  const Hdf5File file(files, "s.h5");
  for (const auto& [path, block_rows] :
       {std::pair{"/plain", 1}, {"/frames", 1}, {"/bricks", 4}, {"/gzip", 9}}) {
    CHECK(holds(*file.images(path), sample));
    CHECK(file.images(path)->block().rows == block_rows);
  }
}

TEST_CASE("a dataset stored row by row is read image by image") {
  MemoryFiles files;
  files["s.h5"] = Hdf5Builder().images("/data", {{2, 3, 1}, {0, 1, 2, 3, 4, 5}}).bytes();
  const Sample read = read_all(*Hdf5File(files, "s.h5").images("/data", true));
  CHECK(read.shape == Shape{3, 2, 1});
  CHECK(read.pixels == std::vector<float>{0, 3, 1, 4, 2, 5});
}

TEST_CASE("external links are followed from the file that has them, and their files are listed") {
  MemoryFiles files;
  files["scans/s.h5"] = Hdf5Builder().link("/data", "../raw/middle.h5", "/data").bytes();
  files["raw/middle.h5"] = Hdf5Builder().link("/data", "/beamline/disk/frames.h5", "/data").bytes();
  files["raw/frames.h5"] = Hdf5Builder().images("/data", sample).bytes();
  {
    const Hdf5File file(files, "scans/s.h5");
    CHECK(holds(*file.images("/data"), sample));
    CHECK(file.files_used() == Names{"scans/../raw/frames.h5", "scans/../raw/middle.h5", "scans/s.h5"});
  }
  files["raw/frames.h5"].resize(3000);
  CHECK_REFUSED(Hdf5File(files, "scans/s.h5").images("/data"), "frames.h5 is truncated");
  files.erase("raw/frames.h5");
  CHECK_REFUSED(Hdf5File(files, "scans/s.h5").images("/data"), "frames.h5, which is missing");
}

TEST_CASE("a virtual dataset is read from its sources, and a missing one is not read as zeros") {
  MemoryFiles files;
  const Names parts{"0.h5", "1.h5", "2.h5", "3.h5"};
  for (int image = 0; image < 4; ++image) {
    files["d/" + parts[image]] =
        Hdf5Builder().images("/data", sample.images({image, image + 1}), H5T_STD_U8LE, {1, 9, 20}).bytes();
  }
  files["d/s.h5"] = Hdf5Builder().join("/data", {1, 9, 20}, parts).bytes();
  {
    const Hdf5File file(files, "d/s.h5");
    const auto stack = file.images("/data");
    CHECK(file.files_used().size() == 5);
    CHECK(stack->block().rows == 9);
    CHECK(holds(*stack, sample));
  }
  files.erase("d/2.h5");
  CHECK_REFUSED(Hdf5File(files, "d/s.h5").images("/data"), "2.h5, which is missing");
}

TEST_CASE("a missing filter is named") {
  MemoryFiles files;
  const H5Z_filter_t for_testing = 300;  // HDF5 reserves it, so no plug-in has it.
  files["s.h5"] = Hdf5Builder().images("/data", sample, H5T_STD_U8LE, {1, 9, 20}, for_testing).bytes();
  CHECK_REFUSED(Hdf5File(files, "s.h5").images("/data"), "filter 300");
}

TEST_CASE("a truncated file is named on opening") {
  MemoryFiles files;
  files["s.h5"] = Hdf5Builder().images("/data", sample).bytes();
  files["s.h5"].pop_back();
  CHECK_REFUSED(Hdf5File(files, "s.h5"), "s.h5 is truncated");
}

}  // namespace
}  // namespace traygrid
