// Molden files, as far as the terms of an orbital; and the options that choose a grid.
#include "kernels/apps/md/fields/orbital/dialects.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fuzz {
namespace {

using namespace md::fields;

const std::vector<std::string> molden_seeds{
    "[Molden Format]\n[Atoms] Angs\nN 1 7 0 0 0.1\nH 2 1 0.8 0 0\n[5D10F]\n[GTO]\n1 0\nsp 2 1.00\n0.3D+01 "
    "0.4 0.5\n0.5 0.7 0.6\n"
    "d 1\n0.8 1\n\n2 0\nf 1\n1 1\n\n[MO]\nSym= a\nEne= -0.5\nSpin= Alpha\nOccup= 2\n1 0.7\n2-0.1\n*** "
    "0.2\n19 0.5\n",
    "[Atoms] (AU)\r\nI 1 25 0 0 0\r\n[GTO]\r\n1\r\ng 1\r\n2 1\r\nh 1\r\n1 "
    "1\r\n[9G]\r\n[MO]\r\nSpin=Beta\r\n20 1\r\nEne=1\r\n3"};

const Target molden_files("molden", molden_seeds, [](std::string_view input) {
  MemoryFiles files;
  files["a.molden"] = input;
  const Molden file = read_molden(files, "a.molden");
  const Basis basis(file);
  basis.terms(basis.weights(file.orbitals[0], detect_dialect(file, basis, std::array{0}).dialect));
});

const Target grids("grid", {"-1,0,2.5\n80x80x120", "0 0 0\n"}, [](std::string_view input) {
  Params params{{"origin", take_line(input)}};
  if (!input.empty()) params["size"] = std::string(input);
  const Grid grid = read_grid_request(params, 1, 1).around({{0, 0, 0}, {9, 9, 9}});
  assert(grid.points() > 0);
});

}  // namespace
}  // namespace traygrid::fuzz
