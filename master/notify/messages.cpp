#include "master/notify/messages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/protocol/program.hpp"
#include "common/text/printable.hpp"

namespace traygrid::notify {
namespace {

using store::EndedJob;

// Chats give a meaning to many names at the top of a body, such as "channel", so the job lies one level down.
struct WebhookBody {
  std::string text;
  std::string id;
  std::string url;
  EndedJob job;
};
BOOST_DESCRIBE_STRUCT(WebhookBody, (), (text, id, url, job))

// It is one line, so that it cannot pose as a line of ours.
std::string plain(std::string_view text) {
  constexpr std::size_t max_bytes = 500;
  const std::string_view start = whole_letters(text, max_bytes);
  return printable(start) + (start.size() < text.size() ? "..." : "");
}

// Both chats show code as it is, but they look for <!channel> and <URL|label> first, and they escape in
// different ways. So those brackets and the backtick give way to look-alikes. An invisible space breaks up
// what might still be taken for a mention or a link.
std::string as_code(std::string_view text) {
  std::string code = plain(text);
  for (const auto& [special, harmless] :
       {std::pair("`", "\u02cb"), {"<", "\uff1c"}, {">", "\uff1e"}, {"@", "@\u200b"}, {"://", ":\u200b//"}})
    code = replace_all(code, special, harmless);
  return '`' + code + '`';
}

std::string_view ending_of(const EndedJob& job) {
  if (job.state == JobState::failed) return "has failed";
  if (job.state == JobState::cancelled) return "was cancelled";
  return job.app == function_app().name ? "has no calls left" : "is done";
}

std::string packs_of(const EndedJob& job) {
  std::string text = fmt::format("{} of {} done", job.packs.done, job.packs.total);
  if (job.packs.failed > 0) text += fmt::format(", {} failed", job.packs.failed);
  if (job.packs.cancelled > 0) text += fmt::format(", {} cancelled", job.packs.cancelled);
  return text;
}

std::string page_of(const EndedJob& job, std::string_view grid_url) {
  return fmt::format("{}/#/jobs/{}", grid_url, job.id);
}

std::string report_on(const EndedJob& job, std::string_view grid_url,
                      std::string (&quote)(std::string_view)) {
  std::string text = fmt::format("Job {} of {} {}: {}\nPacks: {}\n", job.id, quote(job.owner), ending_of(job),
                                 quote(job.name), packs_of(job));
  if (job.error) text += fmt::format("Error: {}\n", quote(*job.error));
  if (job.last_line) text += fmt::format("Last line: {}\n", quote(*job.last_line));
  return text + page_of(job, grid_url);
}

std::string subject_of(std::span<const store::Notice> notices) {
  const EndedJob& first = notices.front().job;
  if (notices.size() == 1) return fmt::format("Job {} {}: {}", first.id, ending_of(first), plain(first.name));
  const auto failed =
      std::ranges::count(notices, JobState::failed, [](const auto& each) { return each.job.state; });
  return fmt::format("{} jobs have ended, of which {} failed", notices.size(), failed);
}

}  // namespace

std::string webhook_body(const store::Notice& notice, std::string_view grid_url) {
  const EndedJob& job = notice.job;
  return to_json(WebhookBody{report_on(job, grid_url, as_code), fmt::format("{}-{}", job.id, notice.ending),
                             page_of(job, grid_url), job});
}

Mail mail_about(std::span<const store::Notice> notices, std::string_view grid_url) {
  Mail mail{.subject = "[Traygrid] " + subject_of(notices)};
  for (const store::Notice& notice : notices) mail.text += report_on(notice.job, grid_url, plain) + "\n\n";
  mail.text += fmt::format("You get this mail because {} named your address in --notify.\n",
                           plain(notices.front().job.owner));
  return mail;
}

}  // namespace traygrid::notify
