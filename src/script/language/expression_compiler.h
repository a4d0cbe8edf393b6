#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "script/language/program.h"

namespace rush::script::language {

// Appends to one function the code for expressions. It throws an Error for one that makes no sense.
class ExpressionCompiler {
 protected:
  using Expression = torch::syntax::Expression;

  ExpressionCompiler(Program& program, Function& function)
      : program_(program), function_(function) {}

  // Where the value will be, until the statement ends.
  Operand operand(const Expression& expression);
  std::vector<Operand> operands(std::span<const Expression> expressions);
  Operand literal(torch::IValue value);
  // Null unless the expression names a function.
  const Function* named_function(const Expression& expression) const;

  // The instruction's place.
  size_t emit(Action action, std::vector<Operand> operands, std::vector<Slot> targets,
              uint32_t offset);
  // An instruction with one result.
  Operand compute(Action action, std::vector<Operand> operands, uint32_t offset);
  Slot new_slot() { return function_.slot_count++; }
  // Whether it is the result of the last instruction, which nothing else can refer to.
  bool is_just_computed(Operand value) const;
  void end_statement() { temporaries_in_use_ = 0; }

  Program& program_;
  Function& function_;
  std::unordered_map<std::string_view, Slot> variables_;
  // The printer gives long names of functions to variables.
  std::unordered_map<std::string_view, const Function*> function_aliases_;

 private:
  using Parts = std::span<const Expression>;

  bool is_global(const Expression& expression) const;
  Operand global(const Expression& expression);
  Operand call(const Expression& call);
  std::optional<Operand> call_builtin(std::string_view name, Parts arguments, uint32_t offset);
  Operand call_global(const std::string& name, Parts arguments, uint32_t offset);
  Operand call_operator(const std::string& name, Parts arguments, uint32_t offset);
  Operand annotate(const Expression& annotation, const Expression& value);

  std::vector<Slot> temporaries_;
  size_t temporaries_in_use_ = 0;
};

}  // namespace rush::script::language
