#include "kernels/apps/tomography/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/tomography/corrections/paganin.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::uint64_t max_volume_terabytes = 2;
constexpr int max_trials = 1000;
constexpr int max_paganin_pixels = 500;

// The choices are described in the order of their enumeration.
template <typename Enumeration>
Enumeration read_choice(const Params& params, const std::string& name) {
  const std::vector<tg::Option> options = describe_fbp().options;
  const auto option =
      std::ranges::find(options, name, [](const tg::Option& each) { return each.name.c_str(); });
  const std::string choices = fmt::format("|{}|", option->choices.c_str());
  const std::string before = choices.substr(0, choices.find(fmt::format("|{}|", text_param(params, name))));
  return static_cast<Enumeration>(std::ranges::count(before, '|'));
}

// Negative if `text` is no row.
int parse_row(std::string_view text, int if_empty) {
  text = trim(text);
  if (text.empty()) return if_empty;
  int row = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), row);
  return problem == std::errc() && end == text.data() + text.size() ? row : -1;
}

Range parse_rows(std::string_view text, int rows) {
  const auto colon = text.find(':');
  const int first = parse_row(text.substr(0, colon), 0);
  const int end = colon != std::string_view::npos ? parse_row(text.substr(colon + 1), rows) : -1;
  if (first < 0 || first >= end || end > rows) {
    throw bad_input(
        "--rows {} is not a range within the scan's {} rows: A:B counts from 0 and leaves out B, so the "
        "first row is 0:1 and all are 0:{}",
        text, rows, rows);
  }
  return {first, end};
}

// The binned rows that hold any of `rows`.
Range bin_rows(Range rows, const Scan& scan) {
  const int bin = scan.binning.rows;
  const int count = scan.shape().rows;
  return {std::min(rows.first / bin, count - 1), std::min(1 + (rows.end - 1) / bin, count)};
}

// One number or three; none if `text` is anything else.
std::vector<double> parse_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& part : split_text(text, ':')) {
    const std::optional<double> number = parse_decimal(trim(part));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers.size() == 1 || numbers.size() == 3 ? numbers : std::vector<double>();
}

std::vector<double> list_trials(double first, double last, double step, std::string_view text) {
  constexpr double slack = 1e-6;  // 0.1 is no exact step.
  if (step <= 0 || last < first) {
    throw bad_input("--center {} has no trials: A:B:STEP needs A at most B, and a STEP above 0", text);
  }
  const double count = std::floor((last - first) / step + slack) + 1;
  if (count > max_trials) {
    throw bad_input("--center {} makes {:g} trials, past the limit of {}: take a longer step", text, count,
                    max_trials);
  }
  std::vector<double> trials(static_cast<std::size_t>(count));
  for (int i = 0; i < std::ssize(trials); ++i) trials[i] = std::round((first + i * step) * 1e6) / 1e6;
  return trials;
}

void read_center(std::string_view text, int columns, Options& options) {
  const std::vector<double> numbers = parse_numbers(text);
  if (numbers.empty()) {
    throw bad_input("--center {} is neither a column such as 1023.5 nor A:B:STEP such as 1015:1030:0.5",
                    excerpt(text));
  }
  const auto is_off = [&](double column) { return column < -0.5 || column > columns - 0.5; };
  if (is_off(numbers[0]) || (numbers.size() > 1 && is_off(numbers[1]))) {
    throw bad_input(
        "--center {} is off the detector: give a column from 0 to {}, or leave it out to have it found", text,
        columns - 1);
  }
  if (numbers.size() == 1) {
    options.center = numbers[0];
    return;
  }
  options.trials = list_trials(numbers[0], numbers[1], numbers[2], text);
  const int middle = options.rows.first + options.rows.size() / 2;
  options.rows = {middle, middle + 1};
}

double needed_for_paganin(double value, const char* option, const char* meaning) {
  if (value > 0) return value;
  throw bad_input("--paganin needs --{} too, as the file does not give {}", option, meaning);
}

