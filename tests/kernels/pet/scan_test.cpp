// Crystal maps and files of events, as programs and people write them.
#include <doctest/doctest.h>

#include <algorithm>
#include <numbers>

#include "common/base/text.hpp"
#include "kernels/apps/pet/scan/events.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/pet/oracle.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid::pet {
namespace {

using namespace std::string_literals;

struct Events {
  std::vector<Vector> ends;
  int delayed = 0;
  std::vector<std::string> warnings;
};

// In three parts, as shards would.
Events events_of(const Files& files, const std::string& name, const std::string& map) {
  const std::vector<Crystal> crystals = read_crystals(files, map);
  const EventFile file{files, name, crystals};
  Events events;
  const EventLayout layout = survey_events(file, events.warnings);
  for (const Records part : Records{0, layout.records}.split(layout.records / 3 + 1)) {
    read_events(file, layout, part, {}, [&](const Event& event) {
      events.ends.insert(events.ends.end(), {event.line.from, event.line.to});
      events.delayed += event.is_delayed ? 1 : 0;
    });
  }
  return events;
}

struct Folder {
  Folder() {
    files["map.txt"] = scanner.map();
    files["scanner.lut"] = scanner.look_up_table();
    for (const Line& line : scanner.lines(pairs)) ends.insert(ends.end(), {line.from, line.to});
  }

  Events read(const std::string& name, std::string bytes, const std::string& map = "map.txt") {
    files[name] = std::move(bytes);
    return events_of(files, name, map);
  }

  std::vector<Crystal> read_map(std::string bytes, const std::string& name = "other.txt") {
    files[name] = std::move(bytes);
    return read_crystals(files, name);
  }

