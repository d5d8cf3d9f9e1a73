#pragma once

#include "gnn/internal/backend/philox.h"

namespace gnn::detail {

/// Takes the next `calls` draws of the process's generator, and returns the first.
RandomKey reserve_random_calls(uint64_t calls);

/// The key for one random op. Under capture it counts from the state that each replay sets.
RandomKey next_random_key();

void seed_generator(uint64_t seed);
/// Makes `next` the generator's next draw.
void set_generator(const RandomKey& next);

}  // namespace gnn::detail