std::optional<double> read_paganin_pixels(const Params& params, const Scan& scan) {
  constexpr double most_ratio = 1e6;
  const std::optional<double> ratio = find_param<double>(params, "paganin");
  if (!ratio) {
    for (const char* option : {"energy", "distance"}) {
      if (params.contains(option))
        throw bad_input("--{} serves phase retrieval alone: add --paganin DELTA/BETA, or leave it out",
                        option);
    }
    return std::nullopt;
  }
  if (*ratio <= 0 || *ratio > most_ratio) {
    throw bad_input(
        "--paganin {} is out of range: give the material's delta over beta, above 0 and at most {}", *ratio,
        most_ratio);
  }
  const Beam beam{
      *ratio, needed_for_paganin(scan.setting.energy_kev, "energy", "the beam's energy in keV"),
      needed_for_paganin(scan.setting.distance_mm, "distance", "the distance from sample to detector in mm")};
  const double pixel_um =
      needed_for_paganin(scan.setting.pixel_um, "pixel-size", "a pixel's size in micrometres");
  if (!scan.takes_logarithm())
    throw bad_input("--paganin works on transmission, but the scan has no flat: give --flat");
  const double pixels = paganin_length_um(beam) / (pixel_um * scan.binning.columns);
  if (pixels > max_paganin_pixels) {
    throw bad_input(
        "--paganin would blur by {:.0f} pixels, past the limit of {}: check that --energy is in keV, "
        "--distance "
        "in mm and --pixel-size in micrometres, or add --bin",
        pixels, max_paganin_pixels);
  }
  return pixels;
}

Storage read_storage(const Params& params) {
  const auto type = read_choice<VoxelType>(params, "dtype");
  return {read_choice<Format>(params, "format"), type, read_value_range(params, type)};
}

std::optional<Solving> read_solving(const Params& params) {
  const auto method = read_choice<Method>(params, "method");
  if (method != Method::tv && params.contains("tv-weight"))
    throw bad_input("--tv-weight serves --method tv alone: choose that, or leave it out");
  if (method == Method::direct || method == Method::fourier) {
    const bool asks_for_bound = read_choice<Choice>(params, "bound") == Choice::yes;
    if (!params.contains("iterations") && !asks_for_bound) return std::nullopt;
    throw bad_input("--{} serves the iterative methods alone: add --method sirt, cgls or tv, or leave it out",
                    asks_for_bound ? "bound" : "iterations");
  }
  if (read_choice<Filter>(params, "filter") != Filter::ramp) {
    throw bad_input("--method {} uses no --filter: leave that out, and get less noise from {}",
                    text_param(params, "method"),
                    method == Method::tv ? "a higher --tv-weight" : "fewer --iterations");
  }
  const double usual = method == Method::sirt ? 100 : method == Method::cgls ? 15 : 200;
  return Solving{method, static_cast<int>(find_param<double>(params, "iterations").value_or(usual)),
                 find_param<double>(params, "tv-weight").value_or(1)};
}

void check_volume_size(Shape volume) {
  if (volume.pixels() * sizeof(float) <= max_volume_terabytes << 40) return;
  throw too_large("{} slices of {} x {} pass a volume's limit of {} TB: choose fewer with --rows",
                  volume.images, volume.columns, volume.rows, max_volume_terabytes);
}

}  // namespace

Options read_options(const Params& params, const Scan& scan) {
  const Range rows =
      parse_rows(find_param<std::string>(params, "rows").value_or(":"), scan.upright_detector().rows);
  Options options{.rows = bin_rows(rows, scan),
                  .paganin_pixels = read_paganin_pixels(params, scan),
                  .rings = is_set(params, "rings"),
                  .filter = read_choice<Filter>(params, "filter"),
                  .method = read_choice<Method>(params, "method"),
                  .precision = read_choice<Precision>(params, "precision"),
                  .region = read_region(params, scan.binning.columns),
                  .storage = read_storage(params),
                  .stitch = read_choice<Choice>(params, "stitch"),
                  .pad = read_choice<Choice>(params, "pad"),
                  .solving = read_solving(params),
                  .bound = read_choice<Choice>(params, "bound")};
  if (const auto center = find_param<std::string>(params, "center"))
    read_center(*center, scan.upright_detector().columns, options);
  check_volume_size(VolumeLayout{options.rows, scan.shape().columns, {}, options.region}.shape());
  return options;
}

}  // namespace traygrid::fbp
