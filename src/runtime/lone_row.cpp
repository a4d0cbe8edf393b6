#include "runtime/lone_row.h"

#include <utility>
#include <vector>

namespace rush {
namespace {

TensorType one_row_of(TensorType type) {
  if (has_rows(type.shape)) type.shape[type.rank() - 2] = 1;
  return type;
}

// Shows an operator its inputs and its output as if they had no other row.
class LoneRowBuilder final : public ops::StepBuilder {
 public:
  LoneRowBuilder(ops::StepBuilder& whole, int64_t row)
      : whole_(whole),
        row_(row),
        output_(one_row_of(whole.output_type(0))),
        inputs_(whole.count()),
        copies_(whole.count()) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (whole.has(i)) inputs_[i] = one_row_of(*whole.find(i));
    }
  }

  size_t count() const override { return inputs_.size(); }
  const TensorType* find(size_t index) const override {
    return whole_.has(index) ? &inputs_[index] : nullptr;
  }
  const Tensor* known(size_t index) const override {
    return is_cut(index) ? nullptr : whole_.known(index);
  }
  const ops::Cpu& cpu() const override { return whole_.cpu(); }
  Choice choice() const override { return whole_.choice(); }
  const TensorType& output_type(size_t /*index*/) const override { return output_; }

  View input(size_t index) override {
    const View view = whole_.input(index);
    return is_cut(index) ? view.sliced(view.rank() - 2, row_, 1) : view;
  }
  View output(size_t index, const Layout& layout,
              std::initializer_list<size_t> /*overwritable*/) override {
    View view = temporary(output_, layout.order);
    alias(index, view);
    return view;
  }
  void alias(size_t index, View view) override {
    whole_.alias(index, view.broadcast_to(whole_.output_type(index).shape));
  }
  View temporary(const TensorType& type, DimSpan order) override {
    return whole_.temporary(type, order);
  }
  View constant(Tensor tensor) override { return whole_.constant(std::move(tensor)); }
  void emit(Step step) override { whole_.emit(std::move(step)); }

 protected:
  std::vector<View>& copies_of(size_t index) override { return copies_[index]; }

 private:
  bool is_cut(size_t index) const { return whole_.has(index) && has_rows(whole_.shape(index)); }

  ops::StepBuilder& whole_;
  int64_t row_;
  TensorType output_;
  std::vector<TensorType> inputs_;
  std::vector<std::vector<View>> copies_;
};

}  // namespace

void plan_lone_row(const ops::Op& op, int64_t row, ops::StepBuilder& builder) {
  LoneRowBuilder narrow(builder, row);
  op.plan(narrow);
}

}  // namespace rush
