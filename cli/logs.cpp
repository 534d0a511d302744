#include "cli/logs.hpp"

#include "cli/terminal/output.hpp"
#include "common/crypto/base64.hpp"
#include "common/protocol/enum_names.hpp"
#include "common/protocol/live.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr int wait_ms = 5000;

// What has been shown of one of an attempt's streams.
class Shown {
 public:
  std::uint64_t bytes() const { return bytes_; }

  void add(const Stretch& stretch) {
    if (stretch.offset > bytes_) say("[{} skipped]", format_size(stretch.offset - bytes_));
    const std::string news = from_base64(stretch.data);
    bytes_ = stretch.offset + news.size();
    if (!news.empty()) last_ = news;
    print_untrusted(news);
  }

  // The stored stream may have its middle cut out, or be that of another attempt. Then the last bytes shown
  // are elsewhere in it, or nowhere.
  void finish(Session& session, const std::vector<Part>& parts) const {
    std::string whole;
    for (const Part& part : parts) whole += session.get_part(part);
    const std::size_t place = whole.rfind(last_, bytes_ - last_.size());
    print_untrusted(std::string_view(whole).substr(place == std::string::npos ? 0 : place + last_.size()));
  }

 private:
  std::uint64_t bytes_ = 0;
  std::string last_;
};

std::string pack_route(JobId job, std::int64_t index) {
  return job_route(job, fmt::format("/packs/{}", index));
}

void print_rest(Session& session, JobId job, std::int64_t index, const Shown& output, const Shown& errors) {
  const auto pack = session.get<PackDetail>(pack_route(job, index));
  if (!pack.products) {
    return say("Pack {} is {}, and no attempt of it has ended with output{}", index, name_of(pack.state),
               pack.state == PackState::running ? "; --follow shows what it prints" : "");
  }
  output.finish(session, pack.products->stdout_parts);
  errors.finish(session, pack.products->stderr_parts);
  if (pack.error) say("Pack {} failed: {}", index, *pack.error);
}

}  // namespace

void print_logs(Session& session, JobId job, std::int64_t index) { print_rest(session, job, index, {}, {}); }

void follow_logs(Session& session, JobId job, std::int64_t index) {
  AttemptId followed;
  Shown output;
  Shown errors;
  for (;;) {
    const auto [state, attempt, new_output, new_errors] = session.get<LiveOutput>(
        fmt::format("{}/live?attempt={}&stdout={}&stderr={}&wait_ms={}", pack_route(job, index), followed,
                    output.bytes(), errors.bytes(), wait_ms));
    if (state > PackState::running) return print_rest(session, job, index, output, errors);
    if (!attempt) continue;
    if (std::exchange(followed, *attempt) != *attempt) {
      if (output.bytes() + errors.bytes() > 0) say("[pack {} has begun again]", index);
      output = errors = {};
    }
    output.add(new_output);
    errors.add(new_errors);
  }
}

}  // namespace traygrid::cli
