// The runner sends a blob's name. The keeper answers with an error number, or with 0 and the open file.

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <istream>
#include <memory>
#include <mutex>
#include <set>

#include "common/os/disk.hpp"
#include "common/protocol/file.hpp"
#include "worker/sandbox/layers_linux.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::sandbox {
namespace {

constexpr std::size_t most_open_blobs = 256;
constexpr std::size_t name_length = 64;

std::mutex mutex;
Descriptor keeper;
std::map<std::string, std::shared_ptr<const Descriptor>> open_blobs;

struct Answer {
  int error = 0;
  iovec body{&error, sizeof error};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

void send_answer(const Descriptor& channel, const Descriptor& blob, int error) {
  Answer answer{.error = error};
  if (error == 0) {
    cmsghdr* const header = CMSG_FIRSTHDR(&answer.message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    const int number = blob.get();
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
  } else {
    answer.message.msg_controllen = 0;
  }
  ::sendmsg(channel.get(), &answer.message, MSG_NOSIGNAL);
}

Descriptor ask_keeper(const std::string& sha256) {
  must(::send(keeper.get(), sha256.data(), sha256.size(), MSG_NOSIGNAL), "ask for blob", sha256);
  Answer answer;
  must(TEMP_FAILURE_RETRY(::recvmsg(keeper.get(), &answer.message, MSG_CMSG_CLOEXEC)), "get blob", sha256);
  const cmsghdr* const header = CMSG_FIRSTHDR(&answer.message);
  if (header == nullptr)
    throw unavailable("cannot open blob {}: {}", sha256,
                      std::strerror(answer.error == 0 ? EIO : answer.error));
  int number = -1;
  std::memcpy(&number, CMSG_DATA(header), sizeof number);
  return Descriptor(number);
}

std::shared_ptr<const Descriptor> open_blob(const std::string& sha256) {
  const std::scoped_lock lock(mutex);
  if (const auto found = open_blobs.find(sha256); found != open_blobs.end()) return found->second;
  if (open_blobs.size() == most_open_blobs) open_blobs.clear();
  auto blob = std::make_shared<const Descriptor>(ask_keeper(sha256));
  return open_blobs[sha256] = std::move(blob);
}

}  // namespace

void serve_blobs(const Descriptor& channel, const Descriptor& blob_folder, std::istream& list) {
  std::set<std::string> listed;
  std::string name(name_length, ' ');
  while (TEMP_FAILURE_RETRY(::recv(channel.get(), name.data(), name.size(), 0)) > 0) {
    list.clear();
    for (std::string line; !listed.contains(name) && std::getline(list, line);) listed.insert(line);
    if (listed.contains(name)) {
      const std::filesystem::path path = blob_path(".", name);
      const Descriptor blob(::openat(blob_folder.get(), path.c_str(), O_RDONLY));
      send_answer(channel, blob, blob.get() < 0 ? errno : 0);
    } else {
      send_answer(channel, Descriptor(), EACCES);
    }
  }
}

void get_blobs_from(Descriptor channel) { keeper = std::move(channel); }

std::size_t read_blob(const std::filesystem::path& folder, const std::string& sha256, std::uint64_t offset,
                      std::span<char> bytes) {
  if (keeper.get() < 0)
    return DiskFile(blob_path(folder, sha256), DiskFile::Mode::read).read_at(offset, bytes);
  const auto blob = open_blob(sha256);
  std::size_t done = 0;
  for (ssize_t count = 1; count > 0 && done < bytes.size(); done += count) {
    count = must(::pread(blob->get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done)),
                 "read a blob");
  }
  return done;
}

void close_blobs() {
  const std::scoped_lock lock(mutex);
  open_blobs.clear();
}

}  // namespace traygrid::sandbox
