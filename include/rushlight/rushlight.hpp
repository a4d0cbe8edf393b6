// Rushlight's C++20 API: header-only, over the C ABI. rushlight.h states each call's contract.
//
// - A failure throws rushlight::Error, and leaves every object usable.
// - Model, Session and Value own their handles and keep alive what they need, so they can be
//   destroyed in any order. get() lends the handle for a call to the C ABI.
// - Spans and strings that are returned are borrowed; each says from what. A temporary lends
//   nothing: name the Value or the Model first.
// - Strings are UTF-8, paths included.
#ifndef RUSHLIGHT_RUSHLIGHT_HPP
#define RUSHLIGHT_RUSHLIGHT_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "rushlight/rushlight.h"

namespace rushlight {

// what() is the whole message: what went wrong, where, and what to do.
class Error : public std::runtime_error {
 public:
  Error(rush_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  rush_status status() const noexcept { return status_; }

 private:
  rush_status status_;
};

// Turns the failure of a call to the C ABI into an Error.
inline void check(rush_status status) {
  if (status != RUSH_OK) {
    throw Error(status, rush_last_error());
  }
}

// NOLINTBEGIN(*-explicit-constructor, *-explicit-conversions): views convert, as the standard's do.

// A string view that ends in a zero byte, and so reaches the C ABI without a copy.
class CString : public std::string_view {
 public:
  constexpr CString(const char* text = "") : std::string_view(text != nullptr ? text : "") {}
  CString(const std::string& text) : std::string_view(text) {}

  constexpr const char* c_str() const noexcept { return data(); }

 private:
  using std::string_view::remove_suffix;
  using std::string_view::swap;
};

// A borrowed shape or strides.
using Dims = std::span<const int64_t>;

namespace detail {

// For parameters alone: a list in braces, {1, 3, 224, 224}, lasts only as long as the call.
class DimsArgument : public Dims {
 public:
  using Dims::Dims;
  constexpr DimsArgument() = default;
  constexpr DimsArgument(Dims dims) : Dims(dims) {}
  constexpr DimsArgument(std::initializer_list<int64_t> dims) : Dims(dims.begin(), dims.size()) {}
};

}  // namespace detail

// NOLINTEND(*-explicit-constructor, *-explicit-conversions)

// These strings are static.
inline CString version() { return rush_version(); }
inline CString build_type() { return rush_build_type(); }
inline CString instruction_set() { return rush_instruction_set(); }
inline CString dtype_name(rush_dtype dtype) { return rush_dtype_name(dtype); }

// The element type that the C++ type T stands for.
template <class T>
consteval rush_dtype dtype_of() {
  using Element = std::remove_cv_t<T>;
  constexpr bool kString = std::is_same_v<Element, rush_string>;
  static_assert(kString || (std::is_arithmetic_v<Element> && sizeof(Element) <= 8),
                "Rushlight has no such element type");
  constexpr bool kSigned = std::is_signed_v<Element>;
  if constexpr (kString) {
    return RUSH_STRING;
  } else if constexpr (std::is_same_v<Element, bool>) {
    return RUSH_BOOL;
  } else if constexpr (std::is_floating_point_v<Element>) {
    static_assert(sizeof(Element) >= 4, "wrap half-precision elements as a rush_tensor");
    return sizeof(Element) == 4 ? RUSH_FLOAT32 : RUSH_FLOAT64;
  } else if constexpr (sizeof(Element) == 1) {
    return kSigned ? RUSH_INT8 : RUSH_UINT8;
  } else if constexpr (sizeof(Element) == 2) {
    return kSigned ? RUSH_INT16 : RUSH_UINT16;
  } else if constexpr (sizeof(Element) == 4) {
    return kSigned ? RUSH_INT32 : RUSH_UINT32;
  } else {
    return kSigned ? RUSH_INT64 : RUSH_UINT64;
  }
}

namespace detail {

template <class Struct>
Struct sized() {
  Struct result{};
  result.struct_size = sizeof(Struct);
  return result;
}

// These call a C function whose last parameter receives the result.
template <class Result, class Function, class... Args>
Result receive(Function function, Args... args) {
  Result result{};
  check(function(args..., &result));
  return result;
}
template <class Struct, class Function, class... Args>
Struct query(Function function, Args... args) {
  auto result = sized<Struct>();
  check(function(args..., &result));
  return result;
}

template <class Get>
auto collect(size_t count, const Get& get) {
  std::vector<decltype(get(count))> items;
  items.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    items.push_back(get(index));
  }
  return items;
}

inline std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  return collect(texts.size(), [&](size_t index) { return texts[index].c_str(); });
}

struct Release {
  void operator()(rush_model* model) const noexcept { rush_model_release(model); }
  void operator()(rush_session* session) const noexcept { rush_session_release(session); }
  void operator()(rush_check* check) const noexcept { rush_check_release(check); }
  void operator()(rush_quantization* report) const noexcept { rush_quantization_release(report); }
};

}  // namespace detail

