#include "cli/live/named_inputs.hpp"

#include <algorithm>
#include <numeric>

#include "cli/submit/writers.hpp"
#include "common/protocol/output_of.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid::cli {
namespace {

constexpr std::chrono::milliseconds resting_time{300};

// NXtomo has an angle for every frame, flats and darks too.
void keep_angles_of_views(Sighting& seen, bool is_own_list) {
  constexpr double view_key = 0;
  std::vector<double>& angles = seen.contents.angles.values;
  const bool is_for_frames = angles.size() == seen.keys.size() ||
                             (is_own_list && std::ssize(angles) != std::ranges::count(seen.keys, view_key));
  if (seen.keys.empty() || !is_for_frames) return;
  const std::vector<double> of_frames = std::exchange(angles, {});
  for (std::size_t frame = 0; frame < std::min(of_frames.size(), seen.keys.size()); ++frame) {
    if (seen.keys[frame] == view_key) angles.push_back(of_frames[frame]);
  }
}

}  // namespace

// The results of other jobs reach the job by themselves.
NamedInputs::NamedInputs(const std::map<std::string, std::string>& app_options) {
  for (const auto& [option, role] : {std::pair{"dark", fbp::Role::dark}, {"flat", fbp::Role::flat}}) {
    if (app_options.contains(option) && !OutputOf::parse(app_options.at(option)))
      fields_.push_back({{FileAndPath(app_options.at(option))}, role});
  }
  if (!app_options.contains("angles")) return;
  const std::string& angles = app_options.at("angles");
  if (OutputOf::parse(angles)) throw bad_input("--follow must read the angles here: fetch {} first", angles);
  if (!LocalFiles().is_file(angles) && fbp::parse_angle_range(angles, 2)) {
    angle_range_ = angles;
  } else {
    angle_file_ = Input{FileAndPath(angles)};
  }
}

std::vector<std::string> NamedInputs::field_places() const {
  std::vector<std::string> places(fields_.size());
  std::ranges::transform(fields_, places.begin(),
                         [](const Fields& fields) { return fields.input.place.file; });
  return places;
}

std::vector<std::string> NamedInputs::places() const {
  std::vector<std::string> places = field_places();
  if (angle_file_) places.push_back(angle_file_->place.file);
  return places;
}

std::string NamedInputs::look(FrameSender& sender, Sighting& seen) {
  fbp::Contents& contents = seen.contents;
  std::string trouble;
  for (Fields& fields : fields_) {
    const std::string fault = fields.input.refresh(true, [&] { send(fields, sender); });
    if (!fault.empty()) trouble = fault;
    if (fields.role == fbp::Role::flat) contents.flat_places = fields.places;
    (fields.role == fbp::Role::flat ? contents.flats : contents.darks) = fields.frames;
  }
  if (angle_file_) {
    const FileAndPath& place = angle_file_->place;
    const std::string fault = angle_file_->refresh(false, [&] {
      angles_ =
          place.path.empty() ? fbp::read_angle_file(LocalFiles(), place.file) : read_growing_angles(place);
    });
    if (!fault.empty()) trouble = fault;
  }
  if (angle_file_ || angle_range_) contents.angles = angles_;
  keep_angles_of_views(seen, !angle_file_);
  return trouble;
}

// A log of angles stays open while it grows, and is read as far as it goes.
std::string NamedInputs::Input::refresh(bool waits_for_writers, const std::function<void()>& read) {
  const auto now = std::chrono::steady_clock::now();
  Stamps present;
  add_stamps(place.file, present);
  if (present.empty()) return place.file + " is not there";
  if (present != stamps) *this = {place, std::move(present), now};
  if (is_read) return fault;
  const auto is_open = [](const auto& file) { return writers_of(file.first) == Writers::some; };
  if (waits_for_writers && (now - stamped_at < resting_time || std::ranges::any_of(stamps, is_open)))
    return place.file + " is still being written";
  try {
    read();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::bad_input) throw;
    fault = error.what();
  }
  is_read = true;
  return fault;
}

void NamedInputs::send(Fields& fields, FrameSender& sender) {
  const auto& [file, path] = fields.input.place;
  const LocalFiles files;
  const fbp::Images images =
      fbp::read_references(files, path.empty() ? file : file + ':' + path, fields.role);
  std::vector<int> all(images.stack->shape().images);
  std::iota(all.begin(), all.end(), 0);
  fields.frames.clear();
  fields.places = images.places;
  read_frames(runs_of(images.stack, all), [&](std::size_t /*run*/, int /*image*/, Frame frame) {
    fields.frames.push_back(sender.add(std::move(frame)));
  });
}

}  // namespace traygrid::cli
