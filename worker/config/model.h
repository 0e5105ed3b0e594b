// The `model` section of the worker's configuration.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace trainyard::config {

enum class Activation { Relu, Gelu, GeluTanh, Silu, Sigmoid, Tanh };

// Of one sample. A flat one has only channels.
struct Shape {
  std::int64_t channels = 0;
  std::int64_t height = 1;
  std::int64_t width = 1;

  std::int64_t size() const { return channels * height * width; }
};

// One module of a torch.nn.Sequential. Linear and LayerNorm take flat samples.
struct Layer {
  enum class Kind { Linear, Conv2d, MaxPool2d, AvgPool2d, BatchNorm, LayerNorm, Dropout, Flatten, Activation };
  Kind kind = Kind::Linear;
  Shape in;
  Shape out;
  bool bias = true;
  std::int64_t kernelSize = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  double eps = 1e-5;
  double momentum = 0.1;
  double probability = 0.5;
  Activation activation = Activation::Relu;

  std::int64_t parameters() const;
};

// Also `mlp`, which is Linear and ReLU in turn.
struct Sequential {
  std::vector<Layer> layers;  // at least one has parameters, and the last one's output is flat
  bool sumLoss = false;       // the loss is the sum of the outputs, not their cross-entropy
};

// `gpt2` and `bert`, with the defaults of Transformers.
struct Transformer {
  enum class Task { CausalLm, MaskedLm, SequenceClassification };  // the first is GPT-2, the others are BERT
  Task task = Task::CausalLm;
  std::int64_t vocabulary = 0;
  std::int64_t positions = 0;
  std::int64_t width = 0;
  std::int64_t innerWidth = 0;
  std::int64_t layers = 0;
  std::int64_t heads = 0;
  std::int64_t tokenTypes = 2;
  std::int64_t labels = 2;
  Activation activation = Activation::Gelu;
  double eps = 0;
  double initializerRange = 0.02;
  double embeddingDropout = 0.1;
  double residualDropout = 0.1;
  double attentionDropout = 0.1;
  double classifierDropout = 0.1;
  std::map<std::string, std::int64_t> specialTokens;  // such as eos_token_id, only to pass on to Transformers
};

struct Gcn {
  std::vector<std::int64_t> layers;  // the widths, from a node's features to its classes
  double dropout = 0.5;
};

struct Model {
  std::variant<Sequential, Transformer, Gcn> architecture;
  // What to start from: a file or a Hugging Face folder. Empty for random weights.
  std::string weights;

  // The width of the logits.
  std::int64_t classes() const;
  // How many parts a pipeline can cut it into at most: the layers with parameters of a Sequential, a Transformer's
  // layers, and 1 for a Gcn.
  std::int64_t blocks() const;
};

}  // namespace trainyard::config
