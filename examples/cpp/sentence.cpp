// Says whether a sentence is positive or negative, with DistilBERT.
//
//   make example NAME=sentence
//   example_cpp_sentence build/examples/sentence "A warm and funny film."
#include <rushlight/text.hpp>
#include <rushlight/vision.hpp>

#include "example.h"

namespace {

namespace text = rushlight::text;

void judge(const example::Arguments& arguments) {
  const std::string& folder = arguments[0];
  const auto tokenizer = text::Tokenizer::from_pretrained(folder);
  const text::Encoding tokens =
      tokenizer.encode(arguments[1], {.truncation = RUSH_TRUNCATE_LONGEST_FIRST});

  const rushlight::Value logits =
      example::run_model(folder + "/model.onnx", tokens.ids()).output(0);
  const auto labels = text::load_labels(folder + "/config.json", logits.element_count());
  const auto [share, best] = rushlight::vision::top_k(logits, 1, RUSH_SOFTMAX);
  std::printf("%5.1f%%  %s\n", 100 * share.elements<float>()[0],
              labels[best.elements<int64_t>()[0]].c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return example::run({argv, argv + argc}, 2, "FOLDER SENTENCE", judge);
}
