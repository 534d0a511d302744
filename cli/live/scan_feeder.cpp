#include "cli/live/scan_feeder.hpp"

#include <algorithm>

#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/base/text.hpp"
#include "common/os/file_times.hpp"
#include "common/pause.hpp"
#include "common/text/quantities.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/hdf5.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto time_between_looks = 20ms;
constexpr int rest_per_idle_look = 4;  // After a look that found nothing, the pause is so many times as long.
constexpr auto time_before_complaint = 3s;
constexpr auto least_observation = 1s;
constexpr auto short_linger = 250ms;
constexpr auto long_linger = 10'000ms;
constexpr auto watch_after_end = 5s;

std::chrono::milliseconds time_in(const char* option, const std::string& text) {
  return blaming(option, [&] { return parse_duration(text); });
}

ScanEnd::Terms terms_of(const FollowOptions& options, const NamedInputs& named, bool can_be_redone) {
  ScanEnd::Terms terms{options.views, named.angle_range(), time_in("--quiet", options.quiet),
                       can_be_redone ? short_linger : long_linger, 0ms};
  terms.linger = std::min(terms.linger, terms.quiet);
  if (options.linger) terms.linger = terms.linger_after_swmr = time_in("--linger", *options.linger);
  return terms;
}

// The job has none of the scan's files, and so nothing to be run again from.
Submission draft_fed_job(JobOptions options) {
  std::string& scan = options.app_options.at("scan");
  if (scan.find('\0') != std::string::npos)
    throw bad_input(
        "--follow takes one scan; 'traygrid watch' makes a job for each that appears in a folder");
  const FileAndPath place(scan);
  if (LocalFiles().is_file(place.file)) {
    const std::unique_ptr<Source> file = LocalFiles().open(place.file);
    if (!looks_like_hdf5(*file) && (looks_like_tiff(*file) || looks_like_mrc(*file)))
      throw bad_input("--follow takes a folder of TIFFs or an HDF5 file: leave it out once {} is whole",
                      scan);
  }
  const std::string name = base_name(place.file);
  const std::string fed_name = scan = std::string(fbp::fed_scan_prefix) + name;
  Submission job = draft_job(options);
  if (!options.typed.contains("name")) job.name = replace_all(job.name, fed_name, name);
  job.params["scan"] = fed_name;
  job.origin.clear();
  job.feed.emplace();
  return job;
}

Stamps stamps_at(const std::vector<std::string>& places) {
  Stamps stamps;
  for (const std::string& place : places) add_stamps(place, stamps);
  return stamps;
}

// A folder's own time shows a copy that keeps the times of its files.
std::chrono::microseconds age_of(const std::string& place, const Stamps& stamps) {
  std::int64_t newest_us = modified_us_of(place);
  for (const auto& [file, stamp] : stamps) newest_us = std::max(newest_us, modified_us_of(file));
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::max(0us, std::chrono::duration_cast<std::chrono::microseconds>(now) - newest_us * 1us);
}

}  // namespace

ScanFeeder::ScanFeeder(const JobOptions& job, const FollowOptions& options, bool can_be_redone)
    : draft_(draft_fed_job(job)),
      place_(job.app_options.at("scan")),
      named_(job.app_options),
      terms_(terms_of(options, named_, can_be_redone)),
      end_(terms_),
      watches_after_end_(!options.linger) {}

