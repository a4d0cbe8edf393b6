// What the examples share: their arguments, their errors, and one call of a model.
#pragma once

#include <cstdio>
#include <exception>
#include <rushlight/rushlight.hpp>
#include <span>
#include <string>
#include <vector>

namespace example {

using Arguments = std::vector<std::string>;

// Calls `body` with at least `least` arguments, and returns the program's exit code.
template <class Body>
int run(std::span<char*> command, size_t least, const char* usage, const Body& body) {
  if (command.size() <= least) {
    std::fprintf(stderr, "usage: %s %s\n", command[0], usage);
    return 2;
  }
  try {
    body(Arguments(command.begin() + 1, command.end()));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

// Of a model with one input. An app would keep the session for its next call.
inline rushlight::Session run_model(const std::string& path, const rushlight::Value& input) {
  const auto model = rushlight::Model::load(path);
  rushlight::Session session(model);
  session.bind_input(model.input(0).name, input);
  session.run();
  return session;
}

}  // namespace example
