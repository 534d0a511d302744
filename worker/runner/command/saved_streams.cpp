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

class Refill final : public Outputs {
 public:
  explicit Refill(Spool& spool) : spool_(spool) {}

  void append(const std::string& /*name*/, std::span<const std::byte> bytes) override {
    spool_.append({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    if (spool_.is_stalled()) with_room(least_wait_for_room, [&] { spool_.write_out(); });
  }

 private:
  Spool& spool_;
};

}  // namespace

std::vector<File> save_streams(const Streams& streams, ResultWriter& writer) {
  const std::string folder = "printed-" + random_token() + '/';
  return {{folder},
          {folder + "stdout", streams.output.copy_to(writer)},
          {folder + "stderr", writer.store(streams.errors.text())}};
}

void restore_streams(std::span<const File> checkpoint, const Setup& setup, Streams& streams) {
  if (!has_streams(checkpoint)) return;
  Refill refill(streams.output);
  append_all(*open_grid_file(checkpoint[1], setup), {}, refill);

  const std::unique_ptr<Source> errors = open_grid_file(checkpoint[2], setup);
  std::string text(errors->size(), '\0');
  errors->read(0, std::as_writable_bytes(std::span(text)));
  streams.errors.resume(text);
}

std::span<const File> own_files_of(std::span<const File> checkpoint) {
  return checkpoint.subspan(has_streams(checkpoint) ? stream_entries : 0);
}

}  // namespace traygrid::runner
