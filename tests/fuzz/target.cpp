// libFuzzer's entry points. TRAYGRID_FUZZ_TARGET chooses the target; without it, the program lists them.
#include "tests/fuzz/target.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>

#include "common/os/host.hpp"

namespace traygrid::fuzz {
namespace {

const Target* chosen = nullptr;

std::map<std::string, const Target*>& targets() {
  static std::map<std::string, const Target*> all;
  return all;
}

void choose_target() {
  const std::string name = environment_variable("TRAYGRID_FUZZ_TARGET").value_or("");
  if (!targets().contains(name)) {
    if (!name.empty()) fmt::print(stderr, "There is no target '{}'; these exist:\n", name);
    for (const auto& [known, target] : targets()) fmt::print(name.empty() ? stdout : stderr, "{}\n", known);
    std::exit(name.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  chosen = targets().at(name);
}

// Does nothing where there is no folder "corpus", as when one input is replayed.
void plant_seeds() {
  for (std::size_t i = 0; i < chosen->seeds.size(); ++i)
    std::ofstream(fmt::format("corpus/seed-{}", i), std::ios::binary) << chosen->seeds[i];
}

}  // namespace

Target::Target(const std::string& name, std::vector<std::string> seeds, void (*parse)(std::string_view))
    : seeds(std::move(seeds)), parse(parse) {
  targets().emplace(name, this);
}

std::string take_line(std::string_view& input) {
  std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  choose_target();
  plant_seeds();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->parse({reinterpret_cast<const char*>(data), size});
  } catch (const Error& refusal) {
    assert(*refusal.what() != '\0');
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace traygrid::fuzz
