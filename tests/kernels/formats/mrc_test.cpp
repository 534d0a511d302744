#include "kernels/formats/mrc.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/formats/envelope.hpp"
#include "kernels/formats/mrc_header.hpp"
#include "kernels/formats/statistics.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid {
namespace {

template <typename Change>
std::string changed_mrc(const Sample& sample, Change change) {
  std::string bytes = mrc_bytes(sample);
  MrcHeader header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  change(header);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

TEST_CASE("real files give their known sizes and values" * needs_reference_data()) {
  struct Known {
    const char* name;
    Shape shape;
    double minimum, maximum, mean;
  };
  for (const Known& known : {Known{"EMD-3197.map", {20, 20, 20}, -4.13375, 5.57674, 0.783612},
                             {"EMD-3001.map", {73, 25, 43}, -0.368143, 0.72161, 0.000532967},
                             {"HAADFscan.mrc", {1, 16, 16}, 3923, 9399, 6066.2},
                             {"Custom_movie.mrc", {30, 16, 16}, 682, 1596, 1172.71},
                             {"hand.5.mrcs", {5, 64, 64}, -0.00014116, 17.8063, 0.402932},
                             {"emd3197_bigendian.mrc", {20, 20, 20}, -4.13375, 5.57674, 0.783612},
                             {"emd3197_mode0.mrc", {20, 20, 20}, -83, 112, 15.677},
                             {"emd3197_mode1.mrc", {20, 20, 20}, -20669, 27884, 3918.06},
                             {"emd3197_mode6.mrc", {20, 20, 20}, 9331, 57884, 33918.1},
                             {"emd3197_mode12.mrc", {20, 20, 20}, -4.13281, 5.57812, 0.78361}}) {
    INFO(std::string(known.name));
    const Sample read =
        read_all(*open_mrc(LocalFiles(), reference_folder + "cryoem/mrc/" + known.name).stack);
    const Statistics statistics = Statistics::of(read.pixels);
    const auto near = [](double value) { return doctest::Approx(value).epsilon(5e-5).scale(0); };
    CHECK(read.shape == known.shape);
    CHECK(statistics.minimum == near(known.minimum));
    CHECK(statistics.maximum == near(known.maximum));
    CHECK(statistics.mean == near(known.mean));
  }
  CHECK(open_mrc(LocalFiles(), reference_folder + "cryoem/mrc/EMD-3197.map").pixel_angstroms ==
        doctest::Approx(11.4));
}

TEST_CASE("every axis order reads as X, Y, Z") {
  const Sample wanted = counting_sample({4, 5, 6});
  const std::array extent{6, 5, 4};
  const std::array stride{1, 6, 30};
  std::array axes{0, 1, 2};
  do {
    Sample stored{{extent[axes[2]], extent[axes[1]], extent[axes[0]]}};
    for (int i = 0; i < 120; ++i) {
      const int line = i / stored.shape.columns;
      stored.pixels.push_back(wanted.pixels[i % stored.shape.columns * stride[axes[0]] +
                                            line % stored.shape.rows * stride[axes[1]] +
                                            line / stored.shape.rows * stride[axes[2]]]);
    }
    MemoryFiles files;
    files["m"] = changed_mrc(stored, [&](MrcHeader& header) {
      header.axes = {axes[0] + 1, axes[1] + 1, axes[2] + 1};
    });
    CHECK(holds(*open_mrc(files, "m").stack, wanted));
  } while (std::ranges::next_permutation(axes).found);
}

TEST_CASE("a file says where its images lie, unless they are spread") {
  MemoryFiles files;
  files["m"] = changed_mrc(counting_sample({2, 3, 4}), [](MrcHeader& header) {
    header.mode = 1;
    header.extended_bytes = 40;
  });
  CHECK(open_mrc(files, "m").header_bytes == 1064);
  CHECK(open_mrc(files, "m").image_bytes == 24);
  files["m"] = changed_mrc(counting_sample({2, 3, 4}), [](MrcHeader& header) { header.axes = {3, 1, 2}; });
  CHECK(open_mrc(files, "m").image_bytes == 0);
}

TEST_CASE("a stack is marked as images, each one pixel deep") {
  MrcHeader header{};
  std::memcpy(&header, mrc_stack_envelope({5, 3, 4}, 2, {}).header.data(), sizeof header);
  CHECK(header.space_group == 0);
  CHECK(header.size == std::array{4, 3, 5});
  CHECK(header.sampling == std::array{4, 3, 1});
  CHECK(header.cell_angstroms == std::array{8.0F, 6.0F, 2.0F});
}

TEST_CASE("bytes are signed unless IMOD says otherwise") {
  MemoryFiles files;
  for (const auto& [stamp, value] : {std::pair{0, -56}, {1146047817, 200}}) {
    files["m"] = changed_mrc({{1, 1, 1}, {0}}, [stamp = stamp](MrcHeader& header) {
      header.mode = 0;
      header.imod_stamp = stamp;
    });
    files["m"][1024] = '\xC8';
    CHECK(read_all(*open_mrc(files, "m").stack).pixels[0] == value);
  }
}

TEST_CASE("a file that is truncated, complex, absurd or not MRC is named") {
  const Sample sample = counting_sample({2, 3, 4});
  MemoryFiles files;
  files["cut.mrc"] = mrc_bytes(sample).substr(0, 1100);
  files["complex.mrc"] = changed_mrc(sample, [](MrcHeader& header) { header.mode = 4; });
  files["huge.mrc"] = changed_mrc(sample, [](MrcHeader& header) { header.size[0] = 1 << 23; });
  files["text.mrc"] = std::string(2000, 'x');
  CHECK_REFUSED(open_mrc(files, "cut.mrc"), "cut.mrc is truncated: it has 1100 bytes");
  CHECK_REFUSED(open_mrc(files, "complex.mrc"), "mode 4");
  CHECK_REFUSED(open_mrc(files, "huge.mrc"), "the limits are");
  CHECK_REFUSED(open_mrc(files, "text.mrc"), "text.mrc does not start with an MRC header");
}

}  // namespace
}  // namespace traygrid
