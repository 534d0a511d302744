#include "kernels/apps/tomography/live/slices.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/center/center.hpp"
#include "kernels/apps/tomography/cut.hpp"
#include "kernels/apps/tomography/live/fed_scan.hpp"
#include "kernels/apps/tomography/packs.hpp"
#include "kernels/apps/tomography/scan/values.hpp"
#include "kernels/formats/preview.hpp"
#include "kernels/kit/built_in.hpp"

namespace traygrid::fbp {
namespace {

constexpr int widest_live_slice = 512;
constexpr int narrowest_live_picture = 256;
constexpr std::uint64_t live_working_bytes = 128 << 20;
// These keep the slices from waiting long for the output's pages, and have the pages ready a little early.
constexpr std::uint64_t most_reserved_at_once = 1 << 30;
constexpr double reserving_lead = 1.25;

std::vector<double> even_half_turn(int views, int planned_views) {
  std::vector<double> angles(views);
  for (int view = 0; view < views; ++view)
    angles[view] = std::numbers::pi * view / std::max(views, planned_views);
  return angles;
}

// The options are read as for a scan that has this frame for each view. Without a plan, it is taken to have
// as many views as columns, or twice those that have come. What phase retrieval needs may be yet to come.
Forecast make_forecast(tg::Plan& plan, const FedScan& fed, int frame) {
  Params params = plan.params();
  for (const char* option : {"paganin", "energy", "distance"}) params.erase(option);
  const Shape image = fed.images({frame})->shape();
  const int arrived = static_cast<int>(fed.contents().views.size());
  const int planned = fed.contents().planned_views;
  const int views = planned > 1 && planned >= arrived ? planned : std::max(image.columns, 2 * arrived);
  Scan scan;
  scan.detector = {views, image.rows, image.columns};
  scan.binning = read_binning(params, scan.detector);
  scan.projections = bin_images(fed.images(std::vector(views, frame)), scan.binning);
  scan.angles = even_half_turn(views, views);
  const double axis_degrees = std::remainder(find_param<double>(params, "axis-angle").value_or(0), 360);
  const Job job(params, std::move(scan), {.axis_degrees = image.rows > 1 ? axis_degrees : 0});

  Forecast forecast{job.options.center, job.options.filter, views};
  const VolumeLayout volume = job.volume({.side = job.shape.columns});
  if (!volume.storage.needs_encoding()) {
    forecast.output = volume.output_name();
    forecast.output_bytes = volume.shape().pixels() * sizeof(float);
  }
  if (plan.gpus() > 0 && job.options.method == Method::direct) {
    const auto rows =
        static_cast<int>(plan.cut(job.slices().size(), cost_of_slices(job.shape, job.slices())).at(0).size());
    forecast.sinogram_floats = Shape{views, rows, job.shape.columns}.pixels();
    forecast.slice_floats = Shape{std::min(rows, slices_in_group), volume.side, volume.side}.pixels();
  }
  return forecast;
}

// Memory that a GPU can reach takes a while to get.
void prepare_for_slabs(tg::Pack& pack, const LiveSlices& order) {
  if (pack.has_gpu()) {
    SlabMemory& memory = SlabMemory::of(pack);
    memory.sinograms.take(order.forecast->sinogram_floats);
    memory.slices.take(order.forecast->slice_floats);
  }
  if (order.reserved_after > order.reserved_before) {
    pack.outputs().reserve_output(ScanFiles(pack, 0).full_name(order.forecast->output), order.reserved_before,
                                  order.reserved_after);
  }
}

// Flats may be yet to come, and then the views stand in for them.
Scan scan_of_live_rows(const FedScan& fed, const Params& params) {
  const Contents contents = fed.contents_so_far();
  const int views = static_cast<int>(contents.views.size());
  const std::string values = find_param<std::string>(params, "values").value_or("auto");
  Scan scan;
  scan.projections = fed.live_rows_of(contents.views);
  scan.flats = values == "integrals" ? nullptr : fed.live_rows_of(contents.flats);
  scan.darks = fed.live_rows_of(contents.darks);
  scan.angles = std::ssize(contents.angles.values) == views ? to_radians(contents.angles)
                                                            : even_half_turn(views, contents.planned_views);
  scan.detector = scan.projections->shape();
  scan.binning.columns = 1 + (scan.detector.columns - 1) / widest_live_slice;
  try {
    if (!scan.flats) settle_values(scan, values);
  } catch (const Error& error) {
    if (error.retry_can_help()) throw;
    settle_values(scan, "transmission");
  }
  for (auto* stack : {&scan.projections, &scan.flats, &scan.darks}) {
    if (*stack && (*stack)->shape().columns != scan.detector.columns)
      throw bad_input("the frames differ in size");
    if (*stack) *stack = bin_images(*stack, scan.binning);
  }
  return scan;
}

// The Fourier method takes a few hundredths of a second on one core, and has no kernels to load.
std::vector<float> reconstruct_live_rows(const Scan& scan, const Forecast& forecast, Device& device) {
  const auto [views, rows, columns] = scan.shape();
  std::vector<float> sinograms = SinogramReader(scan, {0, rows}, device.threads()).read({0, views});
  repair(sinograms, columns);
  const double center = forecast.center
                            ? scan.binned_column(*forecast.center)
                            : find_center({columns, scan.angles, sinograms}).value_or((columns - 1) / 2.0);
  std::vector<float> slices(Shape{rows, columns, columns}.pixels());
  Reconstructor(device,
                {columns, center, scan.angles, view_weights(scan.angles), forecast.filter, Method::fourier})
      .reconstruct(sinograms, slices);
  return slices;
}

// The slices stand side by side, each labelled with its row.
std::vector<std::byte> draw_live_slices(std::span<const float> slices, int side,
                                        std::span<const std::uint32_t> rows) {
  const int shown = side * (1 + (narrowest_live_picture - 1) / side);
  const std::size_t pixels = Shape{1, side, side}.pixels();
  std::vector<float> picture(Shape{live_slice_count, shown, shown}.pixels());
  std::vector<Label> labels;
  for (int index = 0; index < live_slice_count; ++index) {
    const std::vector<float> slice =
        resize_picture(slices.subspan(index * pixels, pixels), side, shown, shown);
    for (std::size_t line = 0; std::cmp_less(line, shown); ++line)
      std::copy_n(&slice[line * shown], shown, &picture[(line * live_slice_count + index) * shown]);
    labels.push_back({0, index * shown, std::to_string(rows[index])});
  }
  return preview_png(picture, live_slice_count * shown, labels);
}

}  // namespace

std::optional<LiveSlices> LiveSlices::successor(tg::Plan& plan) const {
  const FedScan fed(plan.inputs());
  const Contents& contents = fed.contents();
  if (contents.is_complete) return std::nullopt;
  LiveSlices next{forecast, static_cast<int>(contents.views.size()), reserved_after, reserved_after,
                  fed.live_extents()};
  for (const std::vector<int>* frames : {&contents.views, &contents.flats, &contents.darks}) {
    const bool is_outdated = !next.forecast || next.views > next.forecast->views;
    if (is_outdated && !frames->empty()) next.forecast = make_forecast(plan, fed, frames->front());
  }
  if (!next.forecast) return next;
  const double share = std::min(1.0, reserving_lead * next.views / next.forecast->views);
  const auto due = static_cast<std::uint64_t>(share * static_cast<double>(next.forecast->output_bytes));
  next.reserved_after = std::clamp(due, reserved_after, reserved_after + most_reserved_at_once);
  const std::uint64_t live_floats = Shape{next.views, live_slice_count, widest_live_slice}.pixels();
  plan.need_memory(live_working_bytes +
                   (live_floats + next.forecast->sinogram_floats + next.forecast->slice_floats) *
                       sizeof(float));
  return next;
}

// Whatever is wrong with the scan so far may yet be put right. If not, the volume's plan will say so.
LiveSlices::Result LiveSlices::compute(tg::Pack& pack) const try {
  if (!forecast) return {};
  prepare_for_slabs(pack, *this);
  if (views < 2) return {};
  const FedScan fed(pack.inputs());
  const Scan scan = scan_of_live_rows(fed, pack.params());
  const std::vector<std::byte> png =
      draw_live_slices(reconstruct_live_rows(scan, *forecast, device_of(pack)), scan.shape().columns,
                       fed.live_rows(fed.contents().views.front()));
  const auto* const start = reinterpret_cast<const std::uint8_t*>(png.data());
  return {{{start, start + png.size()}}};
} catch (const Error& error) {
  if (error.retry_can_help()) throw;
  return {};
}

void report_end_of_feed(tg::Plan& plan) {
  const FedScan fed(plan.inputs());
  plan.warn(fed.contents().warnings);
  if (fed.contents().is_complete) return;
  const std::string failure = plan.feed()->failure;
  const std::size_t views = fed.contents().views.size();
  const int planned = fed.contents().planned_views;
  const std::string news = fmt::format("the scan broke off after {}{} views ({})", views,
                                       std::cmp_greater(planned, views) ? fmt::format(" of {}", planned) : "",
                                       failure.empty() ? "its feed was closed" : failure);
  if (views < 2) throw bad_input("{}, which are too few for a slice", news);
  const bool is_range =
      plan.params().contains("angles") && parse_angle_range(text_param(plan.params(), "angles"), 2);
  if (fed.contents().angles.values.empty() || (is_range && planned == 0)) {
    throw bad_input(
        "{}, and their angles are unknown: give --angles FILE, or FIRST:LAST with --views. If the scan is "
        "whole, run fbp on it without --follow",
        news);
  }
  plan.warn(news + ", and the volume is made from those");
}

}  // namespace traygrid::fbp
