#include "formats/torch/exported/targets.h"

#include "base/error.h"

namespace rush::torch::exported {
namespace {

struct Synonym {
  std::string_view target;
  std::string_view name;
};

// Python's functions on numbers, where TorchScript does not call them by their own last name.
constexpr Synonym kSynonyms[] = {
    {"_operator.truediv", "aten::div"},
    {"_operator.mod", "aten::remainder"},
    {"_operator.and_", "aten::__and__"},
    {"_operator.or_", "aten::__or__"},
    {"_operator.xor", "aten::__xor__"},
    {"_operator.not_", "aten::__not__"},
    {"_operator.lshift", "aten::__lshift__"},
    {"_operator.rshift", "aten::__rshift__"},
    {"builtins.abs", "prim::abs"},
    {"builtins.min", "prim::min"},
    {"builtins.max", "prim::max"},
    {"builtins.float", "aten::Float"},
    {"math.trunc", "aten::Int"},
    {"torch.sym_int", "aten::Int"},
    {"torch.sym_float", "aten::Float"},
    {"torch.sym_not", "aten::__not__"},
    {"torch.sym_min", "prim::min"},
    {"torch.sym_max", "prim::max"},
    {"torch.sym_sqrt", "aten::sqrt"},
    {"torch.ops.aten.sym_size.int", "aten::size"},
    {"torch.ops.aten.sym_stride.int", "aten::stride"},
    {"torch.ops.aten.sym_numel.default", "aten::numel"},
    {"torch.ops.aten.sym_storage_offset.default", "aten::storage_offset"},
};

// The functions in these have their operators' names.
constexpr std::string_view kFunctionPrefixes[] = {"_operator.", "math.", "builtins.",
                                                  "torch._sym_"};

}  // namespace

std::string operator_name(std::string_view target) {
  for (const Synonym& synonym : kSynonyms) {
    if (synonym.target == target) return std::string(synonym.name);
  }
  for (const std::string_view prefix : kFunctionPrefixes) {
    if (target.starts_with(prefix)) return fmt::format("aten::{}", target.substr(prefix.size()));
  }
  if (target.starts_with("torch._higher_order_ops."))
    return fmt::format("higher_order::{}", target.substr(target.rfind('.') + 1));
  constexpr std::string_view kOperators = "torch.ops.";
  if (!target.starts_with(kOperators)) return std::string(target);
  target.remove_prefix(kOperators.size());
  const std::string_view space = target.substr(0, target.find('.'));
  if (space.size() == target.size()) return std::string(target);
  target.remove_prefix(space.size() + 1);
  return fmt::format("{}::{}", space, target.substr(0, target.find('.')));
}

}  // namespace rush::torch::exported
