// make-empty-database DATABASE SCRIPT...
//
// The build runs this on the schema's scripts. The master of a local run begins with a copy of the result,
// for running them itself would take a quarter of the time to its first pack.
#include <sqlite3.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::ostringstream sql;
  sql << "BEGIN;";
  for (int i = 2; i < argc; ++i) sql << std::ifstream(argv[i]).rdbuf();
  // The number of the last script is the format.
  sql << "PRAGMA user_version = " << std::stoi(std::filesystem::path(argv[argc - 1]).filename())
      << "; COMMIT";

  std::filesystem::remove(argv[1]);
  sqlite3* opened = nullptr;
  sqlite3_open(argv[1], &opened);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(opened, sqlite3_close);
  if (sqlite3_exec(opened, sql.str().c_str(), nullptr, nullptr, nullptr) == SQLITE_OK) return 0;
  std::cerr << "cannot make " << argv[1] << ": " << sqlite3_errmsg(opened) << '\n';
  return 1;
}
