// Crystal maps, efficiencies, files of coincidences and attenuation maps.
#include "kernels/apps/pet/scan/efficiencies.hpp"
#include "kernels/apps/pet/scan/events.hpp"
#include "kernels/formats/nifti.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fuzz {
namespace {

using namespace std::string_literals;

const std::string small_map =
    "#ring\tdet\tx\ty\tz\n0 0 9 0 0\n0 1 0 9 0\n0 2 -9 0 0\n0 3 0 -9 0\n"
    "1 0 9 0 2\n1 1 0 9 2\n1 2 -9 0 2\n1 3 0 -9 2\n";

// The first line of these inputs is the file's name, which may decide its format.
const Target crystal_maps("crystals", {"map.txt\n" + small_map, "scanner.lut\n" + std::string(192, '@')},
                          [](std::string_view input) {
                            MemoryFiles files;
                            const std::string name = "a" + take_line(input);
                            files[name] = input;
                            std::vector<pet::Crystal> crystals = pet::read_crystals(files, name);
                            assert(std::isfinite(pet::measure_faces(crystals)));
                            for (const pet::Crystal& crystal : crystals)
                              assert(std::isfinite(pet::length(crystal.face)));
                          });

void read_all_efficiencies(std::string_view input) {
  MemoryFiles files;
  files["map"] = small_map;
  files["a"] = input;
  std::vector<pet::Crystal> crystals = pet::read_crystals(files, "map");
  pet::measure_faces(crystals);
  const std::vector<float> values = pet::read_efficiencies(files, "a", crystals, false);
  assert(values.size() == crystals.size() && std::ranges::min(values) >= 0);
}

const Target efficiency_tables("efficiencies",
                               {"1\n0,9\n0\n1\n1\n1\n1\n1\n",
                                "ring det eff\n0 0 1\n0 1 1\n0 2 0\n0 3 1\n1 0 1\n1 1 1\n1 2 1\n1 3 .5\n"},
                               read_all_efficiencies);

void read_all_events(std::string_view input) {
  MemoryFiles files;
  files["map"] = small_map;
  const std::vector<pet::Crystal> crystals = pet::read_crystals(files, "map");
  const pet::EventFile file{files, "a" + take_line(input), crystals};
  files[file.name] = input;
  std::vector<std::string> warnings;
  const pet::EventLayout layout = pet::survey_events(file, warnings);
  pet::read_events(file, layout, {0, layout.records}, {}, [](const pet::Event& event) {
    assert(std::isfinite(pet::dot(event.line.from, event.line.to)));
  });
}

const Target event_files("events",
                         {".csv\nx1,y1,z1,x2,y2,z2,delayed\n9,0,0,-9,0,2,0\n",
                          ".lmDat\n\1\0\0\0\2\0\0\0\7\0\0\0"s,
                          "\nSAFIR CListModeData"s + std::string(13, '\0') + "\0\1\0\0\2\0\0\0"s},
                         read_all_events);

std::string small_nifti() {
  const std::vector<std::byte> header = nifti_envelope({2, 2, 2}, {1, 1, 1}, "").header;
  return std::string(reinterpret_cast<const char*>(header.data()), header.size()) + std::string(32, '<');
}

const Target nifti_images("nifti", {small_nifti()}, [](std::string_view input) {
  MemoryFiles files;
  files["a"] = input;
  const NiftiVolume volume = read_nifti(files, "a");
  assert(volume.voxels.size() == pet::Grid{volume.size}.voxels());
});

}  // namespace
}  // namespace traygrid::fuzz
