// Tables of the crystals' efficiencies, as programs and people write them.
#include "kernels/apps/pet/scan/efficiencies.hpp"

#include <doctest/doctest.h>

#include "common/base/text.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/pet/oracle.hpp"

namespace traygrid::pet {
namespace {

struct Normalisation {
  static constexpr oracle::Cylinder scanner{.rings = 3, .detectors = 10, .radius_mm = 10};

  Normalisation() {
    files["map.txt"] = scanner.map();
    files["scanner.lut"] = scanner.look_up_table();
    for (int crystal = 0; crystal < 30; ++crystal)
      values.push_back(crystal == 4 ? 0 : 1 - static_cast<float>(crystal) / 64);
  }

  // `form` may have {value}, {number}, {from_one}, {ring}, {det} and {place}.
  std::string table(const std::string& form, bool is_reversed = false) const {
    std::string text;
    for (int row = 0; row < 30; ++row) {
      const int crystal = is_reversed ? 29 - row : row;
      const auto [x, y, z] = scanner.position(crystal);
      text += fmt::format(fmt::runtime(form), fmt::arg("value", values[crystal]), fmt::arg("number", crystal),
                          fmt::arg("from_one", crystal + 1), fmt::arg("ring", crystal / 10),
                          fmt::arg("det", crystal % 10),
                          fmt::arg("place", fmt::format("{:.1f} {:.1f} {:.1f}", x, y, z)));
    }
    return text;
  }

  std::vector<float> read(const std::string& text, const std::string& map = "map.txt",
                          bool is_counted = false) {
    files["table"] = text;
    std::vector<Crystal> crystals = read_crystals(files, map);
    measure_faces(crystals);
    return read_efficiencies(files, "table", crystals, is_counted);
  }

  MemoryFiles files;
  std::vector<float> values;
};

TEST_CASE_FIXTURE(Normalisation, "efficiencies read alike however their table names the crystals") {
  std::string rings;
  for (int crystal = 0; crystal < 30; ++crystal)
    rings += fmt::format("{}{}", values[crystal], crystal % 10 == 9 ? '\n' : ',');
  const std::string numbers = "0,1,2,3,4,5,6,7,8,9\n";
  std::string indexed_rings = ',' + numbers;
  std::string from_one;
  for (int crystal = 0; crystal < 30; ++crystal) {
    if (crystal % 10 == 0) indexed_rings += std::to_string(crystal / 10);
    indexed_rings += fmt::format(",{}{}", values[crystal], crystal % 10 == 9 ? "\n" : "");
    from_one += fmt::format("{} {} {}\n", crystal / 10 + 1, crystal % 10 + 1, values[crystal]);
  }
  for (const std::string& text :
       {"0\n" + table("{value}\n"), ",0\n" + table("{number},{value:.6f}\n"), numbers + rings, indexed_rings,
        from_one, table("{value}\n"), table("{value} "), rings,
        "\xEF\xBB\xBFNormalisation of 2026\r\n\r\nEfficiency\r\n" +
            replace_all(table("{value}\r\n"), ".", ","),
        table("{number},{value}\n", true), ",efficiency\n" + table("{number},{value}\n"),
        "Crystal ID;Efficiency\n" + replace_all(table("{from_one};{value}\n\n"), ".", ","),
        table("{ring}\t{det}\t{value}\n", true), table("{ring} {det} 0 {value}\n"),
        "EFF,crystal,det,ring,note\n" + table("{value},{number},{det},{ring},good\n", true),
        table("{place} {value}\n", true),
        "#ring det x y z efficiency\n" + table("{ring} {det} {place} {value}\n")}) {
    CAPTURE(text);
    CHECK(read(text) == values);
    CHECK(read(text, "scanner.lut", true) == values);
  }
}

TEST_CASE_FIXTURE(Normalisation, "a plain list of efficiencies follows the rows of the crystal map") {
  files["backwards.txt"] = table("{ring} {det} {place}\n", true);
  CHECK(read(table("{value}\n", true), "backwards.txt") == values);
  CHECK_REFUSED(read(table("{value}\n", true), "backwards.txt", true), "which differ");
  CHECK(read(table("{ring} {det} {value}\n"), "backwards.txt", true) == values);
}

TEST_CASE_FIXTURE(Normalisation, "a table of efficiencies that cannot be right is refused") {
  CHECK_REFUSED(read(table("{value}\n") + "1\n"), "has 31 efficiencies, but the crystal map has 30");
  CHECK_REFUSED(read("0 0 0.5\n"), "has 1 efficiencies");
  CHECK_REFUSED(read(table("{ring} {det} {value}\n") + "0 0 1\n"), "line 31: an earlier row");
  CHECK_REFUSED(read(table("{ring} {from_one} {value}\n")), "no ring 1, detector 11");
  CHECK_REFUSED(read(table("{number}0 {value}\n")), "this scanner's table");
  CHECK_REFUSED(read(table("{value}e2\n")), "percentages");
  CHECK_REFUSED(read(table("-{value}\n")), "is no efficiency");
  CHECK_REFUSED(read(table("0\n")), "all efficiencies");
  CHECK_REFUSED(read("1\nnan\n"), "line 2: 'nan' is not a number");
  CHECK_REFUSED(read(scanner.map()), "no column is named 'efficiency'");
}

}  // namespace
}  // namespace traygrid::pet
