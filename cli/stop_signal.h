#pragma once

namespace gnn::cli {

/// From now on the first SIGINT or SIGTERM is only noted, and a later one ends the process.
void defer_stop_signals();

/// The signal that any rank has noted, or 0. All ranks must ask together.
int stop_signal();

}  // namespace gnn::cli
