#include "cli/live/frame_sender.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/base/text.hpp"
#include "common/parallel.hpp"

namespace traygrid::cli {
namespace {

constexpr std::size_t most_piece_bytes = 128 << 20;
constexpr std::size_t least_band_bytes = 2 << 20;  // Smaller blobs are slower to store.
constexpr int slab_rows = 32;                      // A band is a multiple of the usual slab.
constexpr std::uint64_t most_run_pixels = 1 << 25;

std::size_t frame_threads() { return std::clamp(std::thread::hardware_concurrency(), 1U, 8U); }

// The blocks have a fixed length, so that the compiler turns them into vector instructions.
bool narrow_to_counts(std::span<const float> pixels, char* counts) {
  constexpr std::size_t block = 64;
  for (std::size_t start = 0; start < pixels.size(); start += block) {
    const std::size_t size = std::min(block, pixels.size() - start);
    std::array<float, block> values{};
    std::array<std::uint16_t, block> narrowed;
    std::copy_n(&pixels[start], size, values.begin());
    int losses = 0;
    for (std::size_t i = 0; i < block; ++i) {
      // Adding 2^23 leaves a whole number below that in the lowest bits.
      narrowed[i] = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(values[i] + 0x1p23F));
      losses |= static_cast<int>(static_cast<float>(narrowed[i]) != values[i]);
    }
    if (losses != 0) return false;
    std::memcpy(counts + start * sizeof(std::uint16_t), narrowed.data(), size * sizeof(std::uint16_t));
  }
  return true;
}

Frame frame_of(std::span<const float> pixels, Shape shape) {
  Frame frame{shape, {SampleType::Kind::unsigned_integer, 2}, std::string(pixels.size() * 2, '\0')};
  if (narrow_to_counts(pixels, frame.bytes.data())) return frame;
  return {shape, SampleType(), {reinterpret_cast<const char*>(pixels.data()), pixels.size_bytes()}};
}

std::vector<Frame> read_run(const FrameRun& run) {
  const std::shared_ptr<const ImageStack> stack = run.open();
  const Shape shape{1, stack->shape().rows, stack->shape().columns};
  if (run.images.end > stack->shape().images) throw bad_input("a file has lost images since it was opened");
  const std::size_t count = shape.pixels() * run.images.size();
  const auto pixels = std::make_unique_for_overwrite<float[]>(count);
  stack->read(run.images, {0, shape.rows}, {pixels.get(), count});
  std::vector<Frame> frames;
  for (std::size_t start = 0; start < count; start += shape.pixels())
    frames.push_back(frame_of({&pixels[start], shape.pixels()}, shape));
  return frames;
}

}  // namespace

bool Frame::is_uniform() const {
  return std::string_view(bytes).starts_with(std::string_view(bytes).substr(type.bytes));
}

bool Frame::is_zero() const { return bytes.find_first_not_of('\0') == std::string::npos; }

std::vector<FrameRun> runs_of(const std::shared_ptr<const ImageStack>& stack,
                              const std::vector<int>& images) {
  const auto longest = static_cast<int>(most_run_pixels / frame_threads() / stack->shape().image_pixels());
  std::vector<FrameRun> runs;
  for (const int image : images) {
    const bool goes_on = !runs.empty() && runs.back().images.end == image &&
                         image % stack->block().images != 0 && runs.back().images.size() < longest;
    if (!goes_on) runs.push_back({[stack] { return stack; }, {image, image}});
    ++runs.back().images.end;
  }
  return runs;
}

void read_frames(std::span<const FrameRun> runs, const std::function<void(std::size_t, int, Frame)>& take) {
  const std::size_t at_once = 2 * frame_threads();
  for (std::size_t first = 0; first < runs.size(); first += at_once) {
    std::vector<std::vector<Frame>> read(std::min(at_once, runs.size() - first));
    for_each_parallel(read.size(), frame_threads(),
                      [&](std::size_t i) { read[i] = read_run(runs[first + i]); });
    for (std::size_t i = 0; i < read.size(); ++i) {
      for (int image = runs[first + i].images.first; Frame & frame : read[i])
        take(first + i, image++, std::move(frame));
    }
  }
}

