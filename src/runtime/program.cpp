#include "runtime/program.h"

#include <algorithm>
#include <utility>

#include "ops/control.h"

namespace rush {
namespace {

using ops::Use;
using Nodes = std::vector<const Node*>;

bool any_marked(const std::vector<ValueId>& values, const std::vector<bool>& marked) {
  return std::ranges::any_of(values, [&](ValueId value) -> bool { return marked[value]; });
}

// Marks the values whose elements must be known to make a plan.
void mark_planning_values(const std::vector<Segment::Item>& items, std::vector<bool>& marked) {
  for (size_t n = items.size(); n-- > 0;) {
    const Segment::Item& item = items[n];
    for (const Segment::Body& block : item.blocks) {
      for (size_t i = 0; i < item.outputs.size(); ++i) {
        if (marked[item.outputs[i]]) marked[block.results[i]] = true;
      }
      mark_planning_values(block.items, marked);
    }
    const bool feeds_plan = any_marked(item.outputs, marked);
    for (size_t i = 0; i < item.inputs.size(); ++i) {
      if (item.inputs[i] == kAbsent) continue;
      const Use use = item.op != nullptr ? item.op->use_of(i) : Use::kPlanning;
      if (use == Use::kPlanning || (feeds_plan && use == Use::kElements))
        marked[item.inputs[i]] = true;
    }
  }
}

class Partitioner {
 public:
  explicit Partitioner(const Graph& graph)
      : graph_(graph), facts_(graph.values.size()), needed_(graph.values.size(), false) {
    for (size_t i = 0; i < facts_.size(); ++i)
      facts_[i].foreseeable = graph.values[i].constant.has_value();
  }

  MainProgram partition(const std::vector<bool>& selected) {
    const std::vector<ValueId>& results = graph_.body.results;
    for (size_t i = 0; i < results.size(); ++i) {
      if (selected[i]) needed_[results[i]] = true;
    }
    mark_needed(graph_.body);
    MainProgram program;
    add_stages(graph_.body, program);
    for (size_t i = 0; i < results.size(); ++i) {
      if (selected[i] && graph_.values[results[i]].is_tensor()) add_port(i, program);
    }
    finish(program);
    program.stage_count = stage_count_;
    for (const ValueId argument : graph_.arguments)
      program.reads_input.push_back(needed_[argument]);
    return program;
  }

 private:
  struct Facts {
    // It follows from constants, shapes and values that are taken by value anyway, so a plan may
    // work it out instead of waiting for it.
    bool foreseeable = false;
    // It is made by the nodes that are still being gathered into a segment.
    bool pending = false;
    Segment* maker = nullptr;
    ValueId id_in_maker = kAbsent;
    bool handed_on = false;
    // Its number in the segment that last used it.
    const Segment* user = nullptr;
    ValueId id_in_user = kAbsent;
  };

  void mark_needed(const Block& block) {
    for (size_t n = block.nodes.size(); n-- > 0;) {
      const Node& node = block.nodes[n];
      if (!any_marked(node.outputs, needed_)) continue;
      for (const Block& inner : node.blocks) {
        for (const ValueId result : inner.results) needed_[result] = true;
        mark_needed(inner);
      }
      for (const ValueId input : node.inputs) {
        if (input != kAbsent) needed_[input] = true;
      }
    }
  }

  bool foreseeable(ValueId value) const { return value == kAbsent || facts_[value].foreseeable; }

  // Whether a plan can hold the node with nothing more taken by value. Notes which of its outputs
  // are foreseeable.
  bool fits_a_plan(const Node& node) {
    const auto* op = node.as<ops::Op>();
    if (op == nullptr) return node.as<ops::If>() != nullptr && branch_fits_a_plan(node);
    bool foreseen = true;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (foreseeable(node.inputs[i]) || op->use_of(i) == Use::kShapeOnly) continue;
      if (op->use_of(i) == Use::kPlanning) return false;
      foreseen = false;
    }
    for (const ValueId output : node.outputs) facts_[output].foreseeable = foreseen;
    return true;
  }

  bool branch_fits_a_plan(const Node& node) {
    const auto fits = [&](const Block& block) {
      return std::ranges::all_of(block.nodes, [&](const Node& n) { return fits_a_plan(n); });
    };
    const auto is_tensor = [&](ValueId value) { return graph_.values[value].is_tensor(); };
    if (!foreseeable(node.inputs[0]) || !std::ranges::all_of(node.outputs, is_tensor) ||
        !std::ranges::all_of(node.blocks, fits)) {
      return false;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      facts_[node.outputs[i]].foreseeable =
          foreseeable(node.blocks[0].results[i]) && foreseeable(node.blocks[1].results[i]);
    }
    return true;
  }