  oracle::Cylinder scanner;
  std::vector<oracle::Cylinder::Pair> pairs = scanner.record({{}, 10}, 300);
  std::vector<Vector> ends;
  MemoryFiles files;
};

TEST_CASE_FIXTURE(Folder, "a SAFIR file may have time marks, delayed events and a truncated end") {
  std::string bytes = scanner.safir(pairs);
  bytes[32 + 7] = '\x40';
  bytes.insert(32 + 8, "\x05\0\0\0\0\0\0\x80"s);
  const Events events = read("scan", bytes + "abc");
  CHECK(events.ends == ends);
  CHECK(events.delayed == 1);
  CHECK(events.warnings == std::vector{"scan is truncated: its last 3 bytes were left out"s});
}

TEST_CASE_FIXTURE(Folder, "layers have four bits in SAFIR's records, and three in NeuroLF's") {
  for (int crystal = 0; crystal < 8; ++crystal)
    files["layers.txt"] += fmt::format("0,{},{},{},0,0\n", crystal / 2, crystal % 2, crystal);
  const auto file = [](std::string header, char layers) {
    header.resize(32);
    return header + "\0\0\1\0\2\0"s + layers + '\0';
  };
  const std::vector<Vector> expected{{2, 0, 0}, {5, 0, 0}};
  CHECK(read("scan", file("MUPET CListModeData", '\x10'), "layers.txt").ends == expected);
  CHECK(read("scan", file("NeuroLF CListModeData", '\x08'), "layers.txt").ends == expected);
}

TEST_CASE_FIXTURE(Folder, "each of YRT-PET's six kinds of record is recognised, even in a truncated file") {
  for (int kind = 0; kind < 6; ++kind) {
    CAPTURE(kind);
    const std::string bytes = oracle::Cylinder::lm_dat(pairs, kind / 2, kind % 2 == 1);
    const Events events = read("scan.lmDat", bytes, "scanner.lut");
    CHECK(events.ends == ends);
    CHECK(events.warnings.size() == (kind >= 2 ? 1 : 0) + kind % 2);
    CHECK(read("scan.LMDAT", bytes + bytes.substr(0, 8)).ends == ends);
  }
}

TEST_CASE_FIXTURE(Folder, "end points read alike however they were saved") {
  const std::vector<Vector> expected{{1.5F, 2, 3}, {4, 5, -6}, {7, 8, 9}, {10, 11, 12}};
  for (const char* text : {
           "1.5,2,3,4,5,-6\n7,8,9,10,11,12",
           "\uFEFFx1_mm,y1_mm,z1_mm,x2_mm,y2_mm,z2_mm,delayed\r\n1.5,2,3,4,5,-6,0\r\n7,8,9,10,11,12,"
           "0\r\n\r\n",
           "# made by a script\n  1.5e0 2 3   4 5 -6 \n\n# more\n+7 8 9 10 11 12 # last\n",
           "Scan 3\n\"x1\";\"y1\";\"z1\";\"x2\";\"y2\";\"z2\"\n1,5;2;3;4;5;-6\n7;8;9;10;11;12\n;;;;;\n",
           "1,5\t2\t3\t4\t5\t-6\r7\t8\t9\t10\t11\t12\r",
           ",X1 (mm),X2 (mm),Y1 (mm),Y2 (mm),Z1 (mm),Z2 "
           "(mm),delayed\n0,1.5,4,2,5,3,-6,False\n1,7,10,8,11,9,12,False\n",
           "time,x1,y1,z1,x2,y2,z2\n5,1.5,2,3,4,5,-6\n6,7,8,9,10,11,12\n",
           "kind,x1,y1,z1,x2,y2,z2,volume\nscatter,1.5,2,3,4,5,-6,head\nrandom,7,8,9,10,11,12,bed",
           "1.5,2,3,4,5,-6\n7,8,9,10,11,12\n13,14,-",
       }) {
    CAPTURE(std::string(text));
    const Events events = read("lines.csv", text);
    CHECK(events.ends == expected);
    CHECK(events.delayed == 0);
  }
  const std::string gzipped =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x33\xd4\x33\xd5\x31\xd2\x31\xd6\x31\xd1\x31\xd5\xd1\x35\xe3\x32\xd7\xb1\xd0\xb1\xd4\x31\x34\xd0\x31\x34\xd4\x31\x34\xe2\x02\x00\xd8\xc4\x19\x20\x1e\x00\x00\x00"s;
  CHECK(read("lines.csv.gz", gzipped).ends == expected);
  CHECK(read("lines.csv", "1 2 3 4 5 6 1\n1 2 3 4 5 6 0\n").delayed == 1);
}

TEST_CASE_FIXTURE(Folder, "bad events are refused with their place") {
  CHECK_REFUSED(read("a.csv", "1,2,3,4,5,6\n1,2,nan,4,5,6\n"), "a.csv line 2: 'nan' is not a number");
  CHECK_REFUSED(read("a.csv", "1,2,3,4,5,6\n1,2,,4,5,6\n"), "a.csv line 2: it has 5 numbers");
  CHECK_REFUSED(read("a.csv", "1,?,3,4,5,6\n1,2,3,4,5,6\n"), "a.csv line 1: '?' is not a number");
  CHECK_REFUSED(read("a.csv", "x1,y1,z1,x2,y2,z2\nNaN,2,3,4,5,6\n1,2,3,4,5,6\n"), "line 2: 'NaN' is not");
  CHECK_REFUSED(read("a.csv", "1,2,3,4,5,6\n#N/A,2,3,4,5,6\n"), "line 2: '#N/A' is not a number");
  CHECK_REFUSED(read("a.csv", "1,2,3,4,5,6,7\n"), "column 7 is taken for 'delayed'");
  CHECK_REFUSED(read("a.csv", "1,2,3,4,5,6e30\n"), "millimetres");
  CHECK_REFUSED(read("a.csv", scanner.map()), "an event has six");
  CHECK_REFUSED(read("a.csv", ""), "a.csv holds no events");
  CHECK_REFUSED(
      read("a.lmDat.gz",
           "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\x40\x00\x00\x6f\xc6\xd5\x7b\x0c\x00\x00\x00"s),
      "gunzip");
  CHECK_REFUSED(read("a.bin", oracle::Cylinder::lm_dat(pairs)), "must end in .lmDat");
  CHECK_REFUSED(read("a.safir", scanner.safir({})), "holds no events");
  CHECK_REFUSED(read("a.safir", scanner.safir(pairs), "scanner.lut"), "by ring and detector");
  pairs[6][1] = 12 * 48 + 3;
  CHECK_REFUSED(read("a.safir", scanner.safir(pairs)),
                "a.safir record 7: the crystal map has no ring 12, detector 3");
  CHECK_REFUSED(read("a.lmDat", oracle::Cylinder::lm_dat(pairs)), "a.lmDat record 7: it names crystal 579");
}

TEST_CASE_FIXTURE(Folder, "crystal maps read alike however they were saved") {
  const std::vector<Crystal> expected = read_crystals(files, "map.txt");
  const std::string bare = scanner.map().substr(scanner.map().find('\n') + 1);
  std::string points;
  std::string turned = "z x y detector ring\n";
  for (const Crystal& crystal : expected) {
    const auto [x, y, z] = crystal.position;
    const Address& address = crystal.address;
    points += fmt::format("{} {} {}\n", x, y, z);
    turned.insert(turned.find('\n') + 1,
                  fmt::format("{} {} {} {} {}\n", z, x, y, address.detector, address.ring));
  }
  for (const std::string& text :
       {"\uFEFF" + replace_all(scanner.map(), "\n", "\t\r\n"), replace_all(bare, "\t", ", "),
        replace_all(replace_all(bare, "\t", ";"), ".", ","), points, turned})
    CHECK(std::ranges::equal(read_map(text), expected, {}, &Crystal::position, &Crystal::position));
}

TEST_CASE_FIXTURE(Folder, "bad crystal maps are refused") {
  CHECK_REFUSED(read_map(scanner.map() + "3 4 0 0 0\n"), "lists ring 3, detector 4, layer 0 twice");
  CHECK_REFUSED(read_map(scanner.map() + "30 4 0 0\n"), "other.txt line 578");
  CHECK_REFUSED(read_map(scanner.map() + "30 4 0 0 -"), "line 578: the file is truncated");
  CHECK_REFUSED(read_map("ring det x y\n0 0 1 2\n"), "only some of x, y and z");
  CHECK_REFUSED(read_map("0.5 1 2 3 4\n"), "0.5 is no number of a ring");
  CHECK_REFUSED(read_map("0 1 2 3 4\n"), "has 1 crystals");
  CHECK_REFUSED(read_map("ring det x y z\n"), "does not begin with rows");
  CHECK_REFUSED(read_map(scanner.look_up_table() + "x", "a.lut"), "truncated");
  CHECK_REFUSED(read_map(std::string(240, '\xff'), "a.lut"), "a.lut crystal 0");
  CHECK_REFUSED(read_map("{}", "scanner.json"), "detCoord");
}

TEST_CASE_FIXTURE(Folder, "faces are found on cylinders, lone rings and panels") {
  const double chord = 2 * scanner.radius_mm * std::sin(std::numbers::pi / scanner.detectors);
  for (const int rings : {12, 1}) {
    scanner.rings = rings;
    std::vector<Crystal> crystals = read_map(scanner.map());
    CHECK(measure_faces(crystals) == doctest::Approx(chord).epsilon(1e-4));
    CHECK(std::ranges::all_of(crystals, [&](const Crystal& crystal) {
      const double outward =
          dot(crystal.face, {crystal.position[0], crystal.position[1], 0}) / scanner.radius_mm;
      return std::abs(std::abs(outward) / (chord * (rings > 1 ? scanner.ring_mm : chord)) - 1) < 0.01;
    }));
  }
  std::string panels;
  for (int i = 0; i < 200; ++i)
    panels += fmt::format("{} {} {}\n", 2 * (i % 10), i / 100 * 50, 3 * (i / 10 % 10));
  std::vector<Crystal> crystals = read_map(panels);
  CHECK(measure_faces(crystals) == 2);
  CHECK(std::ranges::all_of(crystals, [](const Crystal& crystal) { return std::abs(crystal.face[1]) == 6; }));
}

TEST_CASE("subsets are even, whatever period a file has") {
  for (const int period : {1, 2, 8, 10}) {
    int found = 0;
    for (std::uint64_t record = 0; record < 8000; ++record)
      found += Subset{3, 8}.has(record * period) ? 1 : 0;
    CHECK(std::abs(found - 1000) < 10);
  }
}

TEST_CASE("the real SAFIR file has the end points that STIR lists" * needs_reference_data()) {
  const std::string folder = reference_folder + "pet/";
  const std::string map = folder + "crystal_map_front.txt";
  const Events events = events_of(LocalFiles(), folder + "point_5.clm.safir", map);
  CHECK(events.ends.size() == 2 * 35'887);
  CHECK(events.delayed == 43);
  const std::vector<Vector> listed = events_of(LocalFiles(), folder + "point_5_first500.csv", map).ends;
  REQUIRE(listed.size() == 1000);
  CHECK(std::ranges::equal(listed, std::span(events.ends).first(1000)));
}

}  // namespace
}  // namespace traygrid::pet
