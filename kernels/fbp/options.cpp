#include "kernels/fbp/options.hpp"

#include <algorithm>
#include <charconv>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::uint64_t max_volume_terabytes = 2;

// In the order of their enumerations.
std::vector<std::string> filter_names() {
  return {"ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen"};
}
std::vector<std::string> format_names() { return {"mrc", "tiff", "h5"}; }

template <typename Choice>
Choice read_choice(const Params& params, std::string_view option, const std::vector<std::string>& names) {
  return static_cast<Choice>(std::ranges::find(names, *find_param<std::string>(params, option)) -
                             names.begin());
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
        "first "
        "row is 0:1 and all are 0:{}",
        text, rows, rows);
  }
  return {first, end};
}

}  // namespace

AppDescription describe_fbp() {
  using enum Option::Type;
  return {.name = "fbp",
          .summary = "Reconstruct a parallel-beam scan or a tilt series by filtered back-projection",
          .examples = {"traygrid run fbp tooth.h5 --out tooth",
                       "traygrid run fbp tiffs --flat flat.tif --dark dark.tif --angles 0:180 --out volume",
                       "traygrid run fbp scan.nxs --rows 100:101 --center 1023.5 --filter hann --out trial"},
          .options = {
              {.name = "scan",
               .type = file,
               .placeholder = "SCAN",
               .help = "a Data Exchange or NXtomo file, a folder of TIFFs, a TIFF stack or sinogram, or an "
                       "MRC tilt series",
               .positional = true,
               .required = true},
              {.name = "center",
               .type = number,
               .placeholder = "X",
               .help = "the column of the rotation axis, with the middle of the first pixel at 0; found if "
                       "not given"},
              {.name = "angles",
               .type = file_or_text,
               .placeholder = "FILE|FIRST:LAST",
               .help = "a file with each view's angle, or the first and the last in degrees; by default the "
                       "scan's own"},
              {.name = "flat",
               .type = file,
               .placeholder = "F",
               .help = "flat fields: an image, a stack or a folder; without any, the scan is taken for line "
                       "integrals"},
              {.name = "dark",
               .type = file,
               .placeholder = "F",
               .help = "dark fields: an image, a stack or a folder"},
              {.name = "rows",
               .type = text,
               .placeholder = "A:B",
               .help = "only these detector rows, counted from 0 and without B"},
              {.name = "filter",
               .type = choice,
               .placeholder = "NAME",
               .help = "ramp is the sharpest; the others trade sharpness for less noise",
               .fallback = std::string("ramp"),
               .choices = filter_names()},
              {.name = "format",
               .type = choice,
               .placeholder = "FORMAT",
               .help = "the volume's file format",
               .fallback = std::string("mrc"),
               .choices = format_names()},
          }};
}

Options read_options(const Params& params, Shape scan) {
  const Options options{.rows = parse_rows(find_param<std::string>(params, "rows").value_or(":"), scan.rows),
                        .center = find_param<double>(params, "center"),
                        .filter = read_choice<Filter>(params, "filter", filter_names()),
                        .format = read_choice<Format>(params, "format", format_names())};
  if (options.center && (*options.center < -0.5 || *options.center > scan.columns - 0.5)) {
    throw bad_input(
        "--center {} is off the detector: give a column from 0 to {}, or leave it out to have it found",
        *options.center, scan.columns - 1);
  }
  if (Shape{options.rows.size(), scan.columns, scan.columns}.pixels() * sizeof(float) > max_volume_terabytes
                                                                                            << 40) {
    throw Error(Error::Kind::too_large,
                fmt::format("{} slices of {} x {} pass a volume's limit of {} TB: choose fewer with --rows",
                            options.rows.size(), scan.columns, scan.columns, max_volume_terabytes));
  }
  return options;
}

}  // namespace traygrid::fbp
