#include "runtime/port_names.h"

#include "base/error.h"

namespace rush {

PortNames::PortNames(std::span<const Port> ports, std::string_view role)
    : ports_(ports), role_(role) {
  for (size_t i = 0; i < ports.size(); ++i) indices_.emplace(ports[i].name, i);
}

size_t PortNames::find(std::string_view name) const {
  const auto found = indices_.find(name);
  if (found != indices_.end()) return found->second;
  fail(ErrorKind::kBadInput, "the model has no {} named {}. {}", role_, quote(name),
       ports_.empty() ? "It has none at all."
                      : fmt::format("Use its {} names: {}.", role_, list_ports(ports_)));
}

std::string list_ports(std::span<const Port> ports) {
  std::string text;
  for (const Port& port : ports) {
    text += fmt::format("{}{} ({}{}{})", text.empty() ? "" : ", ", quote(port.name),
                        port.sequence ? "a sequence of " : "", dtype_name(port.dtype),
                        port.has_shape ? " " + port.shape_text() : "");
  }
  return text;
}

}  // namespace rush
