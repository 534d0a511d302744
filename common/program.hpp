// What the `main` functions share.
#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

namespace traygrid {

namespace exit_status {
inline constexpr int done = 0;
inline constexpr int failed = 1;
inline constexpr int bad_input = 2;
inline constexpr int master_refuses = 3;  // Or cannot be reached.
inline constexpr int interrupted = 130;
}  // namespace exit_status

// Returns what `body` does; if that throws, says why on stderr and returns the exit status for it.
int run_program(std::string_view name, const std::function<int()>& body) noexcept;

// A token that a stop signal requests or, with `end_with_parent`, the closing of stdin. A second signal ends
// the program at once. Call before starting threads.
std::stop_token stop_token_of_process(bool end_with_parent);

}  // namespace traygrid
