#pragma once

// The emulated GPU's memory and streams, for the stand-ins.

#include <functional>

namespace emulator {

/// Runs `work` with the device's memory unlocked, or records it if `stream` is being captured.
/// At any other time, touching that memory is a segmentation fault.
void enqueue(void* stream, std::function<void()> work);

/// Stops the tests on what would be undefined behaviour or a failed launch on a GPU.
void require(bool condition, const char* rule);

bool is_device_memory(const void* address);

}  // namespace emulator
