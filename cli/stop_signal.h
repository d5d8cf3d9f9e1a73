#pragma once

namespace gnn::cli {

/// From now on SIGHUP and the first SIGINT or SIGTERM are only noted. A later one of those two ends
/// the process.
void defer_stop_signals();

/// Whether this process has noted one.
bool has_stop_signal();
/// The signal that any rank has noted, or 0. All ranks must ask together.
int stop_signal();

}  // namespace gnn::cli
