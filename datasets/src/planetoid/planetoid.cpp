#include <gnn/datasets/planetoid.h>

#include <utility>

#include "datasets/src/planetoid/dataset_store.h"
#include "datasets/src/planetoid/planetoid_files.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"

namespace gnn {
namespace {

constexpr std::string_view kPinnedUrl =
    "https://raw.githubusercontent.com/kimiyoung/planetoid/"
    "af6abf468a772cc055bec88c52e4d6f51b7c37e3/data";

constexpr std::string_view kNames[] = {"Cora", "CiteSeer", "PubMed"};

// Of the files at the pinned commit. PubMed's are not known.
constexpr std::pair<std::string_view, std::string_view> kSha256[] = {
    {"ind.citeseer.allx", "2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668"},
    {"ind.citeseer.ally", "f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95"},
    {"ind.citeseer.graph", "d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7"},
    {"ind.citeseer.test.index", "2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4"},
    {"ind.citeseer.tx", "539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21"},
    {"ind.citeseer.ty", "55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce"},
    {"ind.citeseer.x", "d20de19150741e555de0ed037195630fc194114ebc7fd72ced62810148aa22f6"},
    {"ind.citeseer.y", "8ba87e515d8e3ee3cf52f6d2c5b86aa73f11ecad825a808455209ec26cd54924"},
    {"ind.cora.allx", "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543"},
    {"ind.cora.ally", "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71"},
    {"ind.cora.graph", "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d"},
    {"ind.cora.test.index", "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875"},
    {"ind.cora.tx", "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a"},
    {"ind.cora.ty", "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad"},
    {"ind.cora.x", "23cfa55d91c6f624233f5eb7b6e3f141f1bd2b2ae39608a63cf5d084bb27baab"},
    {"ind.cora.y", "94465c14eb53e04ca262198dcbb2521ee8af60fb3f3d546cd6ca24a511b0e7d1"},
};

std::string_view known_sha256(std::string_view file) {
  for (const auto& [name, sha256] : kSha256) {
    if (name == file) return sha256;
  }
  return {};
}

std::string_view canonical_name(std::string_view name) {
  for (const std::string_view known : kNames) {
    if (detail::lower_case(known) == detail::lower_case(name)) return known;
  }
  detail::fail("load_planetoid", "unknown dataset '{}'; choose Cora, CiteSeer or PubMed", name);
}

std::string base_url(const PlanetoidOptions& options) {
  if (!options.base_url.empty()) return options.base_url;
  const std::string url = detail::environment_variable("GNN_PLANETOID_URL");
  return url.empty() ? std::string(kPinnedUrl) : url;
}

}  // namespace

Data load_planetoid(std::string_view name, const PlanetoidOptions& options) {
  GNN_CHECK(options.timeout.count() > 0, "load_planetoid",
            "the time-out is {} ms, and must be positive", options.timeout.count());
  const std::string prefix = "ind." + detail::lower_case(name) + ".";
  const detail::DatasetStore store{
      .dataset = std::string(canonical_name(name)),
      .file_names = prefix + "{x,y,allx,ally,tx,ty,graph,test.index}",
      .folders = options.folder.empty() ? detail::default_folders("planetoid")
                                        : std::vector<std::filesystem::path>{options.folder},
      .base_url = base_url(options),
      .timeout = options.timeout,
  };
  const auto read = [&](const char* suffix, auto parse, auto& part) {
    const std::string file = prefix + suffix;
    store.read(file, known_sha256(file), [&](std::string_view bytes, const std::string& origin) {
      part = parse(bytes, origin);
    });
  };

  detail::PlanetoidFiles files;
  read("x", detail::parse_matrix_file, files.x);
  read("y", detail::parse_matrix_file, files.y);
  read("allx", detail::parse_matrix_file, files.allx);
  read("ally", detail::parse_matrix_file, files.ally);
  read("tx", detail::parse_matrix_file, files.tx);
  read("ty", detail::parse_matrix_file, files.ty);
  read("graph", detail::parse_graph_file, files.graph);
  read("test.index", detail::parse_index_file, files.test_index);
  return detail::to_data(detail::join_planetoid_files(std::move(files)));
}

}  // namespace gnn
