#include "kernels/apps/tomography/scan/scan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/tomography/live/fed_scan.hpp"
#include "kernels/apps/tomography/scan/file_order.hpp"
#include "kernels/apps/tomography/scan/half_turns.hpp"
#include "kernels/apps/tomography/scan/screening.hpp"
#include "kernels/apps/tomography/scan/values.hpp"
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

// SerialEM and Tomography write "Tilt axis angle = 85.3" or "TiltAxisAngle = 85.3". When IMOD aligns a series
// it keeps that label, and adds its own.
double labelled_axis_degrees(const std::vector<std::string>& labels) {
  constexpr std::string_view key = "tiltaxisangle=";
  double degrees = 0;
  for (const std::string& label : labels) {
    const std::string text = replace_all(lower_case(label), " ", "");
    if (text.starts_with("newstack") && text.find("transformed") != std::string::npos) degrees = 0;
    if (text.find(key) == std::string::npos) continue;
    const std::string rest = text.substr(text.find(key) + key.size());
    degrees = parse_decimal(rest.substr(0, rest.find_first_not_of("+-.0123456789"))).value_or(0);
  }
  return std::remainder(degrees, 360);
}

Recording read_mrc_recording(const Files& files, const std::string& name) {
  const MrcFile file = open_mrc(files, name);
  const double axis_degrees = labelled_axis_degrees(read_mrc_labels(*files.open(name)));
  const std::string stem = without_extension(name);
  return {.projections = {file.stack, {name}},
          .angle_files = {stem + ".tlt", name + ".tlt", stem + ".TLT", stem + ".rawtlt"},
          .setting = {.pixel_um = file.pixel_angstroms / angstroms_per_um},
          .axis_degrees = axis_degrees};
}

// FILE:/path names a dataset or a group of an HDF5 file.
struct Place {
  std::string file;
  std::string path;  // Empty for the whole file.
};

Place find_place(const Files& files, const std::string& name) {
  const std::size_t colon = name.rfind(":/");
  if (colon == std::string::npos || colon < 2 || files.is_file(name)) return {name};
  Place place{name.substr(0, colon), name.substr(colon + 1)};
  while (place.path.ends_with('/')) place.path.pop_back();
  if (!looks_like_hdf5(*files.open(place.file)))
    throw bad_input("{} is not an HDF5 file, so it has no {}: name the file alone", place.file, place.path);
  return place;
}

// A file's content tells its format; its extension may be anything.
Recording read_file(const Files& files, const std::string& given) {
  const auto [name, path] = find_place(files, given);
  const std::unique_ptr<Source> source = files.open(name);
  if (looks_like_tiff(*source)) return {.projections = {open_tiffs(files, {name}), {name}}};
  if (looks_like_hdf5(*source)) return read_hdf5_recording(files, name, path);
  if (looks_like_mrc(*source)) return read_mrc_recording(files, name);
  if (source->size() == 0) throw bad_input("{} is empty: copy it again", name);
  throw bad_input("{} is not an HDF5, TIFF or MRC file: convert it, or unpack it if it is compressed", name);
}

Recording read_main_recording(const Params& params, const Files& files, const std::string& name) {
  std::vector<std::string> references;
  for (const char* option : {"flat", "dark"}) {
    if (const auto given = find_param<std::string>(params, option)) references.push_back(*given);
  }
  Recording recording = is_fed_scan(name)       ? read_fed_recording(files, name)
                        : files.is_folder(name) ? read_tiff_folder(files, name, references)
                                                : read_file(files, name);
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
  throw too_large(
      "{} has {} views of {} columns; the limits are {} views, {} columns and {} for their "
      "product: raise --bin, or crop the scan",
      name, shape.images, shape.columns, max_views, max_scan_columns, max_sinogram_pixels);
}

// Options go before what the file says.
Setting read_setting(const Params& params, Setting setting) {
  const auto read = [&](const char* option, const char* unit, double least, double most, double& value) {
    const std::optional<double> given = find_param<double>(params, option);
    if (given && (*given < least || *given > most))
      throw bad_input("--{} {} is out of range: give it in {}, from {} to {}", option, *given, unit, least,
                      most);
    value = given.value_or(value);
  };
  read("pixel-size", "micrometres", least_pixel_um, most_pixel_um, setting.pixel_um);
  read("energy", "keV", 1e-3, 1e3, setting.energy_kev);
  read("distance", "mm", 1e-3, 1e5, setting.distance_mm);
  return setting;
}

