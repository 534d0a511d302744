// Runs of statements that wait to be sent together. A row costs the server far less than a statement.
//
// They go in waves. A run joins the wave after that of the last one with its target, so no wave changes a row
// twice, and the order within a wave does not matter.
#pragma once

#include <unordered_map>

#include "master/store/postgres/wire.hpp"

namespace traygrid::store::postgres {

class Bulk {
 public:
  // `sql` is in the store's own words, and must live until `send` or `clear`.
  void add(const std::string& sql, const Target& target, Parameters parameters);
  std::size_t bytes() const { return bytes_; }

  void send(Wire& wire);
  void clear();

 private:
  struct Batch {
    int wave = 0;
    const std::string* sql = nullptr;

    auto operator<=>(const Batch&) const = default;
  };
  struct Place {
    Batch batch;
    std::size_t run = 0;
  };
  struct ByRow {
    std::size_t operator()(const Target& target) const;
    bool operator()(const Target& one, const Target& other) const;
  };

  std::map<Batch, std::vector<Parameters>> batches_;
  std::unordered_map<Target, Place, ByRow, ByRow> latest_;
  std::size_t bytes_ = 0;
};

}  // namespace traygrid::store::postgres