  // Data that decides a shape is taken by value, once the segment that computes it has run.
  void await_planning_inputs(const Node& node, Nodes& pending, Program& program) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (ops::op_of(node).use_of(i) != Use::kPlanning || foreseeable(node.inputs[i])) continue;
      if (facts_[node.inputs[i]].pending) close_segment(pending, program);
      facts_[node.inputs[i]].foreseeable = true;
    }
  }

  void add_stages(const Block& block, Program& program) {
    program.locals = block.arguments;
    Nodes pending;
    for (const Node& node : block.nodes) {
      if (!any_marked(node.outputs, needed_)) continue;
      if (node.as<ops::Op>() != nullptr) await_planning_inputs(node, pending, program);
      if (fits_a_plan(node)) {
        pending.push_back(&node);
        for (const ValueId output : node.outputs) facts_[output].pending = true;
      } else {
        close_segment(pending, program);
        add_node_stage(node, program);
      }
    }
    close_segment(pending, program);
  }

  void add_node_stage(const Node& node, Program& program) {
    Program::Stage stage{.number = stage_count_++, .node = &node};
    for (const ValueId input : node.inputs) hand_on(input);
    for (const Block& block : node.blocks) {
      Program& inner = stage.blocks.emplace_back();
      add_stages(block, inner);
      for (const ValueId result : block.results) hand_on(result);
      finish(inner);
    }
    program.stages.push_back(std::move(stage));
  }

  Segment& add_segment(Program& program) {
    program.stages.push_back({.number = stage_count_++, .segment = std::make_unique<Segment>()});
    return *program.stages.back().segment;
  }

  void close_segment(Nodes& pending, Program& program) {
    if (pending.empty()) return;
    Segment& segment = add_segment(program);
    for (const Node* node : std::exchange(pending, {}))
      segment.items.push_back(item_of(*node, segment));
    std::vector<bool> marked(segment.graph_ids.size(), false);
    mark_planning_values(segment.items, marked);
    for (Segment::Input& input : segment.inputs) input.by_value = marked[input.value];
  }

  Segment::Item item_of(const Node& node, Segment& segment) {
    Segment::Item item{node.as<ops::Op>(), &node.origin};
    for (const ValueId input : node.inputs) item.inputs.push_back(read(input, segment));
    for (const Block& block : node.blocks) {
      Segment::Body& body = item.blocks.emplace_back();
      for (const Node& inner : block.nodes) body.items.push_back(item_of(inner, segment));
      for (const ValueId result : block.results) body.results.push_back(read(result, segment));
    }
    for (const ValueId output : node.outputs) {
      Facts& facts = facts_[output];
      facts.pending = false;
      facts.maker = &segment;
      facts.id_in_maker = number(output, segment);
      item.outputs.push_back(facts.id_in_maker);
    }
    return item;
  }

  ValueId number(ValueId value, Segment& segment) {
    Facts& facts = facts_[value];
    facts.user = &segment;
    facts.id_in_user = static_cast<ValueId>(segment.graph_ids.size());
    segment.graph_ids.push_back(value);
    return facts.id_in_user;
  }

  ValueId read(ValueId value, Segment& segment) {
    if (value == kAbsent) return kAbsent;
    if (facts_[value].user == &segment) return facts_[value].id_in_user;
    const ValueId id = number(value, segment);
    if (graph_.constant(value) != nullptr) return id;
    segment.inputs.push_back({id});
    hand_on(value);
    return id;
  }

  // Has the segment that makes a value, if one does, keep it for later stages.
  void hand_on(ValueId value) {
    if (value == kAbsent) return;
    Facts& facts = facts_[value];
    if (facts.maker != nullptr && !std::exchange(facts.handed_on, true))
      facts.maker->outputs.push_back({facts.id_in_maker});
  }

  // What no segment makes is copied by the last one.
  void add_port(size_t port, Program& program) {
    const ValueId value = graph_.body.results[port];
    Segment* segment = facts_[value].maker;
    ValueId id = facts_[value].id_in_maker;
    if (segment == nullptr) {
      const bool open = !program.stages.empty() && program.stages.back().segment != nullptr;
      segment = open ? program.stages.back().segment.get() : &add_segment(program);
      id = read(value, *segment);
    }
    segment->outputs.push_back({id, static_cast<int>(port)});
  }

  static void finish(Program& program) {
    for (Program::Stage& stage : program.stages) {
      if (stage.node != nullptr) {
        std::ranges::copy(stage.node->outputs, std::back_inserter(program.locals));
        continue;
      }
      // Later stages can read a value where it is written for the caller.
      Segment& segment = *stage.segment;
      std::vector<bool> is_port(segment.graph_ids.size(), false);
      for (const Segment::Output& output : segment.outputs) {
        if (output.port != Segment::Output::kInternal) is_port[output.value] = true;
      }
      std::erase_if(segment.outputs, [&](const Segment::Output& output) {
        return output.port == Segment::Output::kInternal && is_port[output.value];
      });
      for (const Segment::Output& output : segment.outputs)
        program.locals.push_back(segment.graph_ids[output.value]);
    }
  }

  const Graph& graph_;
  std::vector<Facts> facts_;
  std::vector<bool> needed_;
  size_t stage_count_ = 0;
};

}  // namespace

MainProgram make_program(const Graph& graph, const std::vector<bool>& selected) {
  return Partitioner(graph).partition(selected);
}

}  // namespace rush