// A tensor, scalar, string, list, tuple, dict or None. Copies share it and allocate nothing.
class Value {
 public:
  // Holds nothing, which is not None: binding it removes a binding.
  Value() = default;
  Value(const Value& other) noexcept : handle_(retain(other.handle_)) {}
  Value(Value&& other) noexcept : handle_(other.release()) {}
  Value& operator=(Value other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Value() { rush_value_release(handle_); }

  // Takes over the caller's reference.
  static Value adopt(rush_value* handle) noexcept {
    Value value;
    value.handle_ = handle;
    return value;
  }
  // Takes a reference of its own.
  static Value share(rush_value* handle) noexcept { return adopt(retain(handle)); }
  rush_value* get() const noexcept { return handle_; }
  // Hands the reference to the caller.
  [[nodiscard]] rush_value* release() noexcept { return std::exchange(handle_, nullptr); }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

  // ---- Making one ----

  // A dense row-major tensor that owns its memory.
  static Value zeros(rush_dtype dtype, detail::DimsArgument shape) {
    return make(rush_value_new_tensor, dtype, shape.data(), shape.size());
  }
  // A tensor over the caller's memory, which must outlive the value and every binding of it.
  // Strides count elements; none means dense and row-major. Bind const memory only as an input.
  template <class T>
  static Value wrap(T* data, detail::DimsArgument shape, detail::DimsArgument strides = {}) {
    if (!strides.empty() && strides.size() != shape.size()) {
      throw Error(RUSH_BAD_INPUT, "Value::wrap: give one stride for each dimension, or none.");
    }
    auto tensor = detail::sized<rush_tensor>();
    tensor.dtype = dtype_of<T>();
    tensor.rank = shape.size();
    tensor.shape = shape.data();
    tensor.strides = strides.empty() ? nullptr : strides.data();
    tensor.data = const_cast<std::remove_cv_t<T>*>(data);  // NOLINT(*-const-cast)
    return wrap(tensor);
  }
  // The same for any element type. `release(owner)` is called when the last reference goes, but
  // not if this throws.
  static Value wrap(const rush_tensor& tensor, void (*release)(void*) = nullptr,
                    void* owner = nullptr) {
    return make(rush_value_wrap_tensor, &tensor, release, owner);
  }
  // A tensor of copies of these strings, which are in row-major order.
  static Value strings(const std::vector<std::string_view>& texts, detail::DimsArgument shape) {
    const auto elements = detail::collect(
        texts.size(), [&](size_t i) { return rush_string{texts[i].data(), texts[i].size()}; });
    return make(rush_value_new_strings, elements.data(), elements.size(), shape.data(),
                shape.size());
  }
  static Value none() { return make(rush_value_new_none); }
  static Value from_bool(bool flag) { return make(rush_value_new_bool, flag ? 1 : 0); }
  static Value from_int(int64_t number) { return make(rush_value_new_int, number); }
  static Value from_float(double number) { return make(rush_value_new_float, number); }
  static Value from_string(std::string_view text) {
    return make(rush_value_new_string, text.empty() ? "" : text.data(), text.size());
  }
  static Value list(const std::vector<Value>& items) {
    return make(rush_value_new_list, handles(items).data(), items.size());
  }
  static Value tuple(const std::vector<Value>& items) {
    return make(rush_value_new_tuple, handles(items).data(), items.size());
  }
  static Value named_tuple(const std::vector<std::pair<std::string, Value>>& fields) {
    const size_t count = fields.size();
    const auto names = detail::collect(count, [&](size_t i) { return fields[i].first.c_str(); });
    const auto items = detail::collect(count, [&](size_t i) { return fields[i].second.get(); });
    return make(rush_value_new_named_tuple, names.data(), items.data(), count);
  }
  static Value dict(const std::vector<std::pair<Value, Value>>& entries) {
    const size_t count = entries.size();
    const auto keys = detail::collect(count, [&](size_t i) { return entries[i].first.get(); });
    const auto items = detail::collect(count, [&](size_t i) { return entries[i].second.get(); });
    return make(rush_value_new_dict, keys.data(), items.data(), count);
  }

  // ---- NumPy's files: .npy is a tensor, .npz a dict of named tensors ----

  static Value load(CString path) { return make(rush_value_load, path.c_str()); }
  void save(CString path) const { check(rush_value_save(handle_, path.c_str())); }

  // ---- Reading one. Asking for the wrong kind throws; what is borrowed lives as long as it ----

  rush_value_kind kind() const noexcept {
    return handle_ != nullptr ? rush_value_get_kind(handle_) : RUSH_VALUE_NONE;
  }

  rush_tensor tensor() const& { return detail::query<rush_tensor>(rush_value_get_tensor, handle_); }
  rush_dtype dtype() const { return tensor().dtype; }
  Dims shape() const& {
    const rush_tensor view = tensor();
    return std::span(view.shape, view.rank);
  }
  Dims strides() const& {
    const rush_tensor view = tensor();
    return std::span(view.strides, view.rank);
  }
  size_t element_count() const {
    size_t count = 1;
    for (const int64_t size : shape()) {
      count *= static_cast<size_t>(size);
    }
    return count;
  }
  // Whether the tensor's elements lie in row-major order with no gaps.
  bool is_dense() const {
    const rush_tensor view = tensor();
    int64_t expected = 1;
    for (size_t axis = view.rank; axis-- > 0;) {
      if (view.shape[axis] != 1 && view.strides[axis] != expected) {
        return element_count() == 0;
      }
      expected *= view.shape[axis];
    }
    return true;
  }
  // All the elements of a dense tensor of T.
  template <class T>
  std::span<T> elements() const& {
    const rush_tensor view = tensor();
    if (view.dtype != dtype_of<T>()) {
      throw Error(RUSH_BAD_INPUT, std::string("Value::elements: the tensor holds ") +
                                      rush_dtype_name(view.dtype) + ", not " +
                                      rush_dtype_name(dtype_of<T>()) + ".");
    }
    if (!is_dense()) {
      throw Error(RUSH_BAD_INPUT,
                  "Value::elements: the tensor is not dense and row-major. Read it through "
                  "tensor().data and strides().");
    }
    return {static_cast<T*>(view.data), element_count()};
  }
  // The same for a tensor of strings.
  std::vector<std::string_view> as_strings() const& {
    const auto texts = elements<const rush_string>();
    return detail::collect(
        texts.size(), [&](size_t i) { return std::string_view(texts[i].data, texts[i].size); });
  }
  // A dense row-major tensor of this one's elements as another type; see rush_value_convert.
  Value converted(rush_dtype dtype) const { return make(rush_value_convert, handle_, dtype); }

  bool as_bool() const { return detail::receive<int>(rush_value_get_bool, handle_) != 0; }
  int64_t as_int() const { return detail::receive<int64_t>(rush_value_get_int, handle_); }
  double as_float() const { return detail::receive<double>(rush_value_get_float, handle_); }
  std::string_view as_string() const& {
    const char* text = nullptr;
    const auto size = detail::receive<size_t>(rush_value_get_string, handle_, &text);
    return {text, size};
  }

  // Of a list, tuple or dict; 0 for anything else.
  size_t item_count() const noexcept {
    return handle_ != nullptr ? rush_value_item_count(handle_) : 0;
  }
  Value item(size_t index) const { return make(rush_value_get_item, handle_, index); }
  Value key(size_t index) const { return make(rush_value_get_key, handle_, index); }
  // Of a dict, by a key that is a string.
  Value find(CString name) const { return make(rush_value_find, handle_, name.c_str()); }
  // Empty unless it is a named tuple.
  CString field_name(size_t index) const& { return rush_value_field_name(handle_, index); }

  void field_name(size_t index) const&& = delete;
  void tensor() const&& = delete;
  void shape() const&& = delete;
  void strides() const&& = delete;
  template <class T>
  void elements() const&& = delete;
  void as_strings() const&& = delete;
  void as_string() const&& = delete;

 private:
  template <class Function, class... Args>
  static Value make(Function function, Args... args) {
    return adopt(detail::receive<rush_value*>(function, args...));
  }
  static rush_value* retain(rush_value* handle) noexcept {
    return handle != nullptr ? rush_value_retain(handle) : nullptr;
  }
  static std::vector<rush_value*> handles(const std::vector<Value>& values) {
    return detail::collect(values.size(), [&](size_t index) { return values[index].get(); });
  }

  rush_value* handle_ = nullptr;
};

// An input or an output. It borrows from the Model or Session that gave it.
struct Port {
  explicit Port(const rush_port& port)
      : name(port.name),
        dtype(port.dtype),
        has_shape(port.rank >= 0),
        shape(std::span(port.shape, has_shape ? static_cast<size_t>(port.rank) : 0)),
        dim_names(port.dim_names, shape.size()),
        sequence(port.sequence != 0),
        optional(port.optional != 0),
        type(port.type),
        has_default(port.has_default != 0) {}

