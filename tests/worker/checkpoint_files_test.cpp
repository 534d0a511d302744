#include "worker/runner/command/checkpoint_files.hpp"

#include <doctest/doctest.h>

#include "common/crypto/random.hpp"
#include "common/os/disk.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// A program's files, with a look after each thing that it does.
struct Program {
  Program() { fs::create_directories(folder); }
  ~Program() { fs::remove_all(folder); }

  void write(const std::string& name, const std::string& all, Writers writers = {.only_append = false}) {
    write_file(folder / name, all);
    names.insert(name);
    open[name] = writers;
    files.look(folder, names, open);
  }

  void close(const std::string& name) {
    open.erase(name);
    files.look(folder, names, open);
  }

  void save(const std::string& name, const std::string& all) {
    write(name, all);
    close(name);
  }

  fs::path folder = fs::canonical(fs::temp_directory_path()) / ("checkpoint-" + random_token());
  std::set<std::string> names;
  std::map<std::string, Writers> open;
  CheckpointFiles files;
};

TEST_CASE_FIXTURE(Program, "a file is whole only once it is closed, however long it has been open") {
  write("state", "a");
  write("state", "ab");
  CHECK_FALSE(files.are_whole());
  close("state");
  CHECK(files.are_whole());
}

TEST_CASE_FIXTURE(Program, "a file that can only be appended to may stay open") {
  write("results", "1\n", {.only_append = true});
  CHECK(files.are_whole());
}

TEST_CASE_FIXTURE(Program, "a file that grows while another is written from start to end is a log") {
  write("log", "1");
  save("state", "a");
  write("log", "12");
  CHECK(files.are_whole());
}

TEST_CASE_FIXTURE(Program, "the second of two files is no log, also where it was open at an earlier look") {
  write("second", "old");
  save("first", "new");
  write("second", "ne");
  CHECK_FALSE(files.are_whole());
}

TEST_CASE_FIXTURE(Program, "a line that is added to one file does not make a log of another") {
  save("log", "1");
  write("state", "ha");
  write("log", "12", {.only_append = true});
  close("log");
  CHECK(files.half_written() == "state");
}

TEST_CASE_FIXTURE(Program, "a file that was finished before is no log when it is written again") {
  save("state", "good");
  write("state", "ha");
  save("other", "new");
  CHECK(files.half_written() == "state");
}

TEST_CASE_FIXTURE(Program, "a file whose writer the signal ends stays half-written, whatever follows") {
  write("state", "ha", {.only_append = false, .outlive_request_to_end = false});
  files.note_signal();
  close("state");
  save("other", "new");
  CHECK_FALSE(files.are_whole());
}

TEST_CASE_FIXTURE(Program, "what a signal cuts short stays half-written, though it is closed") {
  write("log", "1");
  save("state", "good");
  write("state", "ha");
  files.note_signal();
  close("log");
  close("state");
  CHECK_FALSE(files.are_whole());
}

TEST_CASE_FIXTURE(Program, "a program that first saves at the signal has kept its log in good order") {
  write("log", "1");
  files.note_signal();
  save("state", "a");
  close("log");
  CHECK(files.are_whole());
}

}  // namespace
}  // namespace traygrid::runner
