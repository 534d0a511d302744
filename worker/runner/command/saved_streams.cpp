#include "worker/runner/command/saved_streams.hpp"

#include "common/crypto/random.hpp"
#include "worker/runner/core/grid_files.hpp"
#include "worker/runner/core/room.hpp"

namespace traygrid::runner {
namespace {

constexpr std::size_t stream_entries = 3;

bool has_streams(std::span<const File> checkpoint) {
  return checkpoint.size() >= stream_entries && checkpoint.front().is_folder();
}

}  // namespace

std::vector<File> save_streams(const Streams& streams, ResultWriter& writer) {
  const std::string folder = "printed-" + random_token() + '/';
  return {{folder},
          {folder + "stdout", streams.output.copy_to(writer)},
          {folder + "stderr", writer.store(streams.errors.text())}};
}

void restore_streams(std::span<const File> checkpoint, const Setup& setup, Streams& streams) {
  if (!has_streams(checkpoint)) return;
  const std::unique_ptr<Source> output = open_grid_file(checkpoint[1], setup);
  for_each_piece(*output, 0, output->size(), [&](std::string_view piece) {
    streams.output.append(piece);
    if (streams.output.is_stalled()) with_room(least_wait_for_room, [&] { streams.output.write_out(); });
  });

  const auto errors = read_values<char>(*open_grid_file(checkpoint[2], setup));
  streams.errors.resume({errors.data(), errors.size()});
}

std::span<const File> own_files_of(std::span<const File> checkpoint) {
  return checkpoint.subspan(has_streams(checkpoint) ? stream_entries : 0);
}

}  // namespace traygrid::runner
