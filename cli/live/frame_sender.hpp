// Sends a scan's frames, and what they are, in the pieces that kernels/apps/tomography/live/fed_scan.hpp
// describes.
#pragma once

#include <chrono>
#include <functional>

#include "cli/submit/feed_writer.hpp"
#include "common/base/params.hpp"
#include "kernels/apps/tomography/live/fed_scan.hpp"

namespace traygrid::cli {

// One image, as 16-bit counts if that loses nothing, and else as floats.
struct Frame {
  Shape shape;
  SampleType type;
  std::string bytes;

  bool is_uniform() const;
  bool is_zero() const;
};

// Some images of a stack. It is opened by the thread that reads them.
struct FrameRun {
  std::function<std::shared_ptr<const ImageStack>()> open;
  Range images;
};

// Cuts the stack's `images` into runs that can be decoded independently.
std::vector<FrameRun> runs_of(const std::shared_ptr<const ImageStack>& stack, const std::vector<int>& images);

// Reads several runs at a time, and calls `take(run, image, frame)` in their order, on the caller's thread.
void read_frames(std::span<const FrameRun> runs, const std::function<void(std::size_t, int, Frame)>& take);

class FrameSender {
 public:
  // `params` are the job's. Their --rows decide where the live slices lie.
  FrameSender(FeedWriter& feed, const Params& params, std::stop_token stop);

  // Returns the frame's number. Throws `unavailable` once `stop` is requested.
  int add(Frame frame);
  // Sends the frames that are waiting, and whatever is new in `contents`.
  void send(const fbp::Contents& contents);

  // Every plan step is told of every piece, so the more there are, the longer the next one should wait.
  std::chrono::milliseconds time_between_pieces() const;
  // Whether the last frame had whole numbers, as a camera's raw frames do.
  bool has_counts() const { return has_counts_; }

 private:
  void send_piece(const std::string& journal_lines);
  std::array<std::uint32_t, fbp::live_slice_count> choose_live_rows(int rows) const;

  FeedWriter& feed_;
  std::string wanted_rows_;
  std::stop_token stop_;
  fbp::Journal journal_;
  std::vector<Frame> waiting_;  // They are all of one shape and type.
  int frames_ = 0;
  int pieces_ = 0;
  bool has_counts_ = false;
};

}  // namespace traygrid::cli