  CString name;
  rush_dtype dtype;
  bool has_shape;                          // false where the file does not even give the rank
  Dims shape;                              // -1 where a dimension is free
  std::span<const char* const> dim_names;  // a free dimension's name, otherwise ""
  bool sequence;                           // a list of such tensors
  bool optional;                           // it may be None
  CString type;      // empty unless it is more than those can say: "int", "Dict[str, Tensor]"
  bool has_default;  // it may be left out
};

// What Session::call can call. It borrows from the Model that gave it.
struct Method {
  CString name;
  CString signature;  // for people: "(x: Tensor, sr: int = 16000) -> Tensor"
  std::vector<Port> inputs;
};

using ModelInfo = rush_model_info;
using OperatorUse = rush_operator_use;
using PlanInfo = rush_plan_info;
using StepInfo = rush_step_info;
using CheckInfo = rush_check_info;
using Finding = rush_finding;
using QuantizationInfo = rush_quantization_info;
using QuantizedOutput = rush_quantized_output;
using QuantizedLayer = rush_quantized_layer;

// Fills `target` from `offset` on in the file that the model calls `file`. What it throws ends the
// load, and reaches the load's caller.
using ReadWeights =
    std::function<void(std::string_view file, uint64_t offset, std::span<std::byte> target)>;

// See rush_model_options. What is empty takes the default.
struct ModelOptions {
  // NOLINTBEGIN(readability-redundant-member-init): lets `{.threads = 2}` pass without a warning.
  int32_t threads = 0;
  bool plain = false;
  std::string device{};
  std::string instruction_set{};
  std::string name{};
  std::vector<std::string> outputs{};
  ReadWeights read_weights{};
  uint64_t seed = 0;
  std::string precision{};
  std::string cache_folder{};
  std::string cache_key{};
  std::string mode{};
  double frame_period_ms = 0;
  std::string tuning_file{};
  std::string tuning_text{};
  // NOLINTEND(readability-redundant-member-init)
};

namespace detail {

// Calls `load`, which returns a status, with the options as C takes them.
template <class Load>
void load_with(const ModelOptions& options, const Load& load) {
  struct Reader {
    const ReadWeights* read;
    std::exception_ptr failure;
  } reader{&options.read_weights, nullptr};
  const auto or_null = [](const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  };
  const std::vector<const char*> outputs = c_strings(options.outputs);
  auto raw = sized<rush_model_options>();
  raw.threads = options.threads;
  raw.plain = options.plain ? 1 : 0;
  raw.device = or_null(options.device);
  raw.instruction_set = or_null(options.instruction_set);
  raw.name = or_null(options.name);
  raw.outputs = outputs.data();
  raw.output_count = outputs.size();
  raw.seed = options.seed;
  raw.precision = or_null(options.precision);
  raw.cache_folder = or_null(options.cache_folder);
  raw.cache_key = or_null(options.cache_key);
  raw.mode = or_null(options.mode);
  raw.frame_period_ms = options.frame_period_ms;
  raw.tuning_file = or_null(options.tuning_file);
  raw.tuning_text = or_null(options.tuning_text);
  if (options.read_weights) {
    raw.read_weights_context = &reader;
    raw.read_weights = [](void* context, const char* file, uint64_t offset, void* target,
                          size_t size) {
      auto& self = *static_cast<Reader*>(context);
      try {
        (*self.read)(file, offset, {static_cast<std::byte*>(target), size});
        return RUSH_OK;
      } catch (...) {
        self.failure = std::current_exception();
        return RUSH_CANCELLED;
      }
    };
  }
  const rush_status status = load(&raw);
  if (status != RUSH_OK && reader.failure) {
    std::rethrow_exception(reader.failure);
  }
  check(status);
}

}  // namespace detail

// An optimised graph with its packed weights. Immutable: share it between threads. All that its
// queries return is borrowed from it.
class Model {
 public:
  // The format is told by content. Neither the file nor the bytes are needed afterwards.
  static Model load(CString path, const ModelOptions& options = {}) {
    rush_model* handle = nullptr;
    detail::load_with(options,
                      [&](const auto* raw) { return rush_model_load(path.c_str(), raw, &handle); });
    return adopt(handle);
  }
  static Model load_memory(std::span<const std::byte> bytes, const ModelOptions& options = {}) {
    rush_model* handle = nullptr;
    detail::load_with(options, [&](const auto* raw) {
      return rush_model_load_memory(bytes.data(), bytes.size(), raw, &handle);
    });
    return adopt(handle);
  }
  // Takes over the caller's handle.
  static Model adopt(rush_model* handle) noexcept { return Model(handle); }
  rush_model* get() const noexcept { return handle_.get(); }

