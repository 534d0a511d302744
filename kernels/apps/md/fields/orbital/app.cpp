// `orbital`: one orbital of a Molden file, or the electron density of all.
#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/fields/orbital/dialects.hpp"
#include "kernels/apps/md/fields/planning.hpp"
#include "kernels/formats/molecules/words.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double usual_spacing = 0.2;
constexpr double least_occupation = 1e-8;
constexpr double occupation_rounding = 1e-4;
constexpr std::size_t most_terms = 20'000'000;

// Enough for the most diffuse function, and the same for all orbitals of a file.
double usual_padding(const Molden& file) {
  constexpr double widths = 2.3;
  constexpr double least = 3;
  constexpr double most = 10;
  double exponent = 1;
  for (const Shell& shell : file.shells) {
    for (const Primitive& primitive : shell.primitives) exponent = std::min(exponent, primitive.exponent);
  }
  return std::clamp(widths * bohr / std::sqrt(exponent), least, most);
}

bool has_natural_orbitals(const Molden& file) {
  return std::ranges::any_of(file.orbitals, [](const Orbital& orbital) {
    return std::abs(orbital.occupation - std::round(orbital.occupation)) > occupation_rounding;
  });
}

// A restricted file lists each orbital once, for both spins. The first electron in it is alpha.
void keep_one_spin(Molden& file, bool beta, bool needs_occupations) {
  const auto is_shared = [](const Orbital& orbital) { return orbital.occupation > 1 + occupation_rounding; };
  if (std::ranges::any_of(file.orbitals, &Orbital::beta) || std::ranges::none_of(file.orbitals, is_shared))
    return;
  if (has_natural_orbitals(file) && needs_occupations) {
    throw bad_input(
        "{} has natural orbitals for both spins together, whose occupations do not tell each "
        "spin's share: leave out --spin, or export the orbitals of each spin",
        file.name)
        .in_field("params.spin");
  }
  const bool splits = !has_natural_orbitals(file);
  for (Orbital& orbital : file.orbitals) {
    const double alpha = std::min(orbital.occupation, 1.0);
    if (splits) orbital.occupation = beta ? orbital.occupation - alpha : alpha;
    orbital.beta = beta;
  }
}

// The orbitals that --spin leaves, as indices into the file's.
std::vector<int> orbitals_of_spin(const Molden& file, const Params& params) {
  const auto spin = find_param<std::string>(params, "spin");
  std::vector<int> indices;
  for (int i = 0; i < std::ssize(file.orbitals); ++i) {
    if (!spin || file.orbitals[i].beta == (spin == "beta")) indices.push_back(i);
  }
  if (indices.empty())
    throw bad_input("{} has no {} orbitals: leave out --spin", file.name, *spin).in_field("params.spin");
  return indices;
}

// The occupied orbitals from the highest down, or the others from the lowest up. Natural orbitals have no
// energies worth the name, and go by their occupations.
std::vector<int> from_frontier(const Molden& file, std::vector<int> indices, bool occupied) {
  const bool natural = has_natural_orbitals(file);
  std::erase_if(indices, [&](int i) { return (file.orbitals[i].occupation >= 0.5) != occupied; });
  const int sign = occupied ? -1 : 1;
  std::ranges::sort(indices, {}, [&](int i) {
    const Orbital& orbital = file.orbitals[i];
    return std::tuple(natural ? -sign * orbital.occupation : 0, sign * orbital.energy, orbital.beta,
                      sign * i);
  });
  return indices;
}

int choose_orbital(const Molden& file, std::vector<int> indices, const std::string& choice) {
  const bool homo = choice == "homo" || choice.starts_with("homo-");
  const bool lumo = choice == "lumo" || choice.starts_with("lumo+");
  const std::size_t sign = choice.find_first_of("+-");
  int place = std::max(parse<int>(choice).value_or(0), 0) - 1;
  if (homo || lumo) {
    place = sign == std::string::npos ? 0 : parse<int>(choice.substr(sign + 1)).value_or(-1);
    indices = from_frontier(file, std::move(indices), homo);
  }
  if (place < 0) {
    throw bad_input("--orbital must be a number from 1, homo, lumo, homo-N, lumo+N or density, not '{}'",
                    excerpt(choice))
        .in_field("params.orbital");
  }
  if (place >= std::ssize(indices)) {
    const std::string_view kind = homo ? "occupied " : (lumo ? "unoccupied " : "");
    throw bad_input("there is no orbital '{}': {} has {} {}orbitals to choose from{}", choice, file.name,
                    indices.size(), kind, file.is_cut_short ? ", and is cut short" : "")
        .in_field("params.orbital");
  }
  return indices[place];
}

