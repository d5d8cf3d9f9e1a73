#pragma once

#include <fmt/format.h>

// Debian 12 ships LAMMPS's headers without their own fmt, and templates in them name a function
// that the system's fmt has lost. The pair style calls none of those.
#if FMT_VERSION >= 90000
namespace fmt {
template <class... Args, class Format>
format_args make_args_checked(const Format& format, const Args&... args);
}
#endif

#include <atom.h>
#include <comm.h>
#include <error.h>
#include <force.h>
#include <input.h>
#include <memory.h>
#include <neighbor.h>
#include <pair.h>
#include <update.h>