  ModelInfo info() const { return detail::query<ModelInfo>(rush_model_get_info, get()); }
  Port input(size_t index) const& {
    return Port(detail::query<rush_port>(rush_model_get_input, get(), index));
  }
  // With the dtype and shape that it was traced with; see rush_model_get_example_input.
  Port example_input(size_t index) const& {
    return Port(detail::query<rush_port>(rush_model_get_example_input, get(), index));
  }
  Port output(size_t index) const& {
    return Port(detail::query<rush_port>(rush_model_get_output, get(), index));
  }
  std::vector<Port> inputs() const& {
    return detail::collect(info().input_count, [&](size_t index) { return input(index); });
  }
  std::vector<Port> outputs() const& {
    return detail::collect(info().output_count, [&](size_t index) { return output(index); });
  }
  // The most used first.
  std::vector<OperatorUse> operators() const& {
    return detail::collect(info().operator_count, [&](size_t index) {
      return detail::query<OperatorUse>(rush_model_get_operator, get(), index);
    });
  }
  Method method(size_t index) const& {
    const auto found = detail::query<rush_method>(rush_model_get_method, get(), index);
    return {
        found.name, found.signature, detail::collect(found.input_count, [&](size_t input) {
          return Port(detail::query<rush_port>(rush_model_get_method_input, get(), index, input));
        })};
  }
  std::vector<Method> methods() const& {
    return detail::collect(info().method_count, [&](size_t index) { return method(index); });
  }
  // What is doubtful about the file; see rush_model_get_warning.
  std::vector<CString> warnings() const& {
    return detail::collect(info().warning_count, [&](size_t index) {
      return CString(detail::receive<const char*>(rush_model_get_warning, get(), index));
    });
  }
  // A dict of names and contents; see rush_model_get_extra_files.
  Value extra_files() const {
    return Value::adopt(detail::receive<rush_value*>(rush_model_get_extra_files, get()));
  }
  // A dict; see rush_model_get_metadata.
  Value metadata() const {
    return Value::adopt(detail::receive<rush_value*>(rush_model_get_metadata, get()));
  }