void ScanFeeder::feed(Session& session, JobId job, const std::filesystem::path& folder,
                      const std::stop_token& stop) {
  try {
    FeedWriter writer(session, job, folder);
    FrameSender sender(writer, draft_.params, stop);
    const auto [contents, failure] = follow_to_end(sender, stop);
    sender.send(contents);
    writer.close(failure);
    has_ended_ = true;
    clear_progress_line();
    say("The scan has {} {}, {} and {}", failure.empty() ? "ended with" : "broken off after",
        counted(std::ssize(contents.views), "view"), counted(std::ssize(contents.flats), "flat"),
        counted(std::ssize(contents.darks), "dark"));
  } catch (const std::exception& problem) {
    const auto* const error = dynamic_cast<const Error*>(&problem);
    if (error != nullptr && error->kind() == Error::Kind::conflict) throw;
    // The master is told once, without retries, and even after Ctrl-C.
    Session brief(session.access(), {}, {});
    try {
      if (stop.stop_requested() || session.stop().stop_requested()) {
        brief.post<FeedStatus>(job_route(job, "/feed"),
                               MorePieces{.close = true, .failure = "--follow was interrupted"});
      } else {
        brief.call({.method = "POST", .target = job_route(job, "/cancel")});
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the feed's time-out will end the job.
    }
    throw;
  }
}

ScanEnd::Verdict ScanFeeder::follow_to_end(FrameSender& sender, const std::stop_token& stop) {
  for (Clock::time_point next_piece_at; !stop.stop_requested();) {
    const Clock::time_point start = Clock::now();
    if (look(sender, false) && look(sender, true)) return end_.verdict();
    const Clock::time_point now = Clock::now();
    if (now >= next_piece_at) {
      sender.send(end_.contents());
      next_piece_at = now + sender.time_between_pieces();
    }
    say_what_is_awaited();
    const auto rest = std::chrono::ceil<std::chrono::milliseconds>(rest_per_idle_look * (now - start));
    pause(changed_at_ >= start ? time_between_looks : std::clamp(rest, time_between_looks, 300ms), stop);
  }
  throw unavailable("interrupted");
}

// The time is that before the look, so that a long one does not count as a silence.
bool ScanFeeder::look(FrameSender& sender, bool is_last) {
  if (!scan_ && LocalFiles().is_folder(place_.file))
    scan_ = growing_folder(place_.file, named_.field_places());
  if (!scan_ && LocalFiles().is_file(place_.file)) scan_ = growing_hdf5_file(place_);
  const Clock::time_point start = Clock::now();
  const Stamps own = stamps_at(scan_ ? scan_->places() : std::vector<std::string>());
  note_changes(own);
  std::string trouble = scan_ ? "" : place_.file + " is not there";
  try {
    if (scan_) scan_->look(own, is_last, sender, seen_);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::bad_input) throw;
    trouble = error.what();
  }
  Sighting seen = seen_;
  if (std::string other = named_.look(sender, seen); trouble.empty()) trouble = std::move(other);
  const bool lacks_flats = seen.contents.flats.empty() && sender.has_counts() &&
                           !draft_.params.contains("flat") && text_param(draft_.params, "values") == "auto";
  end_.update(std::move(seen), std::move(trouble), lacks_flats);
  has_begun_ |= !own.empty();
  const std::optional<std::chrono::milliseconds> patience = end_.patience();
  return has_begun_ && patience && std::max(start, still_since()) - still_since() >= *patience;
}

// What was there from the start has been still since it was last written.
void ScanFeeder::note_changes(Stamps stamps) {
  stamps.merge(stamps_at(named_.places()));
  if (stamps == stamps_) return;
  changed_at_ = Clock::now();
  if (!stamps_ && !stamps.empty()) {
    const std::chrono::microseconds most =
        std::max<std::chrono::microseconds>(terms_.quiet - least_observation, 0us);
    changed_at_ -= std::min(age_of(place_.file, stamps), most);
  }
  stamps_ = std::move(stamps);
}

// A scan that was in a pause when the command began gets the whole quiet time.
ScanFeeder::Clock::time_point ScanFeeder::still_since() const {
  return end_.is_plainly_unfinished() ? std::max(started_at_, changed_at_) : changed_at_;
}

void ScanFeeder::say_what_is_awaited() {
  const std::optional<std::chrono::milliseconds> patience = end_.patience();
  const auto stillness = Clock::now() - still_since();
  const bool has_limit = has_begun_ && patience;
  if (stillness < time_before_complaint || (has_limit && *patience - stillness < time_before_complaint))
    return;
  if (const std::string awaited = end_.awaited(); std::exchange(last_awaited_, awaited) != awaited) {
    clear_progress_line();
    say("Waiting {}for {}", has_limit ? fmt::format("up to {} ", format_duration(*patience)) : "", awaited);
  }
}

bool ScanFeeder::scan_goes_on(const std::stop_token& stop) const {
  if (!has_ended_) return false;
  const bool is_settled =
      !watches_after_end_ || seen_.writer == Writer::has_finished || seen_.writer == Writer::dead;
  const auto last_look_at =
      changed_at_ + (is_settled ? 0ms : std::min<std::chrono::milliseconds>(watch_after_end, terms_.quiet));
  for (;; pause(5 * time_between_looks, stop)) {
    Stamps stamps = stamps_at(scan_->places());
    stamps.merge(stamps_at(named_.places()));
    if (stamps != stamps_) return true;
    if (Clock::now() >= last_look_at || stop.stop_requested()) return false;
  }
}

}  // namespace traygrid::cli
