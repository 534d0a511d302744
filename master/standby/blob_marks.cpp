#include "master/standby/blob_marks.hpp"

#include "common/crypto/random.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/pause.hpp"
#include "master/store/mastership.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds marking_interval{5};

// The last one stays, for a standby may be looking for it.
std::string renew_mark(const fs::path& blob_folder, Coordinator& coordinator) {
  std::string mark = add_blob_mark(blob_folder);
  const std::vector<fs::path> marks(fs::directory_iterator(blob_folder / "marks"), {});
  const std::optional<std::string> last = coordinator.write(store::exchange_blob_mark, mark);
  for (const fs::path& file : marks) {
    if (file.filename() != mark && file.filename().string() != last) fs::remove(file);
  }
  return mark;
}

}  // namespace

std::string add_blob_mark(const fs::path& blob_folder) {
  if (fs::create_directories(blob_folder / "marks")) DiskFile(blob_folder, DiskFile::Mode::read).sync();
  std::string mark = random_token();
  save_private_file(blob_folder / "marks" / mark, "");
  return mark;
}

bool has_blob_mark(const fs::path& blob_folder, const std::string& mark) {
  std::error_code unreadable;
  return fs::exists(blob_folder / "marks" / mark, unreadable);
}

void require_blob_mark(const fs::path& blob_folder, const std::optional<std::string>& mark) {
  const fs::path marks = blob_folder / "marks";
  std::error_code unreadable;
  if (mark && !has_blob_mark(blob_folder, *mark)) {
    throw bad_input(
        "{} is not the folder that holds this grid's blobs, for it lacks the file marks/{}. Name the folder "
        "that the masters share with --blobs. If this is all that is left of the blobs, create that file",
        blob_folder.string(), *mark);
  }
  if (!mark && fs::exists(marks, unreadable) && !fs::is_empty(marks, unreadable)) {
    throw bad_input(
        "{} holds the blobs of a grid in another database, and this one would remove them. Check --database "
        "and --blobs. If that database is gone for good, delete {}, and use 'traygrid-master restore' if "
        "there is a backup",
        blob_folder.string(), marks.string());
  }
}

std::jthread keep_marking(const fs::path& blob_folder, Coordinator& coordinator) {
  return std::jthread(
      [blob_folder, &coordinator, first = renew_mark(blob_folder, coordinator)](const std::stop_token& stop) {
        std::string mark = first;
        std::string last_complaint;
        for (pause(marking_interval, stop); !stop.stop_requested(); pause(marking_interval, stop)) {
          try {
            require_blob_mark(blob_folder, mark);  // What is left once a share is unmounted must get none.
            mark = renew_mark(blob_folder, coordinator);
          } catch (const std::runtime_error& error) {
            if (!stop.stop_requested() && std::exchange(last_complaint, error.what()) != error.what())
              log::warn("cannot mark the blob folder for a standby: {}", error.what());
          }
        }
      });
}

}  // namespace traygrid
