#include "importer/src/readers/guards.h"

#include <charconv>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"

namespace gnn::importer {
namespace {

struct Infix {
  std::string_view symbol, op;
  int precedence;
};

/// A symbol stands before those that start it.
constexpr Infix kInfixes[] = {{"or", "or_", 1},    {"|", "or_", 4}, {"and", "and_", 2},
                              {"&", "and_", 4},    {"==", "eq", 3}, {"!=", "ne", 3},
                              {"<=", "le", 3},     {">=", "ge", 3}, {"<", "lt", 3},
                              {">", "gt", 3},      {"+", "add", 5}, {"-", "sub", 5},
                              {"**", "pow", 7},    {"*", "mul", 6}, {"//", "floordiv", 6},
                              {"/", "truediv", 6}, {"%", "mod", 6}};

class GuardParser {
 public:
  GuardParser(GraphBuilder& builder, const std::string& code)
      : builder_(builder), code_(code), rest_(code) {}

  Id parse() {
    const Id holds = expression(0);
    require(rest_.empty());
    return holds;
  }

 private:
  void require(bool holds) const {
    GNN_CHECK(holds, builder_.file, "holds only under a condition that gnn cannot check: {}",
              detail::printable(code_.substr(0, 200)));
  }

  bool takes(std::string_view word) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_run_of(std::string_view letters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(run.size());
    return run;
  }

  Id apply(std::string_view op, const std::vector<Id>& operands) {
    Step step{"python::" + std::string(op)};
    for (const Id id : operands) step.arguments.push_back({"", {id}});
    return builder_.add_step(std::move(step), 1)[0];
  }

  Id expression(int above) {
    require(++depth_ <= 100);
    Id left = operand();
    while (true) {
      takes("");
      const auto* infix = std::ranges::find_if(
          kInfixes, [&](const Infix& own) { return rest_.starts_with(own.symbol); });
      if (infix == std::end(kInfixes) || infix->precedence <= above) break;
      takes(infix->symbol);
      left = apply(infix->op, {left, expression(infix->precedence)});
    }
    --depth_;
    return left;
  }

  Id operand() {
    if (takes("not ") || takes("not")) return apply("sym_not", {expression(2)});
    if (takes("-")) return apply("neg", {expression(6)});
    if (takes("True")) return builder_.add_bool(true);
    if (takes("False")) return builder_.add_bool(false);
    if (rest_.starts_with("L[")) return input();
    if (!rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9') return number();
    std::string_view name = take_run_of("abcdefghijklmnopqrstuvwxyz_.");
    name.remove_prefix(name.rfind('.') + 1);
    require(takes("("));
    Id value = expression(0);
    const bool is_extremum = name.ends_with("max") || name.ends_with("min");
    while (is_extremum && takes(","))
      value = apply(name.ends_with("max") ? "sym_max" : "sym_min", {value, expression(0)});
    require(takes(")"));
    return name.empty() || is_extremum ? value : apply(name, {value});
  }

  Id number() {
    const char* end = rest_.data() + rest_.size();
    int64_t whole = 0;
    double real = 0;
    const char* after_whole = std::from_chars(rest_.data(), end, whole).ptr;
    const char* after_real = std::from_chars(rest_.data(), end, real).ptr;
    rest_ = {after_real, end};
    return after_whole == after_real ? builder_.add_number(whole) : builder_.add_number(real);
  }

  /// L['data']['x'] is the input "data_x", and L['args'][0] is "args_0".
  Id input() {
    std::string name;
    takes("L");
    const auto is_at_size = [&] { return rest_.starts_with(".size()"); };
    while (!is_at_size() && (takes("['") || takes("[") || takes("."))) {
      const std::string_view key = rest_.substr(0, rest_.find_first_of("'[]. )"));
      rest_.remove_prefix(key.size());
      name += (name.empty() ? "" : "_") + detail::lower_case(key);
      if (rest_.starts_with('\'') || rest_.starts_with(']')) require(takes("']") || takes("]"));
    }
    const OpGraph& graph = builder_.graph;
    const auto port = std::ranges::find(
        graph.inputs, name, [](const ModelPort& own) { return detail::lower_case(own.name); });
    require(port != graph.inputs.end());
    const Id id = graph.input_ids[port - graph.inputs.begin()];
    if (!takes(".size()[")) return id;
    const Id dim = number();
    require(takes("]"));
    return builder_.add_step({"aten::sym_size.int", {{"self", {id}}, {"dim", {dim}}}}, 1)[0];
  }

  GraphBuilder& builder_;
  const std::string& code_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

void add_guard(GraphBuilder& builder, const std::string& code) {
  // No result depends on where an input's elements lie.
  if (code.find(".stride()") != code.npos || code.find(".storage_offset()") != code.npos) return;
  const Id holds = GuardParser(builder, code).parse();
  const Argument message{.name = "assert_msg", .text = "the export holds only where " + code};
  builder.add_step({"aten::_assert_scalar", {{"self", {holds}}, message}}, 0);
}

}  // namespace gnn::importer
