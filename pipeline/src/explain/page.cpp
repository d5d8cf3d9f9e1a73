#include <fmt/core.h>
#include <gnn/pipeline/explain_node.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "pipeline/src/html.h"

namespace gnn {
namespace {

using pipeline::escaped;
using pipeline::section;

constexpr const char* kExplanationStyle = R"(
h1, p, td { overflow-wrap: anywhere; }
section:first-child { grid-column: 1 / -1; }
svg { display: block; max-width: 56rem; margin: auto; font-size: 13px; }
svg text { fill: var(--ink); stroke: var(--page); stroke-width: 4px; paint-order: stroke; }
path { fill: none; stroke: currentColor; stroke-linecap: round; }
polygon { fill: currentColor; }
circle { fill: var(--page); stroke: var(--ink); stroke-width: 1.5; }
circle.alike { fill: var(--ink); }
table { width: 100%; }
th, td { text-align: left; border: 0; border-bottom: 1px solid var(--line); }
td:first-child { min-width: 8rem; }
td.score { width: 5.5rem; white-space: nowrap; }
.bar { display: block; height: .3rem; background: currentColor; })";

/// Isolated, so that right-to-left text does not turn the sentence around it.
std::string users_text(std::string_view text) {
  return fmt::format("<bdi>{}</bdi>", escaped(text));
}

/// Cuts between the characters of UTF-8.
std::string shortened(std::string_view text, int characters) {
  for (size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xC0) != 0x80 && characters-- == 0) return std::string(text.substr(0, i)) + "…";
  }
  return std::string(text);
}

std::string result_text(const NodeExplanation& why, double result) {
  if (why.task == Task::Regression) return fmt::format("{:.4g}", result);
  // Only rounding could make a model certain.
  if (result > 0.999) return "over 99.9&nbsp;%";
  return result < 0.001 ? "under 0.1&nbsp;%" : fmt::format("{:.1f}&nbsp;%", 100 * result);
}

const char* color_of(double score) { return score < 0 ? "series1" : "series0"; }

std::string score_cell(double score, double largest) {
  return fmt::format(
      R"(<td class="score {}">{:.3g}<span class=bar style="width: {:.0f}%"></span></td>)",
      color_of(score), score + 0.0, largest > 0 ? 100 * std::abs(score) / largest : 0);
}

double strongest_link(const NodeExplanation& why) {
  double largest = 0;
  for (const NodeExplanation::Link& link : why.links)
    largest = std::max(largest, std::abs(link.score));
  return largest;
}

struct Place {
  double x = 0, y = 0;
};

/// Rings around the explained node, in which each branch has an angle in proportion to its leaves.
std::vector<Place> radial_layout(const NodeExplanation& why) {
  const size_t count = why.nodes.size();
  std::vector<size_t> order = {0}, parent(count), depth(count);
  for (size_t turn = 0; turn < order.size(); ++turn) {
    for (const NodeExplanation::Link& link : why.links) {
      const size_t node = order[turn], other = link.near + link.far - node;
      if ((link.near != node && link.far != node) || std::ranges::count(order, other) > 0) continue;
      order.push_back(other);
      parent[other] = node;
      depth[other] = depth[node] + 1;
    }
  }
  std::vector<double> leaves(count), next_angle(count, -0.4);
  for (size_t turn = order.size(); turn-- > 1;) {
    double& own = leaves[order[turn]];
    own = std::max(own, 1.0);
    leaves[parent[order[turn]]] += own;
  }
  std::vector<Place> places(count);
  for (size_t turn = 1; turn < order.size(); ++turn) {
    const size_t node = order[turn];
    const double wedge = 2 * std::numbers::pi * leaves[node] / std::max(leaves[0], 3.0);
    next_angle[node] = next_angle[parent[node]];
    next_angle[parent[node]] += wedge;
    const double angle = next_angle[node] + wedge / 2;
    const double radius =
        static_cast<double>(depth[node]) / static_cast<double>(depth[order.back()]);
    places[node] = {290 * radius * std::cos(angle), 185 * radius * std::sin(angle)};
  }
  return places;
}

/// Stretches the places over the picture, but no more than twice.
std::vector<Place> spread_out(std::vector<Place> places) {
  for (const auto& [axis, room] : {std::pair(&Place::x, 580.0), {&Place::y, 370.0}}) {
    const auto [least, most] = std::ranges::minmax(places, {}, axis);
    const double factor = room / std::max(most.*axis - least.*axis, room / 2);
    for (Place& place : places)
      place.*axis = factor * (place.*axis - (most.*axis + least.*axis) / 2);
  }
  return places;
}

std::string drawn_link(const NodeExplanation::Link& link, Place from, Place to, double largest) {
  if (!link.runs_outwards) std::swap(from, to);
  // A slight bend keeps a link from hiding behind a node that lies between its ends.
  const Place along{to.x - from.x, to.y - from.y};
  const Place middle{(from.x + to.x) / 2 + along.y / 16, (from.y + to.y) / 2 - along.x / 16};
  std::string text = fmt::format(
      R"(<g class="{}"><title>{:.3g}</title><path d="M{:.1f} {:.1f}Q{:.1f} {:.1f} {:.1f} {:.1f}" stroke-width="{:.1f}"/>)",
      color_of(link.score), link.score, from.x, from.y, middle.x + along.y / 16,
      middle.y - along.x / 16, to.x, to.y, 1 + 5 * std::abs(link.score) / largest);
  if (link.runs_outwards != link.runs_inwards) {
    text += fmt::format(
        R"svg(<polygon points="9,0 -7,8 -7,-8" transform="translate({:.1f} {:.1f}) rotate({:.0f})"/>)svg",
        middle.x, middle.y, std::atan2(along.y, along.x) * 180 / std::numbers::pi);
  }
  return text + "</g>\n";
}

