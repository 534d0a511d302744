#include "master/tables/tabulate.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/results/packs_csv.hpp"
#include "common/text/placeholders.hpp"
#include "common/text/quantities.hpp"
#include "master/blobs/blob_streams.hpp"
#include "master/tables/result_file.hpp"

namespace traygrid {
namespace {

constexpr std::uint64_t max_file_bytes = 4 << 20;
constexpr std::size_t max_files = 20;  // Of one pack.
constexpr std::size_t max_pack_bytes = 64 << 20;
constexpr std::size_t page_bytes = 4 << 20;  // The pack that passes this is the last.
constexpr std::size_t bytes_per_cell = 32;
constexpr std::size_t bytes_per_blob = 16 << 10;  // Opening one costs as much as reading so many.

struct Source {
  std::string stem;
  std::vector<NamedCells> rows;
};

bool looks_like_table(const std::string& name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(std::array{".json", ".jsonl", ".csv", ".tsv"},
                             [&](const char* end) { return lower.ends_with(end); });
}

// Without its numbers, it is the same for out/fit_7.json and for out/fit_8.json.
std::string stem_of(const std::string& name, bool varies) {
  std::string stem = std::filesystem::path(name).stem().string();
  if (varies) std::erase_if(stem, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  stem.erase(stem.find_last_not_of("_-. ") + 1);
  return stem.empty() ? "result" : stem;
}

// A name without a folder also finds a file that lies in one.
std::vector<File> files_named(const std::vector<File>& files, const std::string& pattern) {
  std::vector<File> found;
  std::ranges::copy_if(files, std::back_inserter(found),
                       [&](const File& file) { return file.name == pattern; });
  for (const std::string& each : {pattern, "*/" + pattern}) {
    if (!found.empty()) break;
    std::ranges::copy_if(files, std::back_inserter(found), [&](const File& file) {
      return !file.is_folder() && fnmatch(each.c_str(), file.name.c_str(), 0) == 0;
    });
  }
  return found;
}

Error lacks(const std::vector<File>& files, const std::string& name) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> names;
  for (const File& file : std::span(files).first(std::min(files.size(), most_named)))
    names.push_back(file.name);
  return bad_input("it has no file {}; its files include {}", name, fmt::join(names, ", "));
}

class Tabulator {
 public:
  Tabulator(const BlobStore& blobs, const JobStatus& job, std::string wanted)
      : blobs_(blobs), job_(job), wanted_(std::move(wanted)), own_(packs_csv_columns(job.columns)) {
    const auto status = own_.begin() + 1 + std::ssize(job.columns);
    table.parameters.assign(own_.begin(), status);
    table.status.assign(status, own_.end());
    if (wanted_.starts_with("./")) wanted_.erase(0, 2);
  }

  ResultTable table;

  bool is_full() const { return bytes_ > page_bytes; }

  // What a failed pack has left may be half written, so it gets only its parameters and its status.
  void add(PackDetail pack) {
    try {
      return add_rows(
          pack, pack.state == PackState::done && pack.products ? sources_of(pack) : std::vector<Source>());
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::unavailable) throw;
      pack.error = error.what();
    }
    table.problems.push_back(fmt::format("pack {}: {}", pack.index, *pack.error));
    add_rows(pack, {});
  }

 private:
  Source read(const File& file, bool name_varies) {
    const std::uint64_t size = size_of(file.parts);
    if (size > max_file_bytes)
      throw bad_input("{} has {}, and a table takes files of up to {}", file.name, format_size(size),
                      format_size(max_file_bytes));
    std::string bytes;
    for (PartsReader reader(blobs_, file.parts, 0, size); !reader.at_end();) bytes += reader.next();
    bytes_ += size + bytes_per_blob * blobs_of({&file, 1}).size();
    const std::string stem = stem_of(file.name, name_varies);
    return {stem, read_result_file(bytes, file.name, stem).rows};
  }

