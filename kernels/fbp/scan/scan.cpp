#include "kernels/fbp/scan/scan.hpp"

#include <algorithm>
#include <utility>

#include "common/base/error.hpp"
#include "kernels/fbp/scan/recording.hpp"
#include "kernels/fbp/scan/screening.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/hdf5.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/tiff.hpp"

namespace traygrid::fbp {
namespace {

constexpr int max_bin = 64;
constexpr double least_pixel_um = 1e-4;
constexpr double most_pixel_um = 1e4;
constexpr int max_views = 100'000;
constexpr int max_scan_columns = 16'384;
constexpr std::uint64_t max_sinogram_pixels = 1 << 28;
constexpr std::uint64_t max_angle_file_megabytes = 16;

Recording read_mrc_recording(const Files& files, const std::string& name) {
  const MrcFile file = open_mrc(files, name);
  const std::string stem = without_extension(name);
  return {.projections = {file.stack, {name}},
          .angle_files = {stem + ".tlt", name + ".tlt", stem + ".TLT", stem + ".rawtlt"},
          .pixel_angstroms = file.pixel_angstroms};
}

// A file's content tells its format; its extension may be anything.
Recording read_file(const Files& files, const std::string& name) {
  const std::unique_ptr<Source> source = files.open(name);
  if (looks_like_tiff(*source)) return {.projections = {open_tiffs(files, {name}), {name}}};
  if (looks_like_hdf5(*source)) return read_hdf5_recording(files, name);
  if (looks_like_mrc(*source)) return read_mrc_recording(files, name);
  if (source->size() == 0) throw bad_input("{} is empty: copy it again", name);
  throw bad_input("{} is not an HDF5, TIFF or MRC file: convert it, or unpack it if it is compressed", name);
}

Recording read_main_recording(const Params& params, const Files& files, const std::string& name) {
  std::vector<std::string> references;
  for (const char* option : {"flat", "dark"}) {
    if (const auto given = find_param<std::string>(params, option)) references.push_back(*given);
  }
  Recording recording =
      files.is_folder(name) ? read_tiff_folder(files, name, references) : read_file(files, name);
  auto& projections = recording.projections.stack;
  if (!projections) throw bad_input("{} holds no projections", name);
  if (projections->shape().images == 1) projections = swap_images_and_rows(projections);  // A sinogram.
  return recording;
}

void check_size(Shape shape, const std::string& name) {
  if (shape.images < 2) throw bad_input("{} has one view, but a slice needs many", name);
  if (shape.images <= max_views && shape.columns <= max_scan_columns &&
      Shape{shape.images, 1, shape.columns}.pixels() <= max_sinogram_pixels) {
    return;
  }
  throw Error(
      Error::Kind::too_large,
      fmt::format("{} has {} views of {} columns; the limits are {} views, {} columns and {} for their "
                  "product: raise --bin, or crop the scan",
                  name, shape.images, shape.columns, max_views, max_scan_columns, max_sinogram_pixels));
}

// A scan with fewer rows than a bin becomes one row.
Binning read_binning(const Params& params, Shape detector) {
  const double bin = find_param<double>(params, "bin").value_or(1);
  const int most = std::min(max_bin, detector.columns);
  if (bin < 1 || bin > most)
    throw bad_input("--bin {} is out of range: give a number from 1 to {}", bin, most);
  return {std::min(static_cast<int>(bin), detector.rows), static_cast<int>(bin)};
}

double read_pixel_angstroms(const Params& params, const Recording& recording) {
  const std::optional<double> um = find_param<double>(params, "pixel-size");
  if (um && (*um < least_pixel_um || *um > most_pixel_um)) {
    throw bad_input("--pixel-size {} is out of range: give it in micrometres, from {} to {}", *um,
                    least_pixel_um, most_pixel_um);
  }
  return um ? *um * angstroms_per_um : recording.pixel_angstroms;
}

// The flats or darks in the file or folder that an option names.
Images read_references(const Files& files, const std::string& name, Role role) {
  if (files.is_folder(name)) return read_reference_folder(files, name, role);
  const Recording recording = read_file(files, name);
  const Images& own = role == Role::flat ? recording.flats : recording.darks;
  if (!own.stack && !recording.projections.stack) throw bad_input("{} holds no such images", name);
  return own.stack ? own : recording.projections;
}

std::shared_ptr<const ImageStack> fit_to_detector(const Images& images, Shape detector,
                                                  std::string_view what) {
  std::shared_ptr<const ImageStack> stack = images.stack;
  if (!stack) return nullptr;
  if (detector.rows == 1 && stack->shape().images == 1) stack = swap_images_and_rows(stack);
  const Shape shape = stack->shape();
  if (shape.rows == detector.rows && shape.columns == detector.columns) return stack;
  throw bad_input("the {} in {} is {} x {} pixels, but each projection is {} x {}: they must match", what,
                  images.files.front(), shape.columns, shape.rows, detector.columns, detector.rows);
}

AngleList read_angle_file(const Files& files, const std::string& name) {
  const std::unique_ptr<Source> source = files.open(name);
  if (source->size() > max_angle_file_megabytes << 20) {
    throw bad_input("{} is past the {} MB that a list of angles may take: is it the right file?", name,
                    max_angle_file_megabytes);
  }
  std::string bytes(source->size(), '\0');
  source->read(0, std::as_writable_bytes(std::span(bytes)));
  return parse_angle_file(bytes, name);
}

// Adds to the scan's files and warnings.
AngleList find_angles(const Params& params, const Files& files, const Recording& recording, Scan& scan) {
  const int views = scan.projections->shape().images;
  const auto from_file = [&](const std::string& name) {
    return read_angle_file(files, scan.files.emplace_back(name));
  };
  if (const auto given = find_param<std::string>(params, "angles")) {
    if (files.is_file(*given)) return from_file(*given);
    const std::optional<AngleList> range = parse_angle_range(*given, views);
    if (!range)
      throw bad_input("--angles {} is neither a file nor FIRST:LAST in degrees, such as 0:180", *given);
    if (!recording.numbering_gap.empty()) {
      scan.warnings.push_back(
          fmt::format("{}, but --angles {} spread the {} views evenly; if views are missing, the volume is "
                      "wrong: restore them, or give each view's angle with --angles FILE",
                      recording.numbering_gap, *given, views));
    }
    return *range;
  }
  if (recording.angles) return *recording.angles;
  for (const std::string& name : recording.angle_files) {
    if (files.is_file(name)) return from_file(name);
  }
  const std::string advice =
      recording.angle_files.empty() ? "" : fmt::format("put them in {}, or ", recording.angle_files[0]);
  throw bad_input(
      "{} does not give the angles of its {} views: {}add --angles FILE or --angles FIRST:LAST; an even half "
      "turn "
      "is 0:{:.6g}, or 0:180 if the last view mirrors the first",
      *find_param<std::string>(params, "scan"), views, advice, 180.0 * (views - 1) / views);
}

AngleList angles_of_views(AngleList angles, const Recording& recording, const std::string& name) {
  const int views = recording.projections.stack->shape().images;
  if (recording.frames > 0 && std::ssize(angles.values) == recording.frames) {
    const std::vector<double> of_frames = std::exchange(angles.values, {});
    for (const int frame : recording.projection_frames) angles.values.push_back(of_frames[frame]);
  }
  if (std::ssize(angles.values) != views) {
    throw bad_input("{} has {} angles, but {} has {} projections: give one angle for each with --angles",
                    angles.origin, angles.values.size(), name, views);
  }
  return angles;
}

}  // namespace

Scan open_scan(const Params& params, const Files& files) {
  const std::string name = *find_param<std::string>(params, "scan");
  const auto flat = find_param<std::string>(params, "flat");
  const auto dark = find_param<std::string>(params, "dark");
  Recording recording = read_main_recording(params, files, name);
  const Shape shape = recording.projections.stack->shape();
  const Binning binning = read_binning(params, shape);
  check_size({shape.images, shape.rows / binning.rows, shape.columns / binning.columns}, name);
  if (flat) recording.flats = read_references(files, *flat, Role::flat);
  if (dark) recording.darks = read_references(files, *dark, Role::dark);
  if (dark && !recording.flats.stack) {
    throw bad_input("--dark needs --flat too: without a flat, {} is taken for line integrals", name);
  }
  if (recording.flats.stack && recording.darks.stack) recording.ignored_files.clear();

  // Ignored files go with the job, or its plan could not name them.
  Scan scan{.projections = recording.projections.stack,
            .flats = fit_to_detector(recording.flats, shape, "flat"),
            .darks = recording.flats.stack ? fit_to_detector(recording.darks, shape, "dark")
                                           : recording.darks.stack,
            .pixel_angstroms = read_pixel_angstroms(params, recording) * binning.columns,
            .files = recording.ignored_files,
            .detector = shape,
            .binning = binning};
  const AngleList angles = angles_of_views(find_angles(params, files, recording, scan), recording, name);
  scan.angles = to_radians(angles);
  if (const auto doubt = doubt_about(angles)) scan.warnings.push_back(*doubt);
  screen(scan, recording.ignored_files);
  for (auto* stack : {&scan.projections, &scan.flats, &scan.darks}) {
    if (*stack) *stack = bin_images(*stack, binning);
  }
  for (const Images* images : {&recording.projections, &recording.flats, &recording.darks}) {
    std::ranges::copy(images->files, std::back_inserter(scan.files));
  }
  std::ranges::sort(scan.files);
  scan.files.erase(std::ranges::unique(scan.files).begin(), scan.files.end());
  return scan;
}

}  // namespace traygrid::fbp