  void input(size_t index) const&& = delete;
  void example_input(size_t index) const&& = delete;
  void output(size_t index) const&& = delete;
  void inputs() const&& = delete;
  void outputs() const&& = delete;
  void operators() const&& = delete;
  void method(size_t index) const&& = delete;
  void methods() const&& = delete;
  void warnings() const&& = delete;

 private:
  explicit Model(rush_model* handle) noexcept : handle_(handle) {}

  std::unique_ptr<rush_model, detail::Release> handle_;
};

// A model's working memory, plans, bindings and state. Use it from one thread at a time. Binding a
// tensor allocates nothing, and neither does a warm run; see rush_session_run.
class Session {
 public:
  explicit Session(const Model& model)
      : handle_(detail::receive<rush_session*>(rush_session_create, model.get())) {}
  rush_session* get() const noexcept { return handle_.get(); }

  // A binding shares the value and lasts until it is replaced; Value() removes it.
  void bind_input(CString name, const Value& value) {
    check(rush_session_bind_input(get(), name.c_str(), value.get()));
  }
  void bind_output(CString name, const Value& value) {
    check(rush_session_bind_output(get(), name.c_str(), value.get()));
  }

  // After each run, `output` becomes the binding of `input`; see rush_session_feed_back.
  void feed_back(CString output, CString input) {
    check(rush_session_feed_back(get(), output.c_str(), input.c_str()));
  }
  void stop_feeding_back(CString output) {
    check(rush_session_feed_back(get(), output.c_str(), nullptr));
  }
  // Runs make these outputs alone, and those that are fed back. Outputs keep their indices.
  void select_outputs(const std::vector<std::string>& names) {
    std::vector<const char*> texts = detail::c_strings(names);
    texts.push_back(nullptr);  // so that an empty list is not taken for NULL
    check(rush_session_select_outputs(get(), texts.data(), names.size()));
  }
  void select_all_outputs() { check(rush_session_select_outputs(get(), nullptr, 0)); }

