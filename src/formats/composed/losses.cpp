#include "formats/composed/losses.h"

#include "ops/gather.h"

namespace rush::formats {

ValueId negative_log_likelihood(Composer& c, ValueId logarithms, ValueId classes,
                                const LossOptions& options) {
  const ValueId samples = c.concat({c.shape(logarithms, 0, 1), c.shape(logarithms, 2)});
  classes = c.expand(c.cast(classes, DType::kInt64), samples);
  const ValueId ignored =
      options.ignored_class ? c.equal(classes, c.index(*options.ignored_class)) : kAbsent;
  const auto unless_ignored = [&](ValueId value) {
    return ignored != kAbsent ? c.where(ignored, c.number_like(0, value), value) : value;
  };
  classes = unless_ignored(classes);
  const ValueId chosen = c.add<ops::GatherElements>({logarithms, c.unsqueeze(classes, {1})}, 1);
  const ValueId weights = options.class_weights != kAbsent
                              ? c.gather(options.class_weights, classes, 0)
                              : c.expand(c.number_like(1, logarithms), samples);
  const ValueId losses =
      unless_ignored(c.times(c.unary(ops::Unary::Kind::kNegate, c.squeeze(chosen, {1})), weights));
  const auto total = [&](ValueId value) {
    return c.reduce(ops::Reduce::Kind::kSum, value, {}, /*keep_dims=*/false);
  };
  if (options.reduction == LossOptions::Reduction::kNone) return losses;
  if (options.reduction == LossOptions::Reduction::kSum) return total(losses);
  return c.over(total(losses), total(unless_ignored(weights)));
}

}  // namespace rush::formats