double read_axis_degrees(const Params& params, const Recording& recording) {
  const double degrees = find_param<double>(params, "axis-angle").value_or(recording.axis_degrees);
  if (std::abs(degrees) > 360)
    throw bad_input("--axis-angle {} is out of range: give degrees from -180 to 180", degrees);
  return recording.projections.stack->shape().rows > 1 ? std::remainder(degrees, 360) : 0;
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

// Adds to the scan's files and warnings.
AngleList find_angles(const Params& params, const Files& files, const Recording& recording, Scan& scan) {
  const int views = scan.projections->shape().images;
  const auto from_file = [&](const std::string& name) {
    return read_angle_file(files, scan.files.emplace_back(name));
  };
  if (recording.is_fed && recording.angles) return *recording.angles;
  if (const auto given = find_param<std::string>(params, "angles")) {
    if (const Place place = find_place(files, *given); !place.path.empty())
      return read_hdf5_angles(files, place.file, place.path, scan.files);
    if (files.is_file(*given)) return from_file(*given);
    const std::optional<AngleList> range = parse_angle_range(*given, views);
    if (!range)
      throw bad_input("--angles {} is neither a file nor FIRST:LAST in degrees, such as 0:180", *given);
    if (!recording.numbering_gap.empty()) {
      throw bad_input(
          "{}, so views may be missing, and --angles {} cannot be spread evenly over the {} that are there: "
          "restore them, or give each view's angle with --angles FILE",
          recording.numbering_gap, *given, views);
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
      text_param(params, "scan"), views, advice, 180.0 * (views - 1) / views);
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

// Angles that are unlikely in the unit that was guessed for them are not used on that guess.
void take_angles(const AngleList& angles, bool expects_many_turns, Scan& scan) {
  scan.angles = to_radians(angles);
  const std::optional<std::string> doubt = doubt_about(angles, expects_many_turns);
  if (doubt && angles.unit.empty()) throw bad_input("{}", *doubt);
  if (doubt) {
    scan.warnings.push_back(*doubt);
  } else if (is_mislabelled(angles)) {
    scan.warnings.push_back(fmt::format(
        "the angles in {} are labelled as degrees but span too few for a scan, so they were read as radians; "
        "--angles gives others",
        angles.origin));
  }
}

void put_in_order(const Params& params, const Recording& recording, const AngleList& angles, Scan& scan) {
  const std::optional<double> chosen = find_param<double>(params, "order");
  const std::optional<FileOrder> order = order_files(recording.name_numbers, angles, chosen);
  if (!order) return;
  scan.projections = select_images(scan.projections, order->files);
  if (chosen) return;
  scan.warnings.push_back(fmt::format(
      "the files were put in the order of number {} in their names, which is the one that fits the angles; "
      "--order 1 takes the first",
      order->number));
}

// Some beamlines store the flats from before and after a scan in one stack, and do not say so.
void place_flats(const Images& flats, Scan& scan) {
  if (!scan.flats) return;
  const int count = scan.flats->shape().images;
  scan.are_flat_places_known = std::ssize(flats.places) == count;
  scan.flat_places = scan.are_flat_places_known ? flats.places : std::vector<int>(count);
  if (!scan.are_flat_places_known && count >= 4 && count % 2 == 0)
    std::fill(scan.flat_places.begin() + count / 2, scan.flat_places.end(), after_all_views);
  for (int& place : scan.flat_places) place = std::min(place, scan.detector.images);
}

std::vector<int> all_but(const std::vector<int>& left_out, int count) {
  std::vector<int> kept;
  for (int index = 0; index < count; ++index) {
    if (!std::ranges::binary_search(left_out, index)) kept.push_back(index);
  }
  return kept;
}

}  // namespace

// A scan with fewer rows than a bin becomes one row.
Binning read_binning(const Params& params, Shape detector) {
  const double bin = find_param<double>(params, "bin").value_or(1);
  const int most = std::min(max_bin, detector.columns);
  if (bin < 1 || bin > most)
    throw bad_input("--bin {} is out of range: give a number from 1 to {}", bin, most);
  return {std::min(static_cast<int>(bin), detector.rows), static_cast<int>(bin)};
}

Images read_references(const Files& files, const std::string& name, Role role) {
  if (files.is_folder(name)) return read_reference_folder(files, name, role);
  const Recording recording = read_file(files, name);
  const Images& own = role == Role::flat ? recording.flats : recording.darks;
  if (!own.stack && !recording.projections.stack) throw bad_input("{} holds no such images", name);
  Images images = own.stack && !recording.is_one_stack ? own : recording.projections;
  images.places.clear();  // They count the views of another scan.
  return images;
}

AngleList read_angle_file(const Files& files, const std::string& name) {
  const std::unique_ptr<Source> source = files.open(name);
  if (source->size() > max_angle_file_megabytes << 20) {
    throw bad_input("{} is past the {} MB that a list of angles may take: is it the right file?", name,
                    max_angle_file_megabytes);
  }
  return parse_angle_file(read_bytes(*source, 0, source->size()), name);
}

std::vector<Range> Scan::flat_sets() const {
  std::vector<Range> sets;
  for (int flat = 0; flat < std::ssize(flat_places); ++flat) {
    if (flat == 0 || flat_places[flat] != flat_places[flat - 1]) sets.push_back({flat, flat});
    ++sets.back().end;
  }
  return sets;
}

void Scan::keep_flats(const std::vector<int>& kept) {
  flats = select_images(flats, kept);
  const std::vector<int> places = std::exchange(flat_places, {});
  for (const int flat : kept) flat_places.push_back(places.at(flat));
}

void Scan::adopt(const Reading& reading) {
  axis_degrees = reading.axis_degrees;
  interpolates_flats = reading.interpolates_flats;
  if (!reading.spoilt_flats.empty()) keep_flats(all_but(reading.spoilt_flats, flats->shape().images));
  if (!reading.spoilt_darks.empty())
    darks = select_images(darks, all_but(reading.spoilt_darks, darks->shape().images));
}

Scan Scan::with_few_fields() const {
  constexpr int most_in_set = 4;
  Scan few = *this;
  std::vector<int> kept;
  for (const Range set : flat_sets()) {
    for (int flat = set.first; flat < std::min(set.end, set.first + most_in_set); ++flat)
      kept.push_back(flat);
  }
  if (!kept.empty()) few.keep_flats(kept);
  if (darks) few.darks = select_images(darks, all_but({}, std::min(most_in_set, darks->shape().images)));
  return few;
}

Scan open_scan(const Params& params, const Files& files) {
  const std::string name = text_param(params, "scan");
  const auto flat = find_param<std::string>(params, "flat");
  const auto dark = find_param<std::string>(params, "dark");
  const std::string values = find_param<std::string>(params, "values").value_or("auto");
  Recording recording = read_main_recording(params, files, name);
  const Shape shape = recording.projections.stack->shape();
  const Binning binning = read_binning(params, shape);
  check_size({shape.images, shape.rows / binning.rows, shape.columns / binning.columns}, name);

  const auto was_fed = [&](const Images& images) { return recording.is_fed && images.stack; };
  if (flat && !was_fed(recording.flats)) recording.flats = read_references(files, *flat, Role::flat);
  if (dark && !was_fed(recording.darks)) recording.darks = read_references(files, *dark, Role::dark);
  if (values == "integrals") {
    if (flat || dark)
      throw bad_input("--values integrals takes the scan as it is: leave out --flat and --dark");
    recording.flats.stack = recording.darks.stack = nullptr;
  }
  if (dark && !recording.flats.stack && values == "auto")
    throw bad_input("--dark needs --flat too, or --values transmission if {} has no flat", name);
  if (recording.flats.stack && recording.darks.stack) recording.ignored_files.clear();
  // Ignored files go with the job, or its plan could not name them.
  Scan scan{.projections = recording.projections.stack,
            .flats = fit_to_detector(recording.flats, shape, "flat"),
            .darks = recording.darks.stack,
            .setting = read_setting(params, recording.setting),
            .files = recording.ignored_files,
            .detector = shape,
            .binning = binning,
            .axis_degrees = read_axis_degrees(params, recording),
            .screens_images = !is_set(params, "no-screening"),
            .despeckles = !is_set(params, "no-despeckle")};
  place_flats(recording.flats, scan);

  const AngleList angles = angles_of_views(find_angles(params, files, recording, scan), recording, name);
  take_angles(angles, is_series(params), scan);
  put_in_order(params, recording, angles, scan);
  if (!scan.flats) settle_values(scan, values);
  if (scan.darks) scan.darks = fit_to_detector(recording.darks, shape, "dark");
  screen(scan, recording.ignored_files);
  keep_half_turn(params, name, scan);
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