FrameSender::FrameSender(FeedWriter& feed, const Params& params, std::stop_token stop)
    : feed_(feed),
      wanted_rows_(find_param<std::string>(params, "rows").value_or(":")),
      stop_(std::move(stop)) {}

int FrameSender::add(Frame frame) {
  if (stop_.stop_requested()) throw unavailable("interrupted");
  if (!waiting_.empty() && (waiting_[0].shape != frame.shape || waiting_[0].type.bytes != frame.type.bytes ||
                            waiting_.size() * frame.bytes.size() >= most_piece_bytes))
    send_piece("");
  has_counts_ = frame.type.kind == SampleType::Kind::unsigned_integer;
  waiting_.push_back(std::move(frame));
  return frames_++;
}

void FrameSender::send(const fbp::Contents& contents) {
  const std::string lines = journal_.write(contents);
  if (!lines.empty() || !waiting_.empty()) send_piece(lines);
}

std::chrono::milliseconds FrameSender::time_between_pieces() const {
  return std::chrono::milliseconds(std::max(120, pieces_ / 2));
}

// They lie a quarter, a half and three quarters down. The job refuses --rows that make no sense.
std::array<std::uint32_t, fbp::live_slice_count> FrameSender::choose_live_rows(int rows) const {
  const std::string_view text = wanted_rows_;
  const double first = parse_decimal(trim(text.substr(0, text.find(':')))).value_or(0);
  const double end = parse_decimal(trim(text.substr(text.find(':') + 1))).value_or(rows);
  std::array<std::uint32_t, fbp::live_slice_count> chosen{};
  for (int index = 0; index < fbp::live_slice_count; ++index) {
    const double row = first + (end - first) * (index + 1) / (fbp::live_slice_count + 1);
    chosen[index] = static_cast<std::uint32_t>(std::clamp<double>(row, 0, rows - 1));
  }
  return chosen;
}

void FrameSender::send_piece(const std::string& journal_lines) {
  fbp::PieceHeader header;
  header.journal_bytes = static_cast<std::uint32_t>(journal_lines.size());
  std::vector<std::string> parts(1);
  if (!waiting_.empty()) {
    const auto [images, rows, columns] = waiting_[0].shape;
    const std::size_t row_bytes = columns * waiting_[0].type.bytes;
    const auto slabs =
        static_cast<int>(1 + (least_band_bytes - 1) / (slab_rows * row_bytes * waiting_.size()));
    const std::vector<Range> bands = split({0, rows}, slabs * slab_rows);
    header.frames = static_cast<std::uint32_t>(waiting_.size());
    header.rows = rows;
    header.columns = columns;
    header.sample_kind = static_cast<std::uint32_t>(waiting_[0].type.kind);
    header.sample_bytes = static_cast<std::uint32_t>(waiting_[0].type.bytes);
    header.band_rows = bands[0].size();
    header.live_rows = choose_live_rows(rows);

    std::string& live_rows = parts.emplace_back();
    for (const Frame& frame : waiting_) {
      for (const std::uint32_t row : header.live_rows)
        live_rows.append(frame.bytes, row * row_bytes, row_bytes);
    }
    parts.resize(2 + bands.size());
    for_each_parallel(bands.size(), frame_threads(), [&](std::size_t index) {
      const std::size_t bytes = bands[index].size() * row_bytes;
      std::string& band = parts[2 + index];
      band.reserve(bytes * waiting_.size());
      for (const Frame& frame : waiting_) band.append(frame.bytes, bands[index].first * row_bytes, bytes);
    });
  }
  parts[0] = std::string(reinterpret_cast<const char*>(&header), sizeof header) + journal_lines;
  feed_.add(std::move(parts));
  waiting_.clear();
  ++pieces_;
}

}  // namespace traygrid::cli