  void run() { check(rush_session_run(get())); }
  // Of the latest run: the bound tensor, or else one that later runs leave alone.
  Value output(size_t index) const {
    return Value::adopt(detail::receive<rush_value*>(rush_session_get_output, get(), index));
  }

  // Calls the model as its PyTorch module would be called, without using or changing bindings.
  // `arguments` is a tuple or list, `keywords` a dict.
  Value call(CString method, const Value& arguments = {}, const Value& keywords = {}) {
    return Value::adopt(detail::receive<rush_value*>(rush_session_call, get(), method.c_str(),
                                                     arguments.get(), keywords.get()));
  }
  // Returns a PyTorch module's state to what its file has.
  void reset_state() { check(rush_session_reset_state(get())); }

  // Any thread may call these two. See rush_session_cancel and rush_session_get_report.
  void cancel() { check(rush_session_cancel(get())); }
  Value report() const {
    return Value::adopt(detail::receive<rush_value*>(rush_session_get_report, get()));
  }
  // For each later run; 0 is none.
  void set_deadline(double milliseconds) { check(rush_session_set_deadline(get(), milliseconds)); }
  // 0 has it learnt.
  void set_frame_period(double milliseconds) {
    check(rush_session_set_frame_period(get(), milliseconds));
  }

  // Plans for the bound inputs without running. The queries below describe the plan last prepared
  // or run, and what they borrow lives until the session next prepares or runs.
  void prepare() { check(rush_session_prepare(get())); }
  PlanInfo plan_info() const { return detail::query<PlanInfo>(rush_session_get_plan_info, get()); }
  StepInfo step(size_t index) const {
    return detail::query<StepInfo>(rush_session_get_step, get(), index);
  }
  Port output_port(size_t index) const {
    return Port(detail::query<rush_port>(rush_session_get_output_port, get(), index));
  }
  // While on, runs record the time of each step.
  void set_profiling(bool enabled) { check(rush_session_set_profiling(get(), enabled ? 1 : 0)); }

