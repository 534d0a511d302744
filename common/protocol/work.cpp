#include "common/protocol/work.hpp"

#include <algorithm>

namespace traygrid {

std::vector<Part> blobs_of(const PackData& data) {
  std::vector<Part> blobs = blobs_of(data.files);
  for (const FeedPiece& piece : data.pieces) {
    if (piece.path.empty()) std::ranges::copy_if(piece.parts, std::back_inserter(blobs), &Part::is_blob);
  }
  return blobs;
}

std::vector<Part> blobs_of(const Products& products) {
  std::vector<Part> blobs = blobs_of(products.files);
  std::ranges::copy_if(products.stdout_parts, std::back_inserter(blobs), &Part::is_blob);
  std::ranges::copy_if(products.stderr_parts, std::back_inserter(blobs), &Part::is_blob);
  return blobs;
}

std::vector<Part> blobs_of(const Result& result) {
  std::vector<Part> blobs = blobs_of(result.products);
  if (result.plan) std::ranges::copy(blobs_of(result.plan->outputs), std::back_inserter(blobs));
  return blobs;
}

}  // namespace traygrid
