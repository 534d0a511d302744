#pragma once

namespace traygrid::cli::page {

// Whether the program that has connected from `their_port` to `our_port`, both on 127.0.0.1, runs under our
// own account or, on Linux, as root. False if that cannot be told.
bool is_own_account(int their_port, int our_port);

}  // namespace traygrid::cli::page
