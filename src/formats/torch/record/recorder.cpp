#include "formats/torch/record/recorder.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "formats/torch/record/keys.h"
#include "ops/strided.h"

namespace rush::torch {
namespace {

uint64_t new_recorder_id() {
  static std::atomic<uint64_t> count{0};
  return ++count;
}

bool lies_alike(const Geometry& a, const Geometry& b) {
  return a.shape == b.shape && a.offset == b.offset && same_strides(a.shape, a.strides, b.strides);
}

bool covers(const Geometry& geometry, const Storage& storage) {
  return element_count(geometry.shape) == storage.count() &&
         lies_alike(geometry, Geometry::dense(geometry.shape,
                                              memory_order(geometry.shape, geometry.strides)));
}

ops::Placement placement_in(const Storage& storage, const Geometry& geometry) {
  return {storage.cover.shape, storage.cover.strides, geometry.shape, geometry.strides,
          geometry.offset};
}

// Lets go of the expired ones whenever the list would have to grow.
template <class T>
void watch(std::vector<std::weak_ptr<T>>& watched, const std::shared_ptr<T>& object) {
  if (watched.size() == watched.capacity()) {
    std::erase_if(watched, [](const std::weak_ptr<T>& weak) { return weak.expired(); });
    watched.reserve(2 * watched.size());
  }
  watched.push_back(object);
}

}  // namespace

Recorder::Recorder(const RecordingContext& context, PieceRunner& runner)
    : Tape(context, runner), id_(new_recorder_id()) {}

Recorder::~Recorder() = default;

ValueId Recorder::value(const TensorRef& tensor) {
  check_mirrors(tensor->storage);
  const Storage& storage = *tensor->storage;
  const bool recorded = tensor->elements.recorder == id_;
  if (!recorded || tensor->version != storage.version) {
    // Where it lies in its storage is known for this call's sizes alone.
    if (recorded && has_free_shape(tensor->elements.value)) pin();
    set_elements(tensor, read_from_storage(tensor));
  } else if (storage.kin_writes && *storage.kin_writes != tensor->kin_writes) {
    pin();
  }
  lend(tensor->elements.value);
  return tensor->elements.value;
}

ValueId Recorder::read_from_storage(const TensorRef& tensor) {
  const Storage& storage = *tensor->storage;
  if (storage.contents.recorder != id_) return add_weights(weights_of(*tensor));
  const ValueId all = contents(tensor->storage);
  if (lies_alike(tensor->geometry, storage.cover)) return all;
  return add<ops::StridedView>({all}, placement_in(storage, tensor->geometry));
}

ValueId Recorder::contents(const std::shared_ptr<Storage>& storage) {
  check_mirrors(storage);
  if (storage->contents.recorder != id_) {
    storage->cover = Geometry::dense(storage->weights.shape);
    return add_weights(storage->weights);
  }
  if (has_free_shape(storage->contents.value)) pin();
  lend(storage->contents.value);
  return storage->contents.value;
}

void Recorder::fill(const std::shared_ptr<Storage>& storage, ValueId elements,
                    const Geometry& cover) {
  if (storage->contents.recorder != id_) watch(holders_.storages, storage);
  watch(recent_holders_.storages, storage);
  storage->dtype = dtype(elements);
  storage->contents = {id_, elements};
  storage->cover = cover;
  ++storage->version;
}

void Recorder::set_elements(const TensorRef& tensor, ValueId elements) {
  if (tensor->elements.recorder != id_) watch(holders_.tensors, tensor);
  watch(recent_holders_.tensors, tensor);
  const Storage& storage = *tensor->storage;
  tensor->elements = {id_, elements};
  tensor->version = storage.version;
  tensor->kin_writes = storage.kin_writes ? *storage.kin_writes : 0;
}

ValueId Recorder::scalar(const IValue& number, DType dtype) {
  if (const auto* real = number.as<double>()) return this->number(*real, dtype);
  return cast(index_of(number.to_sym()), dtype);
}

TensorRef Recorder::tensor(ValueId elements, DimSpan order) {
  auto made = std::make_shared<TensorObject>(
      TensorObject{std::make_shared<Storage>(), Geometry::dense(shape_hint(elements), order)});
  fill(made->storage, elements, made->geometry);
  set_elements(made, elements);
  return made;
}

TensorRef Recorder::tensor_like(ValueId elements, const TensorRef& model) {
  if (model->rank() != rank(elements)) return tensor(elements);
  return tensor(elements, memory_order(model->geometry.shape, model->geometry.strides));
}

TensorRef Recorder::view(const TensorRef& base, ValueId elements, Geometry geometry) {
  auto made = std::make_shared<TensorObject>(TensorObject{base->storage, std::move(geometry)});
  set_elements(made, elements);
  return made;
}

TensorRef Recorder::kindred_copy(const TensorRef& base, ValueId elements, DimSpan order) {
  TensorRef copy = tensor(elements, order);
  if (!has_free_shape(elements)) return copy;
  std::shared_ptr<uint64_t>& writes = base->storage->kin_writes;
  if (!writes) writes = std::make_shared<uint64_t>(0);
  copy->storage->kin_writes = writes;
  copy->storage->has_fixed_kin = base->storage->has_fixed_kin || !has_free_size(*base->storage);
  copy->kin_writes = *writes;
  return copy;
}

bool Recorder::has_free_size(const Storage& storage) const {
  return storage.contents.recorder == id_ && has_free_shape(storage.contents.value);
}

TensorRef Recorder::mirror(const TensorRef& base, ValueId elements) {
  TensorRef copy = tensor_like(elements, base);
  mirrored_[copy->storage] = mirrored_[base->storage];
  ++writes_;  // so that it is not kept as derived weights, which are linked to nothing
  return copy;
}

void Recorder::check_mirrors(const std::shared_ptr<Storage>& storage) const {
  const auto found = mirrored_.find(storage);
  if (found == mirrored_.end() || found->second.seen == *found->second.writes) return;
  fail(ErrorKind::kUnsupported,
       "a write does not pass between a tensor and its conjugate, or its view as another dtype. "
       "Clone the view, and assign what it becomes.");
}

void Recorder::write(const TensorRef& tensor, ValueId elements) {
  const std::shared_ptr<Storage>& storage = tensor->storage;
  const Geometry& geometry = tensor->geometry;
  if (dtype(elements) != tensor->dtype() || shape_hint(elements) != geometry.shape) {
    fail(ErrorKind::kBadInput, "it cannot write {} {} into a tensor of {} {}.",
         dtype_name(dtype(elements)), to_string(shape_hint(elements)), dtype_name(tensor->dtype()),
         to_string(geometry.shape));
  }
  const bool free = tensor->elements.recorder == id_ && has_free_shape(tensor->elements.value);
  // A view of a storage of fixed size covers it, if at all, only by chance.
  if (free && (!has_free_size(*storage) || !covers(geometry, *storage))) pin();
  if (storage->has_fixed_kin) pin();
  ++writes_;
  if (storage->kin_writes) ++*storage->kin_writes;
  if (const auto found = mirrored_.find(storage); found != mirrored_.end())
    found->second.seen = ++*found->second.writes;
  if (covers(geometry, *storage)) {
    fill(storage, elements, geometry);
    return set_elements(tensor, elements);
  }
  if (element_count(geometry.shape) == 0) return;
  const ValueId before = contents(storage);
  const ops::Placement placement = placement_in(*storage, geometry);
  fill(storage, add<ops::StridedWrite>({before, elements}, placement), storage->cover);
  // Elements that share their place hold whichever was written last.
  if (ops::elements_are_distinct(geometry.shape, geometry.strides)) set_elements(tensor, elements);
}

void Recorder::rebind(const TensorRef& tensor, const TensorRef& other) {
  if (tensor->loaded) {
    // As for detach_.
    if (other->storage == tensor->storage && other->geometry == tensor->geometry &&
        !has_free_shape(value(other))) {
      return;
    }
    fail(ErrorKind::kUnsupported,
         "changing the shape of a parameter or a buffer in place is not supported. Assign a new "
         "tensor to the attribute instead.");
  }
  const ValueId elements = value(other);
  ++writes_;
  tensor->storage = other->storage;
  tensor->geometry = other->geometry;
  set_elements(tensor, elements);
}

IValue Recorder::perform_erased(const void* identity, Arguments arguments, const void* body,
                                IValue (*run)(const void*)) {
  if (identity_ != nullptr) return perform_on_weights(identity, arguments, body, run);
  begin_operation();
  identity_ = identity;
  arguments_ = arguments;
  const auto end = [&] {
    identity_ = nullptr;
    arguments_ = {};
  };
  try {
    IValue result = perform_on_weights(identity, arguments, body, run);
    end();
    return result;
  } catch (...) {
    end();
    throw;
  }
}

void Recorder::describe_operation(std::string& key) const {
  append(key, identity_);
  append(key, origin().name);
  append(key, origin().source);
  describe_arguments(arguments_, key);
}

// An operator may look at what is known of its arguments, and at the elements of constants.
void Recorder::describe_arguments(Arguments arguments, std::string& key) const {
  const auto add_tensor = [&](const TensorObject& tensor) {
    if (const std::optional<Tensor> constant = constant_of(tensor)) {
      const bool in_file = tensor.storage->contents.recorder != id_ && constant->count() > 0;
      const bool by_address = in_file || constant->count() > kSmallCount;
      (by_address ? append_address : append_elements)(key, *constant);
    } else if (tensor.elements.recorder != id_ || tensor.version != tensor.storage->version) {
      key += 's';
    } else {
      key += is_foreseeable(tensor.elements.value) ? 'f' : 'd';
    }
  };
  for (const IValue& argument : arguments) append_argument(key, argument, add_tensor);
}

void Recorder::list_live_values(std::vector<ValueId>& values) { holders_.list_values(values); }

void Recorder::take_recent_values(std::vector<ValueId>& values) {
  std::exchange(recent_holders_, {}).list_values(values);
}

void Recorder::Holders::list_values(std::vector<ValueId>& values) {
  std::erase_if(tensors, [&](const std::weak_ptr<TensorObject>& weak) {
    const TensorRef tensor = weak.lock();
    if (tensor && tensor->version == tensor->storage->version)
      values.push_back(tensor->elements.value);
    return !tensor;
  });
  std::erase_if(storages, [&](const std::weak_ptr<Storage>& weak) {
    const std::shared_ptr<Storage> storage = weak.lock();
    if (storage) values.push_back(storage->contents.value);
    return !storage;
  });
}

}  // namespace rush::torch
