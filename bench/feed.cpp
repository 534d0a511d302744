// The command line's side of bench/feed.py: bench-feed INVITE JOB PIECES PARTS PART_BYTES feeds as fast as it
// can.
#include <fmt/format.h>

#include "cli/submit/feed_writer.hpp"

int main(int count, char** words) try {
  using namespace traygrid;
  if (count != 6) throw bad_input("run bench/feed.py, which calls this");
  cli::Session session(read_invite(words[1]), {}, {});
  cli::FeedWriter feed(session, JobId{std::stoll(words[2])});
  for (int piece = 0; piece < std::stoi(words[3]); ++piece) {
    std::vector<std::string> parts(std::stoul(words[4]));
    for (std::size_t place = 0; place < parts.size(); ++place) {
      parts[place] = fmt::format("{} {} {}", words[2], piece, place);
      parts[place].resize(std::stoul(words[5]), 'x');
    }
    feed.add(std::move(parts));
  }
  feed.close();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
