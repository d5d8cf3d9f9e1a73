// The two ways in which LAMMPS learns of the pair style: `plugin load`, and LD_PRELOAD.
// This library needs no other, as the programs that LAMMPS starts inherit LD_PRELOAD.

#include <dlfcn.h>

#include <stdexcept>

#include "bindings/lammps/lammps_headers.h"

namespace {

using LAMMPS_NS::LAMMPS;

constexpr const char* kStyleName = "gnn";

LAMMPS_NS::Pair* new_pair_style(LAMMPS* host) {
  // A LAMMPS with another release of HDF5, as conda-forge's has, would take over the calls of ours.
  const int binding = dlsym(RTLD_DEFAULT, "H5open") != nullptr ? RTLD_DEEPBIND : 0;
  void* library = dlopen("$ORIGIN/gnn_pair_style.so", RTLD_NOW | binding);
  void* create = library != nullptr ? dlsym(library, "gnn_new_pair_style") : nullptr;
  if (create == nullptr) throw std::runtime_error(std::string("pair_style gnn: ") + dlerror());
  return reinterpret_cast<LAMMPS_NS::Pair* (*)(LAMMPS*)>(create)(host);
}

/// The record of lammpsplugin.h, which LAMMPS does not install.
struct PluginRecord {
  const char *version, *style, *name, *info, *author;
  LAMMPS_NS::Pair* (*creator)(LAMMPS*);
  void* handle;
};

/// Calls LAMMPS's own member function, which one of this file hides.
void call_hidden(const char* symbol, void* object) {
  reinterpret_cast<void (*)(void*)>(dlsym(RTLD_NEXT, symbol))(object);
}

}  // namespace

extern "C" void lammpsplugin_init(void* host, void* handle, void* add_plugin) {
  PluginRecord record{static_cast<LAMMPS*>(host)->version,
                      "pair",
                      kStyleName,
                      "A graph neural network potential",
                      "gnn",
                      new_pair_style,
                      handle};
  reinterpret_cast<void (*)(PluginRecord*, void*)>(add_plugin)(&record, host);
}

// Debian's LAMMPS has no `plugin` command. With this library preloaded, these two take the place of
// its own. The first runs as `lmp` starts to read its input, and the second after each `clear`.

void LAMMPS_NS::Input::file() {
  (*force->pair_map)[kStyleName] = new_pair_style;
  call_hidden("_ZN9LAMMPS_NS5Input4fileEv", this);
}

void LAMMPS_NS::Force::create_factories() {
  call_hidden("_ZN9LAMMPS_NS5Force16create_factoriesEv", this);
  (*pair_map)[kStyleName] = new_pair_style;
}
