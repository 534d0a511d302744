#include "kernels/apps/pet/setup.hpp"

#include <algorithm>

#include "common/base/field.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/pet/frames.hpp"
#include "kernels/apps/pet/pair_sample.hpp"
#include "kernels/apps/pet/scan/efficiencies.hpp"
#include "kernels/apps/pet/scan/end_points.hpp"
#include "kernels/formats/number_list.hpp"

namespace traygrid::pet {
namespace {

constexpr double least_voxel_mm = 0.01;
constexpr double most_voxel_mm = 1000;
constexpr float blur_in_pitches = 0.75F;

// One number for all three axes, or one for each.
std::array<double, 3> read_triple(const Params& params, const std::string& name, double least, double most) {
  const std::string text = text_param(params, name);
  std::vector<double> numbers = parse_number_list(text);
  if (numbers.size() == 1) numbers.assign(3, double{numbers[0]});
  if (numbers.size() != 3 || std::ranges::min(numbers) < least || std::ranges::max(numbers) > most) {
    throw bad_option(
        name, fmt::format("must be one number, or three with commas between, from {} to {}, not '{}'", least,
                          most, excerpt(text)));
  }
  return {numbers[0], numbers[1], numbers[2]};
}

Grid read_grid(const Params& params) {
  const auto size = read_triple(params, "size", 1, longest_side);
  const auto voxel_mm = read_triple(params, "voxel", least_voxel_mm, most_voxel_mm);
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] != std::floor(size[axis])) throw bad_option("size", "counts voxels, in whole numbers");
    grid.size[axis] = static_cast<int>(size[axis]);
    grid.voxel_mm[axis] = static_cast<float>(voxel_mm[axis]);
  }
  if (grid.voxels() > most_voxels) {
    throw bad_option("size", fmt::format("gives {} voxels, but the most is {}: use fewer and larger ones",
                                         grid.voxels(), most_voxels));
  }
  return grid;
}

// Enough that the sensitivity is smooth, and much less noisy than the events.
double usual_pairs(const Study& study) {
  constexpr double least = 1 << 22;
  constexpr double for_each_crystal = 512;
  constexpr double for_each_event = 16;
  return std::max({least, for_each_crystal * static_cast<double>(study.crystals.size()),
                   for_each_event * static_cast<double>(study.setup.events.records)});
}

// The planes of voxels could not sample a Gaussian that is much narrower than they are apart.
float flight_sigma_mm(double fwhm_ps, const Grid& grid) {
  constexpr float least_in_voxels = 0.6F;
  return std::max(static_cast<float>(fwhm_ps * Flight::half_light_mm_per_ps / fwhm_in_sigmas),
                  least_in_voxels * std::ranges::max(grid.voxel_mm));
}

void take_efficiencies(const Files& inputs, const std::string& name, Study& study) {
  const std::vector<float> efficiencies =
      read_efficiencies(inputs, name, study.crystals, study.setup.events.is_yrt());
  for (std::size_t i = 0; i < efficiencies.size(); ++i) {
    study.crystals[i].efficiency *= efficiencies[i];
    study.crystals[i].singles = efficiencies[i];
  }
  study.setup.has_efficiencies = true;
  if (const auto dead = std::ranges::count(efficiencies, 0.0F); dead > 0)
    study.figures["dead_crystals"] = static_cast<double>(dead);
}

void read_files(const Params& params, const Files& inputs, Study& study) {
  check_field("params.crystals", [&] {
    const std::string name = text_param(params, "crystals");
    study.crystals = read_crystals(inputs, name);
    study.setup.pitch_mm = measure_faces(study.crystals);
    if (study.setup.pitch_mm == 0)
      throw bad_input("the crystals of {} are all in one place: positions are in millimetres", name);
  });
  const EventFile file{inputs, events_name(params), study.crystals};
  EventLayout& events = study.setup.events;
  check_field("params.events", [&] {
    events = survey_events(file, study.warnings,
                           {.flight = params.contains("tof"), .time = params.contains("frames")});
    if (events.format == EventLayout::Format::text && checks_ends(params))
      check_end_points(file, events.records, study.setup.pitch_mm);
  });
  if (!is_automatic(params, "randoms")) events.randoms_seconds = 0;
  if (const auto name = find_param<std::string>(params, "efficiencies"))
    check_field("params.efficiencies", [&] { take_efficiencies(inputs, *name, study); });

  const auto map_name = find_param<std::string>(params, "attenuation");
  if (!map_name) return;
  AttenuationMap map = check_field("params.attenuation", [&] {
    return read_attenuation(inputs, *map_name, text_param(params, "attenuation-unit"), study.crystals,
                            study.setup.pitch_mm, study.warnings);
  });
  study.setup.attenuation = map.grid;
  study.attenuation = std::move(map.per_mm);
}

}  // namespace

