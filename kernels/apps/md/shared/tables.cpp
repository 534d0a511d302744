#include "kernels/apps/md/shared/tables.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/plot.hpp"

namespace traygrid::md {
namespace {

constexpr std::uint64_t most_plotted_points = 2000;

// Values that are not finite are left out. A point of the curve that has no others is NaN.
class SeriesSums {
 public:
  SeriesSums(const FrameNumbers& frames, std::uint64_t frames_a_point)
      : counts_((frames.count + frames_a_point - 1) / frames_a_point) {
    const auto step = static_cast<double>(frames.step);
    const auto width = static_cast<double>(frames_a_point);
    sums_.curve = {.values = std::vector<double>(counts_.size()),
                   .first_x = static_cast<double>(frames.first) + step * (width - 1) / 2,
                   .step_x = step * width};
  }

  void add(std::uint64_t point, double value) {
    if (!std::isfinite(value)) return;
    sums_.mean += value;
    sums_.least = std::min(sums_.least, value);
    sums_.most = std::max(sums_.most, value);
    sums_.curve.values[point] += value;
    ++counts_[point];
  }

  Series averaged() const {
    Series series = sums_;
    series.mean /= std::reduce(counts_.begin(), counts_.end());
    std::ranges::transform(sums_.curve.values, counts_, series.curve.values.begin(), std::divides());
    return series;
  }

 private:
  std::vector<double> counts_;
  Series sums_;
};

bool tells_residues_apart(const Structure& structure, const Selection& atoms, std::string Atom::*chain) {
  std::set<std::tuple<int, char, std::string_view, std::string_view>> labels;
  int last_residue = -1;
  return std::ranges::all_of(atoms, [&](int index) {
    const Atom& atom = structure.atoms[index];
    return std::exchange(last_residue, atom.residue) == atom.residue ||
           labels.emplace(atom.residue_number, atom.insertion, atom.residue_name, atom.*chain).second;
  });
}

}  // namespace

FrameNumbers FrameNumbers::of(const Run& run) {
  const std::uint64_t first = run.frames.front().place;
  return {first, run.frames.size() > 1 ? run.frames[1].place - first : 1, run.frames.size()};
}

std::vector<Series> write_by_frame(tg::Plan& plan, const std::string& name,
                                   const std::vector<std::string>& columns, const FrameNumbers& frames,
                                   const std::vector<tg::Shared<std::vector<double>>>& parts) {
  const std::uint64_t frames_a_point = (frames.count + most_plotted_points - 1) / most_plotted_points;
  std::vector<SeriesSums> sums(columns.size(), SeriesSums(frames, frames_a_point));
  const std::string file = plan.new_file_name();
  plan.append(file, fmt::format("frame,{}\n", fmt::join(columns, ",")));
  std::uint64_t row = 0;
  for (const auto& part : parts) {
    const std::vector<double> values = plan.load(part);
    if (values.size() % columns.size() != 0 || row + values.size() / columns.size() > frames.count)
      throw bad_input("a pack's result for {} has the wrong size: run the job again", name);
    std::string text;
    for (auto value = values.begin(); value != values.end(); ++row) {
      text += fmt::to_string(frames.first + row * frames.step);
      for (SeriesSums& column : sums) {
        column.add(row / frames_a_point, *value);
        // Counts are written in full, and other values as precisely as the positions allow.
        fmt::format_to(std::back_inserter(text), ",{:.{}g}", *value, *value == std::trunc(*value) ? 15 : 7);
        ++value;
      }
      text += '\n';
    }
    plan.append(file, text);
  }
  plan.add_output(name, file);
  std::vector<Series> all(sums.size());
  std::ranges::transform(sums, all.begin(), &SeriesSums::averaged);
  return all;
}

void write_plot(tg::Plan& plan, const std::string& name, const tg::Chart& chart) {
  plan.write_output(name, chart);
  plan.write_output("preview.png", plot_png(chart.curves.back()));
}

std::string csv_cell(const std::string& text) {
  return text.find_first_of(",\"") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

ResidueColumns::ResidueColumns(const Structure& structure, const Selection& atoms, Rows rows) {
  const std::vector<Atom>& all = structure.atoms;
  const auto differs = [&](std::string Atom::*field) {
    return std::ranges::any_of(atoms, [&](int atom) { return all[atom].*field != all[atoms[0]].*field; });
  };
  if (differs(&Atom::segment) && !differs(&Atom::chain)) chain_ = &Atom::segment;
  if (rows == Rows::residues && !tells_residues_apart(structure, atoms, chain_)) {
    has_indices_ = !tells_residues_apart(structure, atoms, &Atom::segment);
    if (!has_indices_) chain_ = &Atom::segment;
  }
  has_chains_ =
      differs(chain_) || std::ranges::any_of(atoms, [&](int atom) { return all[atom].insertion != ' '; });
}

std::string ResidueColumns::header(std::string_view suffix) {
  return fmt::format("resid{0},resname{0}", suffix);
}

std::string ResidueColumns::cells(const Atom& atom) {
  return fmt::format("{},{}", atom.residue_number, csv_cell(atom.residue_name));
}

std::string ResidueColumns::further_header(std::string_view suffix) const {
  return (has_chains_ ? fmt::format(",chain{0},insertion{0}", suffix) : "") +
         (has_indices_ ? fmt::format(",residue{}", suffix) : "");
}

std::string ResidueColumns::further_cells(const Atom& atom) const {
  const std::string insertion(trim({&atom.insertion, 1}));
  return (has_chains_ ? fmt::format(",{},{}", csv_cell(atom.*chain_), csv_cell(insertion)) : "") +
         (has_indices_ ? fmt::format(",{}", atom.residue) : "");
}

}  // namespace traygrid::md
