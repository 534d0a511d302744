#include "kernels/apps/tomography/volume.hpp"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/stored_values.hpp"
#include "kernels/formats/ome_zarr.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::fbp {
namespace {

std::uint64_t zarr_chunks_of(Shape volume) {
  std::uint64_t chunks = 0;
  for (const ZarrLevel& level : zarr_levels(volume)) chunks += level.chunks().pixels();
  return chunks;
}

Region region_named(const std::string& text, int bin = 1) { return read_region({{"roi", text}}, bin); }

TEST_CASE("chunks grow with the volume, so that its files stay within a job's limit") {
  CHECK(zarr_levels({1024, 1024, 1024}).front().chunk == Shape{64, 128, 128});
  CHECK(zarr_levels({2048, 2048, 2048}).front().chunk == Shape{128, 128, 128});
  CHECK(zarr_chunks_of({2048, 2048, 2048}) == 4682);
  CHECK_NOTHROW(check_output_files(zarr_chunks_of({8192, 8192, 8192})));
  CHECK_THROWS_AS(check_output_files(20 * zarr_chunks_of({2048, 2048, 2048})), Error);
}

TEST_CASE("a region counts unbinned pixels, and must lie within the slices") {
  const VolumeLayout layout{.rows = {0, 1}, .side = 50, .region = region_named(" 5:11 , 20: ", 2)};
  CHECK(layout.x() == Range{2, 6});
  CHECK(layout.y() == Range{10, 50});
  CHECK_NOTHROW(check_region(layout, 2));
  for (const std::string text : {"0:51,:", ":,50:"}) {
    CHECK_THROWS_WITH(check_region({.side = 50, .region = region_named(text)}, 1),
                      doctest::Contains("0:50,0:50"));
  }
  for (const std::string text :
       {"", "1:5", "1:5,1:5,1:5", "5:5,:", "-1:5,:", "1.5:5,:", "1,5,1,5", ":,1:1e99"})
    CHECK_THROWS_WITH(region_named(text), doctest::Contains("X0:X1,Y0:Y1"));
}

TEST_CASE("a range needs 16 bits, and two values in ascending order") {
  const auto read = [](const std::string& text, VoxelType type) {
    return read_value_range({{"range", text}}, type);
  };
  CHECK(read("-1e-3:0,5", VoxelType::uint16)->high == 0.5);
  CHECK_THROWS_WITH(read("0:1", VoxelType::float32), doctest::Contains("--dtype uint16"));
  for (const std::string text : {"1", "1:1", "2:1", ":1", "0:nan", "0:1:2", "-1e308:1e308"})
    CHECK_THROWS_WITH(read(text, VoxelType::uint16), doctest::Contains("LOW:HIGH"));
}

TEST_CASE("the default range clips nothing, and does not follow a compute path's rounding") {
  for (std::vector<float> values : {std::vector{0.0F, 0.0F},
                                    {-3.0F, -3.0F},
                                    {1000.0F, 1000.0001F},
                                    {-1e-30F, 1e-25F},
                                    {-0.00123F, 3e30F}}) {
    const VolumeFacts facts{.scale = scale_spanning(rounded_outward({values[0], values[1]}))};
    CHECK(facts.scale->factor > 0);
    CHECK(quantise(values, facts, 1).clipped == 0);
  }
  CHECK(scale_spanning(rounded_outward({-0.00123, 0.04567})).factor ==
        scale_spanning(rounded_outward({-0.00124, 0.04569})).factor);
}

TEST_CASE("encoded files agree only if their bytes are equal") {
  for (const std::string name : {"0+integers-0", "0+chunk-0-0-0-0", "0+halved-0-0"}) {
    CHECK(replicas_agree("fbp", name, "abcd", "abcd"));
    CHECK_FALSE(replicas_agree("fbp", name, "abcd", "bbcd"));
  }
}

}  // namespace
}  // namespace traygrid::fbp