 private:
  std::unique_ptr<rush_session, detail::Release> handle_;
};

// The findings of one comparison, which are borrowed from it. A tolerance of 0 takes the default.
class Check {
 public:
  // Of each value that two loads of one file make; see rush_check_model.
  static Check models(const Model& model, const Model& reference, const Value& inputs,
                      double tolerance = 0) {
    return Check(detail::receive<rush_check*>(rush_check_model, model.get(), reference.get(),
                                              inputs.get(), tolerance));
  }
  // The same for a model elsewhere; see rush_check_records. What `read` throws reaches the caller.
  using ReadRecord = std::function<Value(size_t piece, uint64_t skip)>;
  static Check records(const ReadRecord& read, const Model& reference, const Value& inputs,
                       double tolerance = 0) {
    struct Reader {
      const ReadRecord* read;
      std::exception_ptr failure;
    } reader{&read, nullptr};
    const auto call = [](void* context, size_t piece, uint64_t skip, rush_value** record) {
      auto& self = *static_cast<Reader*>(context);
      try {
        *record = (*self.read)(piece, skip).release();
        return RUSH_OK;
      } catch (...) {
        self.failure = std::current_exception();
        return RUSH_CANCELLED;
      }
    };
    rush_check* handle = nullptr;
    const rush_status status =
        rush_check_records(call, &reader, reference.get(), inputs.get(), tolerance, &handle);
    if (reader.failure) {
      std::rethrow_exception(reader.failure);
    }
    check(status);
    return Check(handle);
  }
  static Check values(const Value& value, const Value& expected, double tolerance = 0) {
    return Check(
        detail::receive<rush_check*>(rush_check_value, value.get(), expected.get(), tolerance));
  }
  rush_check* get() const noexcept { return handle_.get(); }

  CheckInfo info() const { return detail::query<CheckInfo>(rush_check_get_info, get()); }
  std::vector<Finding> findings() const& {
    return detail::collect(info().finding_count, [&](size_t index) {
      return detail::query<Finding>(rush_check_get_finding, get(), index);
    });
  }
  void findings() const&& = delete;

 private:
  explicit Check(rush_check* handle) noexcept : handle_(handle) {}

  std::unique_ptr<rush_check, detail::Release> handle_;
};

// See rush_quantize_options. What a callback throws ends the work, and reaches quantize's caller.
struct QuantizeOptions {
  // NOLINTBEGIN(readability-redundant-member-init): as in ModelOptions.
  rush_quantize_mode mode = RUSH_QUANTIZE_INT8;
  int32_t threads = 0;
  size_t sample_count = 0;
  std::function<Value(size_t index)> read_sample{};
  std::vector<std::string> sample_names{};  // none, or one for each
  std::function<void(std::string_view stage, size_t done, size_t total)> progress{};
  std::vector<std::string> keep{};
  size_t keep_worst = 0;
  int32_t block_size = 0;
  bool reduce_range = false;
  bool external_data = false;
  bool skip_ranking = false;
  // NOLINTEND(readability-redundant-member-init)
};

// What quantize did. All that its queries return is borrowed from it.
class Quantization {
 public:
  // Takes over the caller's handle.
  static Quantization adopt(rush_quantization* handle) noexcept { return Quantization(handle); }
  rush_quantization* get() const noexcept { return handle_.get(); }

