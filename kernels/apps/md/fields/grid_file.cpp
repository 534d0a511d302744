#include "kernels/apps/md/fields/grid_file.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "kernels/devices/stretches.hpp"
#include "kernels/formats/mrc_header.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int values_in_text = 1 << 14;          // What one thread prints at a time.
constexpr std::size_t longest_value_bytes = 15;  // With a line's end.

// For each of a float's 256 binary exponents, the least decimal one that goes with it.
struct Decade {
  int exponent = 0;
  double inverse = 1;  // 10^-exponent
};

const std::array<Decade, 256> decades = [] {
  constexpr int bias = 127;
  std::array<Decade, 256> table{};
  for (int bits = 1; bits < std::ssize(table); ++bits) {
    const int exponent = static_cast<int>(std::floor((bits - bias) * std::log10(2.0)));
    table[bits] = {exponent, std::pow(10.0, -exponent)};
  }
  return table;
}();

// As printf's " % .5E" for five decimals, in a tenth of the time. Subnormal values become zero.
template <int Decimals>
char* print_value(char* text, float value) {
  constexpr unsigned one = Decimals == 5 ? 100'000 : 1'000'000;
  const Decade& decade = decades[std::bit_cast<std::uint32_t>(value) << 1 >> 24];
  const double scaled = std::abs(value) * decade.inverse * one;
  const bool is_next_decade = scaled >= 10 * one - 0.5;
  auto digits =
      static_cast<unsigned>(scaled * (is_next_decade ? 0.1 : 1) + 0.5);  // NOLINT(*-incorrect-roundings)
  const int exponent = decade.exponent + static_cast<int>(is_next_decade);
  text[0] = ' ';
  text[1] = value < 0 ? '-' : ' ';
#pragma GCC unroll 6
  for (int place = Decimals; place > 0; --place, digits /= 10)
    text[3 + place] = static_cast<char>('0' + digits % 10);
  text[2] = static_cast<char>('0' + digits);
  text[3] = '.';
  text += 4 + Decimals;
  text[0] = 'E';
  text[1] = exponent < 0 ? '-' : '+';
  text[2] = static_cast<char>('0' + std::abs(exponent) / 10);
  text[3] = static_cast<char>('0' + std::abs(exponent) % 10);
  return text + 4;
}

// A record, such as a cube's row, starts on a new line. `index` is that of the first value within its record.
template <int Decimals, int PerLine>
std::string print_values(std::span<const float> values, std::uint64_t index, std::uint64_t record) {
  std::string text(values.size() * longest_value_bytes, ' ');
  char* end = text.data();
  for (const float value : values) {
    end = print_value<Decimals>(end, value);
    if (++index == record) index = 0;
    if (index % PerLine == 0) *end++ = '\n';
  }
  text.resize(end - text.data());
  return text;
}

std::vector<std::byte> to_bytes(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

// In the very words of APBS, on which some readers insist.
Envelope dx_envelope(const Grid& grid, const Legend& legend) {
  const std::string counts = fmt::format("counts {} {} {}", grid.size[0], grid.size[1], grid.size[2]);
  const std::string header = fmt::format(
      "# {0}\n"
      "object 1 class gridpositions {1}\n"
      "origin {2:.9e} {3:.9e} {4:.9e}\n"
      "delta {5:.9e} {6:.9e} {6:.9e}\n"
      "delta {6:.9e} {5:.9e} {6:.9e}\n"
      "delta {6:.9e} {6:.9e} {5:.9e}\n"
      "object 2 class gridconnections {1}\n"
      "object 3 class array type double rank 0 items {7} data follows\n",
      legend.title, counts, grid.origin[0], grid.origin[1], grid.origin[2], grid.spacing, 0.0, grid.points());
  return {to_bytes(header), to_bytes("attribute \"dep\" string \"positions\"\n"
                                     "object \"regular positions regular connections\" class field\n"
                                     "component \"positions\" value 1\n"
                                     "component \"connections\" value 2\n"
                                     "component \"data\" value 3\n")};
}

std::string cube_vector(const Vector& vector, int decimals) {
  return fmt::format(" {0:11.{3}f} {1:11.{3}f} {2:11.{3}f}\n", vector[0] / bohr, vector[1] / bohr,
                     vector[2] / bohr, decimals);
}

// The steps have more decimals than is usual, in the same columns, since their errors add up.
Envelope cube_envelope(const Grid& grid, const Legend& legend) {
  std::string header = fmt::format("{}\nOUTER LOOP: X, MIDDLE LOOP: Y, INNER LOOP: Z\n{:5}{}", legend.title,
                                   legend.nuclei.size(), cube_vector(grid.origin, 6));
  for (int axis = 0; axis < 3; ++axis) {
    Vector step{};
    step[axis] = grid.spacing;
    header += fmt::format("{:5}{}", grid.size[axis], cube_vector(step, 8));
  }
  for (const Nucleus& nucleus : legend.nuclei)
    header +=
        fmt::format("{:5} {:11.6f}{}", nucleus.element, nucleus.charge, cube_vector(nucleus.position, 6));
  return {to_bytes(header)};
}

Envelope placed_mrc_envelope(const GridFile& file, const Statistics& statistics) {
  Envelope envelope = mrc_envelope(file.shape(), file.grid.spacing, statistics);
  const auto [x, y, z] = file.grid.origin;
  const std::array origin{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  std::memcpy(&envelope.header[offsetof(MrcHeader, origin)], origin.data(), sizeof origin);
  return envelope;
}

}  // namespace

tg::Option format_option(const std::string& choices) {
  return tg::choice("format", choices, "of the result; mrc is binary, and the smallest");
}

GridFormat read_format(const Params& params) {
  const std::string name = find_param<std::string>(params, "format").value();
  if (name == "mrc") return GridFormat::mrc;
  return name == "dx" ? GridFormat::dx : GridFormat::cube;
}

Envelope GridFile::envelope(const Legend& legend, const Statistics& statistics) const {
  if (format == GridFormat::mrc) return placed_mrc_envelope(*this, statistics);
  return format == GridFormat::dx ? dx_envelope(grid, legend) : cube_envelope(grid, legend);
}

void GridFile::write_piece(std::span<const float> values, int first_plane, Outputs& outputs,
                           const std::string& name, int threads) const {
  if (!is_text()) return write_values(outputs, name, values);
  const bool is_cube = format == GridFormat::cube;
  const auto print = is_cube ? print_values<5, 6> : print_values<6, 3>;
  const std::uint64_t record = is_cube ? shape().columns : grid.points();
  const std::uint64_t before = first_plane * shape().image_pixels();
  const std::vector<Range> runs = split({0, static_cast<int>(values.size())}, values_in_text);
  make_and_take(
      threads, static_cast<int>(runs.size()),
      [&](int i) {
        return print(values.subspan(runs[i].first, runs[i].size()), (before + runs[i].first) % record,
                     record);
      },
      [&](const std::string& text) { write_values(outputs, name, text); });
}

std::optional<std::vector<float>> read_text_piece(std::string_view text) {
  const char* const end = text.data() + text.size();
  std::vector<float> values;
  for (const char* at = text.data(); at != end;) {
    if (*at == ' ' || *at == '\n') {
      ++at;
      continue;
    }
    const auto [stop, problem] = std::from_chars(at, end, values.emplace_back());
    if (problem != std::errc()) return std::nullopt;
    at = stop;
  }
  return values;
}

}  // namespace traygrid::md::fields