  // Nobody has asked for it, so a log is no problem, and no table either.
  std::vector<Source> results_in_stdout(const File& printed) try {
    Source source = read(printed, false);
    const auto has_number = [](const auto& cell) { return parse_decimal(cell.second).has_value(); };
    if (source.rows.size() > 1 && std::ranges::none_of(source.rows.front(), has_number)) return {};
    return {std::move(source)};
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::bad_input) throw;
    return {};
  }

  std::vector<Source> sources_of(const PackDetail& pack) {
    std::vector<File> files = pack.products->files;
    const File printed{"stdout", pack.products->stdout_parts};
    if (wanted_.empty()) {
      std::erase_if(files, [](const File& file) { return !looks_like_table(file.name); });
      if (files.empty()) return results_in_stdout(printed);
      if (files.size() > 1)
        std::erase_if(files, [](const File& file) { return size_of(file.parts) > max_file_bytes; });
    } else {
      const std::string name = fill_placeholders(wanted_, {pack.index, job_.columns, pack.values});
      std::vector<File> found = name == printed.name ? std::vector{printed} : files_named(files, name);
      files.push_back(printed);
      if (found.empty()) throw lacks(files, name);
      files = std::move(found);
    }
    if (files.size() > max_files) throw bad_input("it has more than {} such files: name one", max_files);

    std::vector<Source> sources;
    for (const File& file : files) {
      Source source = read(file, files.size() == 1 && file.name != wanted_);
      if (source.rows.size() == 1 || files.size() == 1) {
        sources.push_back(std::move(source));
      } else if (!wanted_.empty()) {
        throw bad_input("{} has several rows, so it cannot stand beside other files: name one", file.name);
      }
    }
    if (sources.empty()) throw bad_input("none of its files is small and has one row: name the one to read");
    return sources;
  }

  // A result's name that is taken gets its file's in front. Those that are new to the table join `names`.
  void add_cells(NamedCells& cells, const std::string& stem, ResultTable::Row& row,
                 std::vector<std::string>& names) const {
    for (auto& [name, cell] : cells) {
      if (name.empty()) name = stem;
      while (row.contains(name)) name.insert(0, stem + '.');
      if (!seen_.contains(name)) names.push_back(name);
      row[name] = std::move(cell);
    }
  }

  void add_rows(const PackDetail& pack, std::vector<Source> sources) {
    ResultTable::Row base;
    for (std::size_t i = 0; std::string & cell : packs_csv_cells(pack)) base[own_[i++]] = std::move(cell);
    std::vector<ResultTable::Row> rows;
    std::vector<std::string> names;
    std::size_t bytes = 0;
    for (std::size_t number = 0; number == 0 || (!sources.empty() && number < sources[0].rows.size());
         ++number) {
      ResultTable::Row& row = rows.emplace_back(base);
      for (Source& source : sources) {
        if (!source.rows.empty()) add_cells(source.rows[number], source.stem, row, names);
      }
      std::erase_if(row, [](const auto& cell) { return cell.second.empty(); });
      for (const auto& [name, cell] : row) bytes += name.size() + cell.size() + bytes_per_cell;
      if (bytes > max_pack_bytes && !sources.empty()) throw bad_input("its rows are too many for a table");
    }
    bytes_ += bytes;
    std::ranges::copy_if(names, std::back_inserter(table.results),
                         [&](const std::string& name) { return seen_.insert(name).second; });
    std::ranges::move(rows, std::back_inserter(table.items));
  }

  const BlobStore& blobs_;
  const JobStatus& job_;
  std::string wanted_;
  std::vector<std::string> own_;  // The columns of packs.csv.
  std::set<std::string> seen_;
  std::size_t bytes_ = 0;
};

}  // namespace

ResultTable tabulate(const BlobStore& blobs, const JobStatus& job, const Page<PackDetail>& packs,
                     const std::string& wanted) {
  Tabulator tabulator(blobs, job, wanted);
  tabulator.table.next = packs.next;
  for (const PackDetail& pack : packs.items) {
    tabulator.add(pack);
    if (!tabulator.is_full() || &pack == &packs.items.back()) continue;
    tabulator.table.next = fmt::format("{}:{}", pack.round, pack.index);
    break;
  }
  return std::move(tabulator.table);
}

}  // namespace traygrid