  QuantizationInfo info() const {
    return detail::query<QuantizationInfo>(rush_quantization_get_info, get());
  }
  std::vector<QuantizedOutput> outputs() const& {
    return detail::collect(info().output_count, [&](size_t index) {
      return detail::query<QuantizedOutput>(rush_quantization_get_output, get(), index);
    });
  }
  // Those that lose most come first.
  std::vector<QuantizedLayer> layers() const& {
    return detail::collect(info().layer_count, [&](size_t index) {
      return detail::query<QuantizedLayer>(rush_quantization_get_layer, get(), index);
    });
  }
  std::vector<CString> warnings() const& {
    return detail::collect(info().warning_count, [&](size_t index) {
      return CString(detail::receive<const char*>(rush_quantization_get_warning, get(), index));
    });
  }

  void outputs() const&& = delete;
  void layers() const&& = delete;
  void warnings() const&& = delete;

 private:
  explicit Quantization(rush_quantization* handle) noexcept : handle_(handle) {}

  std::unique_ptr<rush_quantization, detail::Release> handle_;
};

namespace detail {

// The callbacks of QuantizeOptions, as C takes them.
struct QuantizeCallbacks {
  template <class Call>
  static rush_status guard(void* context, const Call& call) {
    auto& self = *static_cast<QuantizeCallbacks*>(context);
    try {
      call(*self.options);
      return RUSH_OK;
    } catch (...) {
      self.failure = std::current_exception();
      return RUSH_CANCELLED;
    }
  }
  static rush_status read_sample(void* context, size_t index, rush_value** sample) {
    return guard(context, [&](const auto& given) { *sample = given.read_sample(index).release(); });
  }
  static rush_status progress(void* context, const char* stage, size_t done, size_t total) {
    return guard(context, [&](const auto& given) { given.progress(stage, done, total); });
  }

  const QuantizeOptions* options;
  std::exception_ptr failure;
};

}  // namespace detail

// Writes a smaller ONNX file of the model at `source`; see rush_quantize.
inline Quantization quantize(CString source, CString destination, const QuantizeOptions& options) {
  if (!options.sample_names.empty() && options.sample_names.size() != options.sample_count) {
    throw Error(RUSH_BAD_INPUT, "quantize: give a name for each sample, or for none.");
  }
  detail::QuantizeCallbacks callbacks{&options, nullptr};
  const std::vector<const char*> names = detail::c_strings(options.sample_names);
  const std::vector<const char*> keep = detail::c_strings(options.keep);
  auto raw = detail::sized<rush_quantize_options>();
  raw.mode = options.mode;
  raw.threads = options.threads;
  raw.sample_count = options.sample_count;
  raw.read_sample = options.read_sample ? detail::QuantizeCallbacks::read_sample : nullptr;
  raw.sample_names = names.empty() ? nullptr : names.data();
  raw.progress = options.progress ? detail::QuantizeCallbacks::progress : nullptr;
  raw.context = &callbacks;
  raw.keep = keep.data();
  raw.keep_count = keep.size();
  raw.keep_worst = options.keep_worst;
  raw.block_size = options.block_size;
  raw.reduce_range = options.reduce_range ? 1 : 0;
  raw.external_data = options.external_data ? 1 : 0;
  raw.skip_ranking = options.skip_ranking ? 1 : 0;
  rush_quantization* report = nullptr;
  const rush_status status = rush_quantize(source.c_str(), destination.c_str(), &raw, &report);
  if (status != RUSH_OK && callbacks.failure) {
    std::rethrow_exception(callbacks.failure);
  }
  check(status);
  return Quantization::adopt(report);
}

}  // namespace rushlight

#endif
