// `potential` and `density` against their formulas in double precision, and the plumbing of all fields.
#include <random>

#include "kernels/apps/md/fields/grid_file.hpp"
#include "kernels/apps/md/fields/slab_sums.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/kernels/md/fields/results.hpp"
#include "tests/kernels/md/molecules.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid::md::fields {
namespace {

const Pool large_pool = eager_pool(7, 7);

double squared_distance(const Vector& a, const Vector& b) {
  const Vector gap{a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return dot(gap, gap);
}

// Charges that drift along x from frame to frame, as a.pqr and a.xyz. Their numbers are exact in both.
struct Cloud {
  Cloud(int atoms, int frame_count, const Vector& corner = {-3, 2, -104}) {
    std::mt19937 random(atoms);
    const auto eighths = [&](std::size_t most) { return static_cast<double>(random() % (8 * most)) / 8; };
    frames.resize(frame_count);
    for (int frame = 0; frame < frame_count; ++frame) {
      files["a.xyz"] += fmt::format("{}\n\n", atoms);
      for (int atom = 0; atom < atoms; ++atom) {
        const auto [x, y, z] = frames[frame].emplace_back(Vector{
            corner[0] + eighths(6) + eighths(frame + 1), corner[1] + eighths(9), corner[2] + eighths(13)});
        const char* name = atom % 2 == 0 ? "C" : "O";
        files["a.xyz"] += fmt::format("{} {} {} {}\n", name, x, y, z);
        if (frame > 0) continue;
        files["a.pqr"] += fmt::format("ATOM  {:5}  {:3} UNK  {:4}    {:8.3f}{:8.3f}{:8.3f} {:7.4f} 1.5000\n",
                                      atom + 1, name, 1, x, y, z, charges.emplace_back(eighths(2) - 1));
      }
    }
  }

  // The mean over the frames of the sum over the atoms of `law(atom, squared distance)`.
  auto field(auto law) const {
    return [this, law](const Vector& point) {
      double sum = 0;
      for (const std::vector<Vector>& frame : frames) {
        for (std::size_t atom = 0; atom < frame.size(); ++atom)
          sum += law(atom, squared_distance(point, frame[atom]));
      }
      return sum / static_cast<double>(frames.size());
    };
  }

  auto potential() const {
    return field([this](std::size_t atom, double r2) { return r2 > 0 ? charges[atom] / std::sqrt(r2) : 0; });
  }
  auto density(double sigma) const {
    return field([sigma](std::size_t /*atom*/, double r2) { return std::exp(-r2 / (2 * sigma * sigma)); });
  }

  std::vector<std::vector<Vector>> frames;
  std::vector<double> charges;
  MemoryFiles files;
};

Bounds bounds_of(const std::vector<Sample>& samples) { return {samples.front().point, samples.back().point}; }

TEST_CASE("the potential is Coulomb's sum, and leaves out an atom that lies on the point") {
  const Cloud cloud(301, 1);
  const Params params{{"structure", "a.pqr"s}, {"spacing", 0.5}, {"padding", 1.0}};
  const auto samples = read_dx(run("potential", params, cloud.files).outputs.at("potential.dx"));
  REQUIRE(std::ranges::any_of(
      samples, [&](const Sample& sample) { return std::ranges::count(cloud.frames[0], sample.point) > 0; }));
  CHECK(worst_error(samples, cloud.potential(), 0.1) < 1e-4);
  CHECK(bounds_of(samples).low == Vector{-4, 1, -105});
  CHECK(bounds_of(samples).high == Vector{5, 12, -90});
}

TEST_CASE("the density is the sum of the atoms' Gaussians, down to its faintest values") {
  const Cloud cloud(140, 1);
  const AppResult result =
      run("density", {{"structure", "a.pqr"s}, {"sigma", 0.6}, {"spacing", 0.5}, {"padding", 4.0}},
          cloud.files, large_pool);
  CHECK(worst_error(read_mrc(result, "density.mrc"), cloud.density(0.6), 1e-12) < 1e-4);
  CHECK(result.outputs.at("preview.png").substr(1, 3) == "PNG");
}

TEST_CASE("a density takes a selection, and weights") {
  const Cloud cloud(10, 1);
  const Params params{
      {"structure", "a.pqr"s}, {"select", "name O"s}, {"weight", "atomic-number"s}, {"format", "dx"s}};
  const auto oxygen =
      cloud.field([](std::size_t atom, double r2) { return atom % 2 == 1 ? 8 * std::exp(-r2 / 8) : 0; });
  CHECK(worst_error(read_dx(run("density", params, cloud.files).outputs.at("density.dx")), oxygen, 1e-12) <
        1e-4);
}

TEST_CASE("a trajectory is averaged in parts, on a grid that encloses every frame") {
  const Cloud cloud(20, 9);
  Params params{{"structure", "a.pqr"s},
                {"trajectory", "a.xyz"s},
                {"spacing", 0.25},
                {"padding", 0.0},
                {"format", "mrc"s}};
  const AppResult result = run("potential", params, cloud.files, large_pool);
  REQUIRE(result.packs.size() == 3);
  CHECK(result.packs[1] > 1);
  CHECK(result.figures.at("frames") == 9);
  const auto samples = read_mrc(result, "potential.mrc");
  CHECK(worst_error(samples, cloud.potential(), 0.1) < 1e-4);
  for (const std::vector<Vector>& frame : cloud.frames)
    CHECK(std::ranges::max(frame)[0] <= bounds_of(samples).high[0]);

  params["spacing"] = 1.0;
  CHECK(worst_error(read_mrc(run("density", params, cloud.files), "density.mrc"), cloud.density(2), 1e-12) <
        1e-4);
}

// The frames of a rigid body that turns about z and drifts.
std::vector<Positions> turning(const Positions& shape, int count = 12) {
  std::vector<Positions> frames(count, shape);
  for (int frame = 0; frame < count; ++frame) {
    const double cosine = std::cos(0.9 * frame);
    const double sine = std::sin(0.9 * frame);
    for (Position& p : frames[frame])
      p = to_position(
          {cosine * p[0] - sine * p[1] + 7.0 * frame, sine * p[0] + cosine * p[1], p[2] - 11.0 * frame});
  }
  return frames;
}

double value_at(const char* app, Params params, const Files& files, const std::string& point) {
  return run(app, at_point(std::move(params), point), files).figures.at("maximum");
}

TEST_CASE("a solute is made whole and fitted before its potential is averaged") {
  const Positions rod{{0, 0, 0}, {2.7F, 1, 0}, {5.3F, 0, 1}, {8, 0, 0}};
  MemoryFiles files;
  for (int atom = 0; atom < 4; ++atom)
    files["a.pqr"] +=
        fmt::format("ATOM {0} C{0} LIG 1 0 0 0 {1} 1.7\n", atom + 1, std::array{1, 0, 0, -1}[atom]);
  files["free.dcd"] = DcdWriter::write(turning(rod));
  files["wrapped.dcd"] = DcdWriter::write(wrapped(turning(rod)), {.cell = slanted_cell_numbers});
  for (const auto& name : {"free.dcd"s, "wrapped.dcd"s}) {
    Params params{{"structure", "a.pqr"s}, {"trajectory", name}};
    CHECK(value_at("potential", params, files, "10,0,0") == doctest::Approx(-0.4).epsilon(1e-4));
    params["no-fit"] = true;
    CHECK(value_at("potential", params, files, "10,0,0") > -0.1);
  }
}

TEST_CASE("water is mapped around its protein, wherever the file has put either") {
  std::vector<Named> atoms = alpha_carbons(two_helices(6));
  const std::vector<Named> water = waters({{-8, 0, 5}, {-8, 0, 25}});
  atoms.insert(atoms.end(), water.begin(), water.end());
  Positions shape(atoms.size());
  std::ranges::transform(atoms, shape.begin(), [](const Named& atom) {
    return to_position(plus(to_vector(atom.position), {20, 15, 5}));
  });
  MemoryFiles files;
  files["a.gro"] = gro_of(atoms, 60);
  files["a.dcd"] = DcdWriter::write(wrapped(turning(shape)), {.cell = slanted_cell_numbers});
  Params params{{"structure", "a.gro"s}, {"trajectory", "a.dcd"s}, {"select", "name OW"s}, {"sigma", 1.0}};
  CHECK(value_at("density", params, files, "12,15,10") == doctest::Approx(1).epsilon(1e-4));
  const AppResult whole = run("density", params, files, large_pool);
  CHECK(whole.figures.at("maximum") == doctest::Approx(1).epsilon(1e-4));
  CHECK(whole.figures.at("points") < 40'000);
  params["fit"] = "resid 1 to 8"s;
  CHECK(value_at("density", params, files, "12,15,30") == doctest::Approx(1).epsilon(1e-4));
}

TEST_CASE("a density has the images of a slanted cell, however far the atoms have strayed") {
  std::mt19937 random(4);
  std::uniform_real_distribution<float> anywhere(-300, 300);
  std::vector<Positions> frames(9, Positions(40));
  for (Positions& frame : frames) {
    for (Position& position : frame) position = {anywhere(random), anywhere(random), anywhere(random)};
  }
  const Lattice lattice(slanted_cell);
  const auto expected = [&](const Vector& point) {
    double sum = 0;
    for (const Positions& frame : frames) {
      for (const Position& position : frame)
        sum += std::exp(-std::pow(lattice.distance(to_position(point), position), 2) / 32);
    }
    return sum / 9;
  };
  for (const auto& written : {frames, wrapped(frames)}) {
    MemoryFiles files;
    files["a.dcd"] = DcdWriter::write(written, {.cell = slanted_cell_numbers});
    Params params{{"structure", "a.dcd"s}, {"trajectory", "a.dcd"s}, {"sigma", 4.0}, {"spacing", 8.0}};
    CHECK(worst_error(read_mrc(run("density", params, files, large_pool), "density.mrc"), expected, 1e-3) <
          1e-3);
    params["no-images"] = true;
    CHECK(run("density", params, files).figures.at("minimum") < 1e-9);
  }
}

TEST_CASE("a crystal structure's cell gives no images, nor one that atoms overlap in") {
  MemoryFiles files;
  const std::string water = "HETATM    1  O   HOH A   1       1.000   1.000   1.000\n";
  files["box.pdb"] = "CRYST1   30.000   30.000   30.000  90.00  90.00  90.00 P 1\n" + water;
  files["crystal.pdb"] = "CRYST1   30.000   30.000   30.000  90.00  90.00  90.00 P 21 21 21\n" + water;
  CHECK(value_at("density", {{"structure", "box.pdb"s}}, files, "31,1,1") == doctest::Approx(1));
  CHECK(value_at("density", {{"structure", "crystal.pdb"s}}, files, "31,1,1") == 0);

  std::vector<Named> atoms = alpha_carbons({{5, 5, 15}});
  for (int i = 0; i < 8; ++i) {
    const std::vector<Named> pair =
        waters({{1, 3.0F * static_cast<float>(i), 1}, {31, 3.0F * static_cast<float>(i), 1}});
    atoms.insert(atoms.end(), pair.begin(), pair.end());
  }
  files["turned.gro"] = gro_of(atoms, 30);
  CHECK(value_at("density", {{"structure", "turned.gro"s}, {"select", "name OW"s}, {"sigma", 0.3}}, files,
                 "1,3,1") == doctest::Approx(1));
  CHECK_MENTIONS(refusal("rdf", {{"trajectory", "turned.gro"s}}, files),
                 "overlap with their periodic images");
}

TEST_CASE("a selection by distance is made in each frame") {
  MemoryFiles files;
  files["a.xyz"] = "3\n\nNa 0 0 0\nO 3 0 0\nO 30 0 0\n3\n\nNa 0 0 0\nO 0 30 0\nO 3 0 0\n";
  Params params{{"structure", "a.xyz"s}, {"trajectory", "a.xyz"s}, {"select", "exwithin 4 of name Na"s}};
  CHECK(run("density", params, files).figures.at("maximum") == doctest::Approx(1));
  params["no-update"] = true;
  CHECK(value_at("density", params, files, "3,0,0") == doctest::Approx(0.5));
}

TEST_CASE("no mass is made up for a bead") {
  MemoryFiles files;
  files["a.gro"] = gro_of({{"W", "W", true, {}}}, 90);
  CHECK_MENTIONS(refusal("density", {{"structure", "a.gro"s}, {"weight", "mass"s}}, files), "--weight one");
}

TEST_CASE("more terms than one batch holds add up") {
  const Cloud cloud(7001, 20);
  const Params params{{"structure", "a.pqr"s},
                      {"trajectory", "a.xyz"s},
                      {"origin", "0,5,-100"s},
                      {"size", "2,1,3"s},
                      {"format", "mrc"s}};
  CHECK(worst_error(read_mrc(run("potential", params, cloud.files), "potential.mrc"), cloud.potential(),
                    0.1) < 1e-4);
  CHECK(worst_error(read_mrc(run("density", params, cloud.files), "density.mrc"), cloud.density(2), 0) <
        1e-5);
}

TEST_CASE("a group is squared whole, and leaves nothing to the next, however many batches it fills") {
  const auto device = open_device_under_test();
  const auto summation = make_summation(*device);
  const Layout one_point{.law = Law::squares};
  SlabSums sums(*summation, one_point, 0, device->threads());
  for (const std::size_t count :
       {2 * most_batch_terms + 500, std::size_t{0}, most_batch_terms, std::size_t{3}}) {
    std::array square{1.0};
    sums.add(std::vector(count, PlacedTerm{.weight = 1}));
    sums.add_squares_to(square);
    CHECK(square[0] == doctest::Approx(1 + count * count));
  }
}

TEST_CASE("sums that take several launches equal those that take one") {
  std::vector<PlacedTerm> terms(700);
  std::mt19937 random(2);
  std::uniform_real_distribution<float> place(0, 9);
  for (PlacedTerm& term : terms)
    term = {{place(random), place(random), place(random)}, place(random), {0, 2, 0}, 0.2F};
  const Patch patch{.first = {-2, 0, 1}, .size = {17, 9, 18}};
  const auto device = open_device_under_test();
  const auto sums_of = [&](std::int64_t launch_evaluations) {
    const auto summation = make_summation(*device, launch_evaluations);
    std::vector<float> values(std::size_t{2} * 17 * 9 * 18, -1);
    summation->coulomb(terms, patch, 0, std::span(values).first(values.size() / 2));
    summation->gaussians(terms, patch, std::span(values).last(values.size() / 2));
    return values;
  };
  CHECK(std::ranges::equal(sums_of(100'000), sums_of(usual_launch_evaluations),
                           [](float a, float b) { return b > 0 && std::abs(a - b) < 1e-5 * b; }));
}

TEST_CASE("a file of several frames stands for its first, with a warning") {
  Cloud cloud(5, 3);
  const AppResult result = run("density", {{"structure", "a.xyz"s}}, cloud.files);
  CHECK_MENTIONS(result.warnings.at(0), "add --trajectory a.xyz");
  cloud.frames.resize(1);
  CHECK(worst_error(read_mrc(result, "density.mrc"), cloud.density(2), 1e-12) < 1e-4);
}

TEST_CASE("the slabs leave no trace in a text file") {
  const Cloud cloud(9, 1);
  const Params params{{"structure", "a.pqr"s}, {"size", "50,47,53"s}};
  const AppResult few = run("potential", params, cloud.files);
  const AppResult many = run("potential", params, cloud.files, large_pool);
  REQUIRE(few.packs[0] < many.packs[0]);
  CHECK((few.outputs == many.outputs));
}

TEST_CASE("values are printed as printf prints them") {
  std::vector<float> values{0, 1, -1, 9.999995F, 9.9999949F, 0.1F, 1e10F, 1.2e-38F, -3.4e38F};
  std::mt19937 random(1);
  while (values.size() < 6000)
    values.push_back(
        std::ldexp(std::normal_distribution<float>()(random), static_cast<int>(random() % 100) - 100));
  std::string expected;
  for (std::size_t i = 0; i < values.size(); ++i)
    expected += fmt::format("{:13.5E}{}", values[i], i % 6 == 5 ? "\n" : "");
  MemoryFiles files;
  GridFile{{.size = {1, 2, 3000}}, GridFormat::cube}.write_piece(values, 0, files, "piece");
  CHECK((files["piece"] == expected));
}

TEST_CASE("two runs of a pack agree unless a value differs by more than rounding") {
  const auto agree = std::bind_front(replicas_agree, "potential");
  const std::string text = "md.fields.WriteSlab-1-1-0";
  CHECK(agree(text, "  1.00000E+00 -2.00000E-09\n", "  9.99999E-01  1.00000E-09\n"));
  CHECK(!agree(text, "  1.00000E+00  2.00000E-03\n", "  1.00000E+00  3.00000E-03\n"));
  CHECK(!agree(text, "  1.00000E+00\n", "          nan\n"));
  CHECK(agree("md.fields.WriteSlab-0-1-0.f32", bytes_of(std::array{1e-9F}), bytes_of(std::array{-1e-9F})));
  CHECK(!agree("md.fields.SumSlab-0-1-0.f32", bytes_of(std::array{1.0F, 2.0F}),
               bytes_of(std::array{1.0F, 2.01F})));
}

TEST_CASE("bad options and a structure without charges are refused, with the way out") {
  const Cloud cloud(5, 1);
  const auto with = [&](const std::string& name, const Value& value) {
    return refusal("potential", {{name, value}, {"structure", "a.pqr"s}}, cloud.files);
  };
  CHECK_MENTIONS(with("structure", "a.xyz"s), "pdb2pqr");
  CHECK_MENTIONS(with("spacing", 0.0), "--spacing must be from");
  CHECK_MENTIONS(with("spacing", 0.002), "widen --spacing");
  CHECK_MENTIONS(with("origin", "1,2"s), "three lengths");
  CHECK_MENTIONS(with("origin", "0,500,0"s), "give --size");
  CHECK_MENTIONS(with("size", "10,10,2.5"s), "count the points");
  CHECK_MENTIONS(with("size", "4000"s), "smaller --size");
}

TEST_CASE("adenylate kinase has its known potential and density" * needs_reference_data()) {
  const Params params{{"structure", reference_folder + "md/adk_open.pqr"}};
  const std::map<std::string, double> known{
      {"0,0,0", -0.102619}, {"40,0,0", -0.088034}, {"0,-30,25", -0.088181}, {"100,100,100", -0.026407}};
  for (const auto& [point, value] : known) {
    const AppResult result = run("potential", at_point(params, point), LocalFiles());
    CHECK(std::abs(read_dx(result.outputs.at("potential.dx")).at(0).value - value) < 2e-6);
    CHECK(result.figures.at("charge") == -4);
  }
  CHECK(
      std::abs(read_mrc(run("density", at_point(params, "0,0,0"), LocalFiles()), "density.mrc").at(0).value -
               2.42663) < 1e-5);
}

}  // namespace
}  // namespace traygrid::md::fields
