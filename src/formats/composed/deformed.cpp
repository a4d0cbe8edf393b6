#include "formats/composed/deformed.h"

#include "ops/deform.h"
#include "ops/views.h"

namespace rush::formats {

ValueId weights_for_columns(Composer& c, ValueId weights) {
  const auto regrouped = [&](ValueId value, const Dims& shape) {
    return c.add<ops::Reshape>({value, c.ints(shape)}, /*copy_zeros=*/true);
  };
  return regrouped(c.swap_last_two(regrouped(weights, {0, 0, -1})), {0, -1, 1});
}

ValueId convolve_deformed(Composer& c, const DeformedConvolution& form) {
  const ValueId columns =
      c.add<ops::DeformedColumns>({form.input, form.weight_shape, form.offsets, form.mask},
                                  form.window, form.groups, form.offset_groups);
  const ValueId y = c.convolve(columns, form.column_weights, form.bias, {}, form.groups);
  return c.reshape(y, c.concat({c.shape(y, 0, 2), c.shape(form.offsets, 2)}));
}

}  // namespace rush::formats
