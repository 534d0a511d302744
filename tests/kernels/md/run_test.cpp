// Runs in several parts, what crashes leave of them, and their cells.
#include <doctest/doctest.h>

#include "common/base/error.hpp"
#include "kernels/formats/molecules/system.hpp"
#include "tests/kernels/md/molecules.hpp"

namespace traygrid::md {
namespace {

using doctest::Contains;
using namespace std::string_literals;

System system_of(const std::string& ending, const std::vector<std::string>& parts, Params params = {}) {
  MemoryFiles files;
  std::vector<std::string> names;
  for (const std::string& part : parts)
    files[names.emplace_back(std::to_string(names.size()) + ending)] = part;
  params["trajectory"] = names;
  return read_system(params, files);
}

// One atom, whose x is the step, and whose y sets one simulation apart from another.
std::string steps(int first, int end, int y = 0) {
  std::string text;
  for (int step = first; step < end; ++step)
    text += fmt::format("1\n i = {0}, E = 1\nO {0} {1} 0\n", step, y);
  return text;
}

// The file of each frame.
std::string sources(const std::vector<std::string>& parts, const Params& params = {}) {
  std::string text;
  const System system = system_of(".xyz", parts, params);
  for (const Frame& frame : system.trajectory.frames) text += system.trajectory.name_of(frame)[0];
  return text;
}

std::string xtc_at(char time) {
  std::string frame = xtc_sample(0);
  frame[12] = 0x40;
  frame[13] = time;
  return frame;
}

TEST_CASE("a time that a restart wrote again counts once, in its later frame") {
  CHECK(sources({steps(0, 5), steps(3, 7, 1)}) == "0001111");
  CHECK(sources({steps(3, 7, 1), steps(0, 5)}) == "1110000");
  CHECK(sources({steps(0, 5) + steps(4, 7)}) == "0000000");
  CHECK(sources({steps(0, 3), steps(0, 3)}) == "111");
  CHECK(sources({steps(0, 5), steps(3, 7)}, {{"frames", "2:4"s}}) == "01");
  CHECK(sources({steps(0, 3), steps(2, 4)}, {{"no-splice", true}}) == "00011");
  CHECK(system_of(".xtc", {xtc_at(1) + xtc_at(2), xtc_at(2) + xtc_at(3)}).trajectory.frames.size() == 3);
}

TEST_CASE("replicas, and frames without a clock, all count") {
  CHECK(sources({steps(0, 3), steps(0, 1) + steps(1, 3, 1)}) == "000111");
  CHECK(system_of(".xyz", {steps(0, 3), steps(3, 5)}).warnings.empty());
  CHECK(system_of(".xtc", {xtc_at(1) + xtc_at(1) + xtc_at(1)}).trajectory.frames.size() == 3);
  CHECK_THROWS_WITH(sources({steps(0, 1), xyz_sample}), Contains("must have the same atoms"));
}

TEST_CASE("the zeros that a crash leaves are no frames") {
  const std::string dcd = DcdWriter::write({3, {{1, 2, 3}, {4, 5, 6}}});
  const std::string xtc = xtc_at(1) + xtc_at(2) + xtc_at(3);
  const std::string zeros(5000, '\0');
  for (const auto& [ending, whole] : {std::pair{".dcd", dcd}, {".xtc", xtc}, {".xyz", steps(0, 3)}}) {
    const System system = system_of(ending, {whole + zeros});
    CHECK(system.trajectory.frames.size() == 3);
    CHECK(system.warnings.size() == 1);
  }
  for (const std::string& whole : {dcd, xtc})
    CHECK(system_of(".bin", {whole.substr(0, whole.size() - 30) + zeros}).trajectory.frames.size() == 2);
  CHECK(
      system_of(".xtc", {xtc.substr(0, xtc.size() - 30) + xtc_at(3) + xtc_at(4)}).trajectory.frames.size() ==
      4);
}

TEST_CASE("damage is refused only if frames from there on are wanted") {
  const std::string xtc = xtc_at(1) + xtc_at(2) + std::string(200, 'x') + xtc_at(3);
  CHECK_THROWS_WITH(system_of(".xtc", {xtc}), Contains("as --frames :2 does"));
  CHECK(system_of(".xtc", {xtc}, {{"frames", ":2"s}}).trajectory.frames.size() == 2);
}

Cell cpptraj_cell(const Positions& positions, int version, const std::array<double, 6>& numbers) {
  std::string dcd = DcdWriter::write({positions}, {.version = version, .cell = numbers});
  return system_of(".dcd", {dcd.replace(100, 7, "Cpptraj")}).structure.cell.value();
}

TEST_CASE("each of cpptraj's ways to write a cell is understood") {
  const Cell expected = Cell::from_shape({30, 31, 32}, {120, 90, 60}).value();
  for (const Cell& cell : {cpptraj_cell({{1, 2, 3}}, 21, {30, 31, 32, 120, 90, 60}),
                           cpptraj_cell({{1, 2, 3}}, 35, {30, 0.5, 31, 0, -0.5, 32})}) {
    for (int edge = 0; edge < 3; ++edge) CHECK(length(minus(cell.edges[edge], expected.edges[edge])) < 1e-6);
  }
  // These two atoms would be in one place if the matrix were the cell's edges.
  CHECK(cpptraj_cell({{0, 0, 0}, {40, 30, 0}}, 35, {40, 30, 40, 0, 0, 7}).edges[0][0] == doctest::Approx(50));
  CHECK(cpptraj_cell({{0, 0, 0}, {50, 0, 0}}, 35, {40, 30, 40, 0, 0, 7}).edges[0][0] == 40);
}

TEST_CASE("XYZ's comment gives the units, the cell and the atoms' order") {
  const Structure ipi =
      system_of(
          ".xyz",
          {"1\n# CELL(abcABC): 2 2 2 90 90 90 Step: 0 positions{atomic_unit} cell{nanometer}\nAr 10 0 0\n"})
          .structure;
  CHECK(ipi.positions[0][0] == doctest::Approx(5.29177));
  CHECK(ipi.cell.value().volume() == doctest::Approx(8000));
  CHECK_THROWS_WITH(system_of(".xyz", {"1\n positions{furlong}\nAr 1 0 0\n"}), Contains("not 'furlong'"));
  const Structure unsorted =
      system_of(".xyz", {"2\nProperties=id:I:1:species:S:1:pos:R:3\n7 O 7 0 0\n3 H 3 0 0\n"}).structure;
  CHECK(unsorted.atoms[0].name == "H");
  CHECK(unsorted.positions == Positions{{3, 0, 0}, {7, 0, 0}});
}

}  // namespace
}  // namespace traygrid::md
