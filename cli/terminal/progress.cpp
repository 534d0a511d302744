#include "cli/terminal/progress.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "cli/terminal/output.hpp"
#include "common/base/text.hpp"
#include "common/os/host.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr std::size_t rate_samples = 200;
constexpr int bar_cells = 20;

std::string format_pack_rate(double per_second) {
  if (per_second >= 1) return fmt::format("{:.{}f}/s", per_second, per_second < 10 ? 1 : 0);
  return per_second * 60 >= 1 ? fmt::format("{:.1f}/min", per_second * 60)
                              : fmt::format("{:.1f}/h", per_second * 3600);
}

void draw(const std::string& label, double fraction, const std::string& figures, int columns) {
  const int filled = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * bar_cells);
  const std::string line = fmt::format("{} [{}{}] {}", label, std::string(filled, '#'),
                                       std::string(bar_cells - filled, '-'), figures);
  std::fputs(fmt::format("\r{}\x1b[K", cut_to(printable(line), columns - 1)).c_str(), stderr);
}

}  // namespace

Progress::~Progress() { clear_progress_line(); }

void Progress::advance(std::uint64_t amount) {
  const std::scoped_lock lock(mutex_);
  if (history_.empty()) history_.emplace_back(last_shown_, 0);
  done_ += amount;
  show_if_due();
}

void Progress::set(std::uint64_t done, std::uint64_t total, std::string note, std::string news) {
  const std::scoped_lock lock(mutex_);
  if (history_.size() == 1 && note == note_ && note.empty())
    history_.clear();  // Time in the queue is no rate.
  done_ = done;
  total_ = total;
  note_ = std::move(note);
  const bool has_news = news != news_;
  news_ = std::move(news);
  show_if_due(has_news);
}

void Progress::show_if_due(bool has_news) {
  const auto now = Clock::now();
  if (history_.empty() || (history_.back().second != done_ && now - history_.back().first > 100ms))
    history_.emplace_back(now, done_);
  if (history_.size() > rate_samples) history_.pop_front();

  const auto columns = terminal_columns();
  if (!has_news && now - last_shown_ < (columns ? 100ms : 5s)) return;
  if (columns) {
    draw(label_, total_ > 0 ? static_cast<double>(done_) / static_cast<double>(total_) : 0, figures(),
         *columns);
  } else if (std::string state = fmt::format("{} {} {} {}", done_, total_, note_, news_);
             std::exchange(last_line_, state) != state) {
    say("{}: {}", label_, figures());
  }
  last_shown_ = now;
}

double Progress::rate() const {
  const auto [first_time, first_done] = history_.front();
  const auto [last_time, last_done] = history_.back();
  return last_done > first_done
             ? static_cast<double>(last_done - first_done) / Seconds(last_time - first_time).count()
             : 0;
}

std::string Progress::amount() const {
  if (unit_ == Unit::bytes) return fmt::format("{} of {}", format_size(done_), format_size(total_));
  return unit_ == Unit::packs ? fmt::format("{}/{} packs", done_, total_)
                              : fmt::format("iteration {}/{}", done_, total_);
}

std::string Progress::figures() const {
  if (total_ == 0) return note_;
  const bool bytes = unit_ == Unit::bytes;
  std::string text = news_.empty() ? amount() : fmt::format("{}, {}", amount(), news_);
  if (const double per_second = rate(); per_second > 0) {
    text += fmt::format(
        ", {}, {} left",
        bytes ? format_size(static_cast<std::uint64_t>(per_second)) + "/s" : format_pack_rate(per_second),
        format_duration(Seconds(static_cast<double>(total_ - std::min(done_, total_)) / per_second)));
  }
  return note_.empty() ? text : fmt::format("{}, {}", text, note_);
}

void clear_progress_line() {
  if (terminal_columns()) std::fputs("\r\x1b[K", stderr);
}

}  // namespace traygrid::cli
