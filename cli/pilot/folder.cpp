#include "cli/pilot/folder.hpp"

#include <set>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/base/text.hpp"
#include "common/crypto/random.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli::pilot {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t group_letters = 12;
constexpr std::size_t kept_logs = 50;
constexpr std::uint64_t tail_bytes = 2000;
constexpr std::ptrdiff_t tail_lines = 3;

}  // namespace

Orders Folder::load_orders() const {
  const fs::path file = path_ / "orders.json";
  if (!fs::exists(file))
    return {.group = random_token().substr(0, group_letters), .relay_password = random_token()};
  const auto read = [&] {
    auto orders = from_json<Orders>(read_file(file));
    if (orders.format > Orders().format) throw bad_input("a newer Traygrid wrote it");
    return orders;
  };
  return blaming(file.string(), read, "delete it, or choose another --data");
}

void Folder::save_orders(const Orders& orders) const {
  fs::create_directories(path_ / "logs");
  save_private_file(path_ / "orders.json", json_document(orders));
  save_private_file(script(), fmt::format("#!/bin/sh\nexec {} pilot node --data {}\n",
                                          shell_quoted((program_folder() / "traygrid").string()),
                                          shell_quoted(path_.string())));
}

std::string Folder::log_pattern() const {
  return replace_all((path_ / "logs").string(), "%", "%%") + "/%j.log";
}

std::vector<std::string> Folder::last_words(SlurmJobId job) const {
  if (!fs::exists(log_of(job)))
    return {fmt::format("it left no log; if it ran, can the nodes write to {}?", path_.string())};
  const DiskFile log(log_of(job), DiskFile::Mode::read);
  const std::uint64_t size = log.size();
  std::string tail(std::min(size, tail_bytes), '\0');
  tail.resize(log.read_at(size - tail.size(), tail));
  const std::vector<std::string> lines = split_list(tail, '\n');
  return {lines.end() - std::min(std::ssize(lines), tail_lines), lines.end()};
}

void Folder::prune_logs(const std::vector<SlurmJobId>& present) const {
  std::set<SlurmJobId> departed;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_ / "logs", ignored)) {
    if (const auto job = parse_integer(entry.path().stem().string())) departed.insert(*job);
  }
  for (const SlurmJobId job : present) departed.erase(job);
  for (; departed.size() > kept_logs; departed.erase(departed.begin()))
    fs::remove(log_of(*departed.begin()), ignored);
}

fs::path Folder::log_of(SlurmJobId job) const { return path_ / "logs" / fmt::format("{}.log", job); }

}  // namespace traygrid::cli::pilot