std::vector<int> choose_orbitals(const Molden& file, const Params& params, const std::string& choice) {
  const bool needs_all_occupied = choice == "density" || choice.starts_with("homo");
  if (needs_all_occupied && file.is_cut_short && file.orbitals.back().occupation > least_occupation)
    throw bad_input("{} is cut short among its occupied orbitals: copy or export it again", file.name);
  std::vector<int> indices = orbitals_of_spin(file, params);
  if (choice != "density") return {choose_orbital(file, indices, choice)};
  std::erase_if(indices, [&](int i) { return file.orbitals[i].occupation < least_occupation; });
  if (indices.empty())
    throw bad_input("{} has no occupied orbitals, and so no density", file.name).in_field("params.orbital");
  return indices;
}

void make_orbital(Field& field, const Molden& file, const Basis& basis, const Dialect& dialect, int index) {
  const Orbital& orbital = file.orbitals[index];
  field.law = Law::gaussians;
  field.terms = basis.terms(basis.weights(orbital, dialect));
  field.legend.title = fmt::format("Traygrid: orbital {} in atomic units, energy {}, occupation {}",
                                   index + 1, orbital.energy, orbital.occupation);
  field.figures = {
      {"orbital_number", index + 1}, {"energy_hartrees", orbital.energy}, {"occupation", orbital.occupation}};
}

void make_density(Field& field, const Molden& file, const Basis& basis, const Dialect& dialect,
                  std::span<const int> indices) {
  field.law = Law::squares;
  field.legend.title = "Traygrid: electron density in atomic units";
  for (const int index : indices) {
    const Orbital& orbital = file.orbitals[index];
    for (Term term : basis.terms(basis.weights(orbital, dialect))) {
      term.weight *= std::sqrt(orbital.occupation);
      term.group = index;
      field.terms.push_back(term);
    }
    field.figures["electrons"] += orbital.occupation;
    if (field.terms.size() > most_terms)
      throw bad_input("the density of {} has more than {} terms: map single orbitals instead", file.name,
                      most_terms);
  }
}

Field read_orbital(const Params& params, const Files& inputs) {
  Molden file = read_molden(inputs, find_param<std::string>(params, "molden").value());
  Field field{.grid = read_grid_request(params, usual_spacing, usual_padding(file)),
              .files = {file.name},
              .warnings = file.warnings};
  for (const Center& center : file.centers) {
    field.legend.nuclei.push_back(
        {to_angstroms(center.position), center.element, static_cast<float>(center.charge)});
    field.bounds.include(to_angstroms(center.position));
  }
  const std::string choice =
      replace_all(lower_case(find_param<std::string>(params, "orbital").value()), " ", "");
  if (const auto spin = find_param<std::string>(params, "spin"))
    keep_one_spin(file, spin == "beta", choice == "density");
  const std::vector<int> indices = choose_orbitals(file, params, choice);
  const Basis basis(file);
  const Reading reading = detect_dialect(file, basis, indices, is_set(params, "as-written"));
  if (reading.is_wrong && !is_set(params, "as-written"))
    throw bad_input("{}; --as-written maps it all the same", *reading.warning).in_field("params.molden");
  if (choice == "density") {
    make_density(field, file, basis, reading.dialect, indices);
  } else {
    make_orbital(field, file, basis, reading.dialect, indices.front());
  }
  field.figures["basis_functions"] = file.functions();
  field.figures["norm_error"] = reading.norm_error;
  if (reading.warning) field.warnings.push_back(*reading.warning);
  return field;
}

struct OrbitalApp : FieldApp<OrbitalApp> {
  static constexpr auto read = read_orbital;

  static tg::Description describe() {
    std::vector<tg::Option> options{
        tg::file_argument("molden", "MOLDEN", "a Molden file with a Gaussian basis and orbitals"),
        {.name = "orbital",
         .type = TG_TEXT,
         .placeholder = "N|homo|lumo",
         .help = "its number in the file, from 1; homo, lumo, homo-N or lumo+N; or "
                 "density, for that of the electrons",
         .fallback = "homo"},
        {.name = "spin",
         .type = TG_CHOICE,
         .placeholder = "NAME",
         .help = "count only the orbitals of this spin",
         .choices = "alpha|beta"},
        tg::flag("as-written",
                 "take the coefficients as the Molden standard means them, whatever the norms")};
    std::ranges::move(grid_options(to_string(usual_spacing), "3 to 10, as the basis needs"),
                      std::back_inserter(options));
    options.push_back(format_option("cube|dx|mrc"));
    return {.name = "orbital",
            .version = 2,
            .summary = "Map a molecular orbital, or the electron density, from a Molden file",
            .example =
                "traygrid run orbital water.molden --orbital homo --out homo\n"
                "traygrid run orbital radical.molden --orbital lumo+1 --spin beta --spacing 0.1 --out map",
            .options = options};
  }
};

}  // namespace
}  // namespace traygrid::md::fields

TRAYGRID_PLUGIN(traygrid::md::fields::OrbitalApp)