tg::Description describe_mlem() {
  return {
      .name = "mlem",
      .version = 2,
      .summary = "Reconstruct a PET image from a list of coincidences",
      .example =
          "traygrid run mlem scan.clm.safir --crystals map.txt --size 128,128,96 --voxel 1 --out image\n"
          "traygrid run mlem scan.lmDat --crystals scanner.lut --size 160,160,64 --voxel 2 --iterations 4 "
          "--subsets 8 --attenuation mu.nii --efficiencies table.csv --tof 400 --frames 0,60,120,600 "
          "--filter 4 --out image",
      .options = {
          tg::file_argument("events", "EVENTS",
                            "a SAFIR file, YRT-PET's .lmDat, or text with the lines' end points"),
          {.name = "crystals",
           .type = TG_FILE,
           .flags = TG_REQUIRED,
           .help = "where the crystals are: a text map, or YRT-PET's .lut"},
          {.name = "size",
           .flags = TG_REQUIRED,
           .placeholder = "NX,NY,NZ",
           .help = "the image's voxels, around the scanner's origin"},
          {.name = "voxel",
           .flags = TG_REQUIRED,
           .placeholder = "MM",
           .help = "a voxel's side, or its three sides as X,Y,Z"},
          tg::integer("iterations", {1, 10'000}, "passes over the events", 20),
          tg::integer("subsets", {1, 256},
                      "updates in each pass, each from its own subset of the events (OSEM)", 1),
          tg::number("blur", "MM", {0, 100},
                     "the detectors' blur as FWHM, or 0; by default 3/4 of the crystals' pitch"),
          {.name = "attenuation",
           .type = TG_FILE,
           .placeholder = "IMAGE",
           .help = "a NIfTI map of the attenuation at 511 keV, or a CT image, to correct for"},
          tg::choice("attenuation-unit", "auto|mm|cm|hu",
                     "whether that map's values are per millimetre, per centimetre or Hounsfield units"),
          {.name = "efficiencies",
           .type = TG_FILE,
           .help = "a table of each crystal's efficiency, with 0 for a dead one"},
          tg::number("tof", "PS", {10, 10'000},
                     "use the events' times of flight, whose resolution is this FWHM"),
          tg::choice("tof-sign", "auto|t2-t1|t1-t2",
                     "which difference of the two photons' arrivals those times are"),
          {.name = "frames",
           .placeholder = "T0,T1,T2",
           .help = "the seconds that bound the frames; the image then has a fourth axis, and is in Bq/mL"},
          tg::number("half-life", "SECONDS", {1, 1e10}, "correct the frames for decay since the first began"),
          tg::number("filter", "MM", {0, 100}, "smooth the finished image with a Gaussian of this FWHM"),
          tg::choice("randoms", "auto|none", "whether to correct for random coincidences"),
          tg::choice("reporting", "auto|all",
                     "which pairs of crystals can report; by default the events tell"),
          tg::number("max-axial", "MM", {0, 2 * farthest_mm},
                     "how far apart in z the scanner pairs crystals; by default the events tell"),
          tg::choice("margin", "auto|none", "whether to reconstruct the activity around the image too"),
          tg::flag("no-end-check", "accept end points that are not on the crystals"),
          tg::flag("no-match-check", "accept an attenuation map or efficiencies that the events contradict"),
          tg::integer("pairs", {1000, 1e15},
                      "how many pairs of crystals the sensitivity takes; by default 4 million or more"),
          tg::integer("shards", {1, 1024},
                      "into how many parts to cut the events; by default as many as pay")}};
}

Study read_study(const Params& params, const Files& inputs) {
  Study study;
  Setup& setup = study.setup;
  setup.grid = read_grid(params);
  setup.iterations = static_cast<int>(*find_param<double>(params, "iterations"));
  setup.subsets = static_cast<int>(*find_param<double>(params, "subsets"));
  setup.shards = static_cast<int>(find_param<double>(params, "shards").value_or(0));
  if (const auto most = find_param<double>(params, "max-axial"))
    setup.pairing.most_axial_mm = static_cast<float>(*most) + map_slack_mm;
  if (const auto fwhm_ps = find_param<double>(params, "tof"))
    setup.flight.sigma_mm = flight_sigma_mm(*fwhm_ps, setup.grid);
  frame_bounds(params);
  setup.display = {static_cast<float>(find_param<double>(params, "filter").value_or(0)),
                   find_param<double>(params, "half-life").value_or(0)};
  const auto blur_mm = find_param<double>(params, "blur");
  const auto pairs = find_param<double>(params, "pairs");

  read_files(params, inputs, study);
  setup.blur_mm = static_cast<float>(blur_mm.value_or(blur_in_pitches * setup.pitch_mm));
  const auto wanted = static_cast<std::uint64_t>(pairs.value_or(usual_pairs(study)));
  setup.pair_stride = PairSample::of_size(study.crystals.size(), wanted).stride;
  if (setup.subsets > 1 && setup.events.records < setup.subsets * least_subset_records) {
    throw bad_option("subsets", fmt::format("would leave fewer than {} of the {} events to each: use fewer",
                                            least_subset_records, setup.events.records));
  }
  return study;
}

}  // namespace traygrid::pet
