// Runs a job in memory as the grid would: each step sees only the files that the grid would give it.
#pragma once

#include <chrono>

#include "kernels/app.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid {

struct AppResult {
  std::map<std::string, std::string> outputs;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
  std::vector<std::size_t> packs;            // Of each round.
  std::chrono::duration<double> in_packs{};  // The time that computing them took.

  MemoryFiles files() const;
};

AppResult run_app(std::string_view app, const Params& given, const Files& files, Device& device,
                  Pool pool = {});

}  // namespace traygrid
