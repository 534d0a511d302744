// Runs a field's app on the device under test, and reads its file back with plain code.
#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <sstream>

#include "kernels/apps/md/fields/grid.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/mrc_header.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::md::fields {

using namespace std::string_literals;

inline AppResult run(std::string_view app, const Params& params, const Files& files, const Pool& pool = {}) {
  static const auto device = open_device_under_test();
  return run_app(app, params, files, *device, pool);
}

struct Sample {
  Vector point;  // In Å.
  double value;
};

inline std::vector<Sample> read_samples(const Grid& grid, std::istream& text) {
  std::vector<Sample> samples;
  for (int x = 0; x < grid.size[0]; ++x) {
    for (int y = 0; y < grid.size[1]; ++y) {
      for (int z = 0; z < grid.size[2]; ++z) {
        const Vector point{grid.origin[0] + x * grid.spacing, grid.origin[1] + y * grid.spacing,
                           grid.origin[2] + z * grid.spacing};
        text >> samples.emplace_back(Sample{point}).value;
      }
    }
  }
  REQUIRE(text.good());
  return samples;
}

inline std::vector<Sample> read_dx(const std::string& bytes) {
  const auto after = [&](std::string_view mark) {
    return std::istringstream(bytes.substr(bytes.find(mark) + mark.size()));
  };
  Grid grid;
  after("gridpositions counts") >> grid.size[0] >> grid.size[1] >> grid.size[2];
  after("\norigin") >> grid.origin[0] >> grid.origin[1] >> grid.origin[2];
  after("\ndelta") >> grid.spacing;
  std::istringstream values = after("data follows");
  return read_samples(grid, values);
}

inline std::vector<Sample> read_cube(const std::string& bytes) {
  std::istringstream text(bytes.substr(bytes.find('\n', bytes.find('\n') + 1)));
  Grid grid;
  int atoms = 0;
  double other = 0;
  text >> atoms >> grid.origin[0] >> grid.origin[1] >> grid.origin[2];
  for (int& count : grid.size) text >> count >> other >> other >> grid.spacing;
  for (int i = 0; i < 5 * atoms; ++i) text >> other;
  for (double& coordinate : grid.origin) coordinate *= bohr;
  grid.spacing *= bohr;
  return read_samples(grid, text);
}

inline std::vector<Sample> read_mrc(const AppResult& result, const std::string& name) {
  const MemoryFiles files = result.files();
  const MrcFile file = open_mrc(files, name);
  MrcHeader header{};
  std::memcpy(&header, result.outputs.at(name).data(), sizeof header);
  const auto [sections, rows, columns] = file.stack->shape();
  std::vector<Sample> samples;
  for (const float value : file.stack->read_pixels({0, sections}, {0, rows})) {
    const int i = static_cast<int>(samples.size());
    const auto at = [&](int axis, int index) { return header.origin[axis] + index * file.pixel_angstroms; };
    samples.push_back({{at(0, i % columns), at(1, i / columns % rows), at(2, i / columns / rows)}, value});
  }
  return samples;
}

// The largest error at any point, as a share of the oracle's value there plus `floor`.
inline double worst_error(const std::vector<Sample>& samples,
                          const std::function<double(const Vector&)>& oracle, double floor) {
  REQUIRE(!samples.empty());
  double worst = 0;
  for (const auto& [point, value] : samples) {
    const double expected = oracle(point);
    const double error = std::abs(value - expected) / (std::abs(expected) + floor);
    if (!(error <= worst) && !std::isnan(worst)) worst = error;
  }
  return worst;
}

// Adds options for a grid of this one point.
inline Params at_point(Params params, const std::string& point) {
  params.insert({{"origin", point}, {"size", "1"s}});
  return params;
}

// The message with which the app refuses.
inline std::string refusal(std::string_view app, const Params& params, const Files& files) {
  try {
    App(built_in_app(app)).check(params_for(app, params), files);
  } catch (const Error& error) {
    return error.what();
  }
  return "it was accepted";
}

#define CHECK_MENTIONS(text, part) \
  CHECK_MESSAGE(std::string(text).find(part) != std::string::npos, std::string(text))

}  // namespace traygrid::md::fields
