#pragma once

#include "tests/emulator/task.h"

namespace emulator {

/// Maps the threads' stacks and reads the seed. Call it before the devices' processes start.
void prepare_warps();

/// Runs a kernel once for each thread of its grid. It touches neither the heap nor the main stack.
void run_grid(const Task& task, const void* closure);

}  // namespace emulator
