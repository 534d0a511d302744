// What a notice says. Users' text in it stays text, for a mail program and for a chat.
#pragma once

#include <span>

#include "master/notify/mail.hpp"
#include "master/store/notices.hpp"

namespace traygrid::notify {

// JSON, with a `text` for Slack and Mattermost. `grid_url` is the master's.
std::string webhook_body(const store::Notice& notice, std::string_view grid_url);

// The notices are of one user's jobs. The mail lacks its sender and its recipient.
Mail mail_about(std::span<const store::Notice> notices, std::string_view grid_url);

}  // namespace traygrid::notify