std::string drawing(const NodeExplanation& why) {
  const std::vector<Place> places = spread_out(radial_layout(why));
  std::string svg =
      R"(<svg viewBox="-400 -225 800 450" role="img" aria-label="The strongest links">)";
  for (const NodeExplanation::Link& link : why.links)
    svg += drawn_link(link, places[link.near], places[link.far], strongest_link(why));
  for (size_t i = 0; i < places.size(); ++i) {
    const auto& [id, result] = why.nodes[i];
    const auto [x, y] = places[i];
    const double radius = i == 0 ? 12 : 7;
    svg += fmt::format(
        R"(<g><title>{0}: {1}</title><circle class="{2}" cx="{3:.1f}" cy="{4:.1f}" r="{5}"/><text x="{3:.1f}" y="{6:.1f}" text-anchor="middle" font-weight="{7}">{8}</text></g>)"
        "\n",
        escaped(id), escaped(result), result == why.output ? "alike" : "other", x, y, radius,
        y < 0 ? y - radius - 6 : y + radius + 15, i == 0 ? 700 : 400, escaped(shortened(id, 22)));
  }
  return svg + "</svg>\n";
}

std::string neighborhood_part(const NodeExplanation& why) {
  if (why.links.empty()) return "<p>No link to another node changes this result.</p>";
  const char* meaning = why.method == "attention" ? "A thicker link had more attention."
                        : why.method == "gnn_explainer"
                            ? "A thicker link is needed more to keep the result."
                            : "A <span class=series0>blue</span> link raises the result "
                              "and an <span class=series1>orange</span> one lowers it, "
                              "the more the thicker it is.";
  return fmt::format(
      "<p>These are the strongest links that lead to the node. {}{} With only these links the "
      "result is {}, and with all but these {}.</p>{}",
      meaning,
      why.task == Task::Classification
          ? fmt::format(" A filled node is predicted as {}.", users_text(why.output))
          : "",
      result_text(why, why.with_links_alone), result_text(why, why.without_links), drawing(why));
}

std::string links_table(const NodeExplanation& why) {
  std::vector<NodeExplanation::Link> links = why.links;
  std::ranges::sort(links, {}, [](const auto& link) { return -std::abs(link.score); });
  std::string table = "<table><tr><th>Link</th><th>Far end's prediction</th><th>Score</th></tr>\n";
  for (const auto& [near, far, outwards, inwards, score] : links) {
    const char* arrow = outwards == inwards ? "↔" : outwards ? "→" : "←";
    table += fmt::format("<tr><td>{} {} {}</td><td>{}</td>{}</tr>\n",
                         users_text(why.nodes[near].id), arrow, users_text(why.nodes[far].id),
                         users_text(why.nodes[far].result), score_cell(score, strongest_link(why)));
  }
  return table + "</table>";
}

std::string columns_table(const NodeExplanation& why) {
  if (why.columns.empty())
    return "<p>The model reads no columns. It knows each node by its id.</p>";
  constexpr size_t kMostColumns = 20;
  const auto shown = std::span(why.columns).first(std::min(why.columns.size(), kMostColumns));
  double largest = 0;
  for (const auto& column : shown)
    largest = std::max({largest, std::abs(column.own), std::abs(column.others)});
  std::string table =
      "<table><tr><th>Column</th><th>Its value</th><th>At this node</th><th>Around it</th></tr>\n";
  for (const auto& [name, value, is_of_edges, own, others] : shown) {
    table += fmt::format("<tr><td>{}{}</td><td>{}</td>{}{}</tr>\n", users_text(name),
                         is_of_edges ? " (of edges)" : "", users_text(shortened(value, 60)),
                         is_of_edges ? "<td></td>" : score_cell(own, largest),
                         score_cell(others, largest));
  }
  return fmt::format(
      "{}</table><p>{}Each number is what the column adds to {}, against an average or empty "
      "cell.</p>",
      table,
      shown.size() < why.columns.size()
          ? fmt::format("The strongest {} of {} columns. ", shown.size(), why.columns.size())
          : "",
      why.task == Task::Regression ? "the value" : "the log-odds");
}

}  // namespace

std::string NodeExplanation::to_html() const {
  const std::string id = users_text(nodes.at(0).id), amount = result_text(*this, result);
  const std::string heading = task == Task::Regression ? fmt::format("Why {} gets {}", id, amount)
                                                       : fmt::format("Why {} gets {} for {}", id,
                                                                     amount, users_text(output));
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<title>Why {}</title><style>{}{}</style>\n<h1>{}</h1>"
      "<p>This shows what the model relied on, which need not be a cause in the world.</p>\n"
      "<main>\n{}{}{}</main></html>\n",
      escaped(nodes[0].id), pipeline::kPageStyle, kExplanationStyle, heading,
      section("Neighbourhood", neighborhood_part(*this)), section("Columns", columns_table(*this)),
      links.empty() ? "" : section("Links", links_table(*this)));
}

}  // namespace gnn
