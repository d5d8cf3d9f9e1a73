#include "pipeline/src/training/chart.h"

#include <fmt/core.h>

#include <cmath>

namespace gnn::pipeline {
namespace {

constexpr double kLeft = 78, kRight = 500, kTop = 10, kBottom = 220;

/// A range whose ends and ticks are round numbers.
struct Scale {
  Scale(double least, double most, double smallest_step) {
    const double span = most > least        ? most - least
                        : smallest_step > 0 ? smallest_step
                                            : std::abs(most);
    const double rough = (span > 0 ? span : 1) / 5;
    step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    step = std::max(step, smallest_step);
    first = std::floor(least / step);
    last = std::ceil(most / step);
    if (first == last) ++last;
    if (least == most && first > 0) --first;
  }

  int ticks() const { return static_cast<int>(last - first) + 1; }
  double tick(int i) const { return (first + i) * step; }
  double place(double value, double from, double to) const {
    return from + (to - from) * (value / step - first) / (last - first);
  }

  double step, first, last;
};

std::string tick_text(double value, Axis axis) {
  if (axis == Axis::Linear) return fmt::format("{:.4g}", value);
  return value >= 0 ? fmt::format("{:.0f}", std::exp2(value))
                    : fmt::format("1/{:.0f}", std::exp2(-value));
}

std::string axes(const Scale& x, const Scale& y, Axis axis) {
  std::string svg;
  for (int i = 0; i < y.ticks(); ++i) {
    svg +=
        fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)"
                    R"(<text x="{0}" y="{2:.1f}" dx="-6" dy="4" text-anchor="end">{3}</text>)",
                    kLeft, kRight, y.place(y.tick(i), kBottom, kTop), tick_text(y.tick(i), axis));
  }
  const auto label = [&](double at, double below, const std::string& text) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", at,
                       kBottom + below, text);
  };
  for (int i = 0; i < x.ticks(); ++i) {
    label(x.place(x.tick(i), kLeft, kRight), 18, fmt::format("{:.0f}", x.tick(i)));
  }
  label((kLeft + kRight) / 2, 36, "epoch");
  return svg;
}

std::string polyline(const std::vector<double>& values, const Scale& x, const Scale& y) {
  std::string points;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    points += fmt::format("{:.1f},{:.1f} ", x.place(static_cast<double>(i + 1), kLeft, kRight),
                          y.place(values[i], kBottom, kTop));
  }
  // One point alone would not be drawn.
  if (values.size() == 1)
    return fmt::format(R"(<polyline style="stroke-width: 6" points="{0}{0}"/>)", points);
  return fmt::format(R"(<polyline points="{}"/>)", points);
}

}  // namespace

std::string line_chart(const std::vector<Series>& all, Axis axis) {
  double least = INFINITY;
  double most = -INFINITY;
  size_t epochs = 0;
  for (const Series& series : all) {
    for (const std::vector<double>& line : series.lines) {
      epochs = std::max(epochs, line.size());
      for (const double value : line) {
        if (!std::isfinite(value)) continue;
        least = std::min(least, value);
        most = std::max(most, value);
      }
    }
  }
  if (least > most) return "<p>No epoch has ended.</p>";
  const Scale x(0, static_cast<double>(epochs), 1);
  const Scale y(least, most, axis == Axis::PowersOfTwo ? 1 : 0);
  std::string legend;
  std::string svg = axes(x, y, axis);
  for (size_t i = 0; i < all.size(); ++i) {
    legend += fmt::format("<span class=series{}>━ {}</span>", i, all[i].name);
    svg += fmt::format(R"(<g class="series{}" stroke-opacity="{}">)", i,
                       all[i].lines.size() > 1 ? 0.5 : 1);
    for (const std::vector<double>& line : all[i].lines) svg += polyline(line, x, y);
    svg += "</g>\n";
  }
  return fmt::format(R"(<div class=legend>{}</div><svg viewBox="0 0 520 262" role="img">{}</svg>)",
                     legend, svg);
}

}  // namespace gnn::pipeline
