// Who gets which release.
//
// The first workers to ask for a new release become its canaries. Once enough of them have run it for the
// soak time, everybody gets it; if one refuses it or rolls it back, nobody else does. A canary that falls
// silent, as a desktop does at night, or that can take no release for reasons of its own, gives up its place.
#pragma once

#include "common/release/messages.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Takes note of what the worker says, and offers the newest release that it may have.
release::UpdateOffer offer_update(Database& database, WorkerId worker, const release::UpdateRequest& request);

}  // namespace traygrid::store
