#include "worker/agent/core/result_record.hpp"

#include "common/base/error.hpp"
#include "common/crypto/sha256.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::agent {
namespace {

// No flipped bit can turn one of these two beginnings into the other.
constexpr std::string_view start_with_checksum = R"({"checksum":")";
constexpr std::string_view start_without_checksum = R"({"attempt":)";

// `members` is an object's text without its opening brace.
std::string head_for(std::string_view members) {
  return fmt::format("{}{}\",", start_with_checksum, sha256(members));
}

bool has_right_checksum(std::string_view record) {
  const std::size_t head_bytes = record.find(',') + 1;
  return record.substr(0, head_bytes) == head_for(record.substr(head_bytes));
}

}  // namespace

std::string record_of(const Result& result) {
  std::string text = to_json(result);
  return text.replace(0, 1, head_for(std::string_view(text).substr(1)));
}

std::optional<Result> result_in(std::string_view record) {
  if (!record.starts_with(start_without_checksum) && !has_right_checksum(record)) return std::nullopt;
  try {
    return from_json<Result>(record);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace traygrid::agent
