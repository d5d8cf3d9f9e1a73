#include "pipeline/src/training/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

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

std::string axes(const Scale& x, const Scale& y, Axis axis, const char* x_name = "epoch") {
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
    label(x.place(x.tick(i), kLeft, kRight), 18, fmt::format("{:.8g}", x.tick(i)));
  }
  label((kLeft + kRight) / 2, 36, x_name);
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

std::string parity_chart(const Parity& parity) {
  constexpr size_t kMaxDots = 2000;
  const auto& [title, truth, predicted] = parity;
  const size_t stride = 1 + truth.size() / kMaxDots;
  double least = INFINITY, most = -INFINITY, largest_error = -1;
  size_t worst = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    const double error = std::abs(predicted[i] - truth[i]);
    if (!std::isfinite(error)) return "<p>Some predictions are not finite.</p>";
    least = std::min({least, truth[i], predicted[i]});
    most = std::max({most, truth[i], predicted[i]});
    if (error > largest_error) std::tie(largest_error, worst) = std::pair(error, i);
  }
  const Scale scale(least, most, 0);
  std::string dots;
  size_t count = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    // A plain stride could fall in step with the atoms of a frame.
    if (i != worst && (i * 0x9e3779b97f4a7c15 >> 32) % stride != 0) continue;
    dots += fmt::format("M{:.1f} {:.1f}h0", scale.place(truth[i], kLeft, kRight),
                        scale.place(predicted[i], kBottom, kTop));
    ++count;
  }
  return fmt::format(
      R"(<div class=legend><span class=series0>● predicted, for {} of {} test values</span></div>)"
      R"(<svg viewBox="0 0 520 262" role="img">{})"
      R"(<path class="series0" d="{}" stroke="currentColor" )"
      R"(stroke-width="4" stroke-linecap="round" stroke-opacity="0.5"/>)"
      R"(<polyline class="series1" points="{},{} {},{}"/></svg>)",
      count, truth.size(), axes(scale, scale, Axis::Linear, "reference"), dots, kLeft, kBottom,
      kRight, kTop);
}

}  // namespace gnn::pipeline
