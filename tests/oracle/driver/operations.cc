#include "tests/oracle/driver/operations.h"

#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>

namespace trainyard::conformance {
namespace {

using namespace backend;

struct Allocation {
  Tensor block;
  Tensor operand;
};
using Memory = std::map<std::string, Allocation>;

// `names` are in the order of the enumeration.
template <typename Enum>
Enum named(const std::string& name, std::initializer_list<const char*> names) {
  for (const char* const& candidate : names) {
    if (name == candidate) return static_cast<Enum>(&candidate - names.begin());
  }
  throw std::runtime_error("unknown name " + name);
}

// The arguments of one call. Each is taken once, so that one which is misspelt is left over.
class Arguments {
 public:
  Arguments(const Memory& memory, std::istream& words) : memory_(memory) {
    for (std::string word; words >> word;) values_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }

  Tensor operator[](const char* name) {
    const std::string id = text(name, "");
    return id.empty() ? Tensor() : memory_.at(id).operand;
  }
  std::string text(const char* name, const char* fallback) {
    const auto entry = values_.extract(name);
    return entry ? entry.mapped() : fallback;
  }
  double exact(const char* name) { return std::stod(text(name, "0")); }
  float real(const char* name) { return static_cast<float>(exact(name)); }
  std::int64_t integer(const char* name) { return std::stoll(text(name, "0")); }
  bool flag(const char* name) { return text(name, "False") == "True"; }

  void expectAllTaken() const {
    if (!values_.empty()) throw std::runtime_error("unknown argument " + values_.begin()->first);
  }

 private:
  const Memory& memory_;
  std::map<std::string, std::string> values_;
};

Activation activation(Arguments& a) {
  return named<Activation>(a.text("kind", ""), {"none", "relu", "gelu", "gelu_tanh", "silu", "sigmoid", "tanh"});
}

Dropout dropout(Arguments& a) {
  return {a.real("probability"), a["seed"], static_cast<std::uint32_t>(a.integer("site")), a.integer("first_index")};
}

LayerNorm layerNorm(Arguments& a) { return {a["x"], a["weight"], a["bias"], a.real("eps"), a["statistics"], a["y"]}; }

BatchNorm batchNorm(Arguments& a) {
  return {.x = a["x"],
          .weight = a["weight"],
          .bias = a["bias"],
          .eps = a.real("eps"),
          .training = a.flag("training"),
          .momentum = a.real("momentum"),
          .runningMean = a["running_mean"],
          .runningVariance = a["running_variance"],
          .statistics = a["statistics"],
          .y = a["y"]};
}

NormGradients normGradients(Arguments& a) { return {a["dy"], a["addend"], a["dx"], a["dweight"], a["dbias"]}; }

Window window(Arguments& a) {
  return {a.integer("channels"), a.integer("height"), a.integer("width"),
          a.integer("size"),     a.integer("stride"), a.integer("padding")};
}

Convolution convolution(Arguments& a) { return {window(a), a["x"], a["weight"], a["bias"], a["y"]}; }

Pooling pooling(Arguments& a) {
  return {named<Pooling::Kind>(a.text("kind", ""), {"max", "average"}), window(a), a["x"], a["y"]};
}

Attention attention(Arguments& a) {
  return {a["qkv"],     a.integer("length"), a.integer("heads"), a.flag("causal"),
          a["lengths"], dropout(a),          a["log_sum_exp"],   a["out"]};
}

Loss loss(Arguments& a) {
  return {.kind = named<Loss::Kind>(a.text("kind", "cross_entropy"), {"cross_entropy", "sum"}),
          .logits = a["logits"],
          .classes = a.integer("classes"),
          .labels = a["labels"],
          .totals = a["totals"],
          .predictions = a["predictions"],
          .gradient = a["gradient"],
          .lossScale = a["loss_scale"],
          .divisor = a["divisor"]};
}

UpdateRule rule(Arguments& a) {
  return {.optimizer = named<Optimizer>(a.text("optimizer", ""), {"SGD", "Adam", "AdamW"}),
          .weightDecay = a.real("weight_decay"),
          .momentum = a.real("momentum"),
          .dampening = a.real("dampening"),
          .nesterov = a.flag("nesterov"),
          .beta1 = a.exact("beta1"),
          .beta2 = a.exact("beta2"),
          .eps = a.real("eps"),
          .maxNorm = a.real("max_norm"),
          .skipsOverflow = a.flag("skips_overflow"),
          .growthInterval = static_cast<std::int32_t>(a.integer("growth_interval")),
          .growthFactor = a.real("growth_factor"),
          .backoffFactor = a.real("backoff_factor")};
}

void apply(Backend& on, const std::string& name, Arguments& a) {
  if (name == "zero") return on.zero(a["x"]);
  if (name == "convert") return on.convert(a["x"], a["y"]);
  if (name == "drop_and_add") return on.dropAndAdd(a["x"], dropout(a), a["addend"], a["out"]);
  if (name == "activate") return on.activate(activation(a), a["x"], a["y"]);
  if (name == "activate_backward") return on.activateBackward(activation(a), a["x"], a["dy"], a["dx"]);
  if (name == "multiply") {
    return on.multiply({a["a"], a.flag("transpose_a"), a["b"], a.flag("transpose_b"), a["bias"], a["addend"],
                        a.flag("relu"), a["out"]});
  }
  if (name == "multiply_sparse") {
    return on.multiplySparse({a["row_starts"], a["columns"], a["values"]}, a["x"], a["bias"], a["out"]);
  }
  if (name == "sum_rows") return on.sumRows(a["x"], a["sums"]);
  if (name == "look_up") return on.lookUp({a["table"], a["indices"], a["addend"], a["out"]});
  if (name == "look_up_backward") return on.lookUpBackward(a["indices"], a["dy"], a["dtable"]);
  if (name == "layer_norm") return on.layerNorm(layerNorm(a));
  if (name == "layer_norm_backward") return on.layerNormBackward(layerNorm(a), normGradients(a));
  if (name == "batch_norm") return on.batchNorm(batchNorm(a));
  if (name == "batch_norm_backward") return on.batchNormBackward(batchNorm(a), normGradients(a));
  if (name == "convolve") return on.convolve(convolution(a));
  if (name == "convolve_backward") {
    return on.convolveBackward(convolution(a), {a["dy"], a["dx"], a["dweight"], a["dbias"]});
  }
  if (name == "pool") return on.pool(pooling(a));
  if (name == "pool_backward") return on.poolBackward(pooling(a), a["dy"], a["dx"]);
  if (name == "attend") return on.attend(attention(a));
  if (name == "attend_backward") return on.attendBackward(attention(a), a["dout"], a["dqkv"]);
  if (name == "loss") return on.loss(loss(a));
  if (name == "sum_squares") return on.sumSquares(a["values"], a["total"]);
  if (name == "begin_update") return on.beginUpdate(rule(a), a["lr"], a["state"]);
  if (name == "update") {
    return on.update({rule(a), a["state"], a["gradients"], a["weights"], a["first"], a["second"], a["narrow"]});
  }
  throw std::runtime_error("unknown operation " + name);
}

DType dtypeNamed(const std::string& name) { return named<DType>(name, {"U8", "I32", "F16", "BF16", "F32", "F64"}); }

Allocation allocate(Backend& backend, std::istream& words) {
  std::string dtype;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t before = 0;
  std::int64_t after = 0;
  words >> dtype >> rows >> cols >> before >> after;
  const Tensor block = backend.allocate(dtypeNamed(dtype), 1, before + rows * cols + after);
  return {block, block.view(before, rows, cols)};
}

void obey(Backend& backend, Memory& memory, const std::string& line) {
  std::istringstream words(line);
  std::string command;
  std::string subject;
  words >> command >> subject;
  if (command == "allocate") {
    memory[subject] = allocate(backend, words);
  } else if (command == "alias") {
    std::string original;
    std::string dtype;
    words >> original >> dtype;
    const Tensor value{memory.at(original).operand.data, dtypeNamed(dtype), 1, 1};
    memory[subject] = {value, value};
  } else if (command == "upload") {
    std::vector<char> bytes(memory.at(subject).block.bytes());
    std::cin.read(bytes.data(), std::ssize(bytes));
    backend.upload(bytes.data(), memory.at(subject).block);
  } else if (command == "download") {
    std::vector<char> bytes(memory.at(subject).block.bytes());
    backend.download(memory.at(subject).block, bytes.data());
    std::cout.write(bytes.data(), std::ssize(bytes)).flush();
  } else if (command == "call") {
    Arguments arguments(memory, words);
    apply(backend, subject, arguments);
    arguments.expectAllTaken();
  } else if (command == "replay") {
    std::vector<std::int64_t> key;
    for (std::int64_t part = 0; words >> part;) key.push_back(part);
    std::vector<std::string> calls(std::stoul(subject));
    for (std::string& call : calls) std::getline(std::cin, call);
    backend.replayable(key, [&] {
      for (const std::string& call : calls) obey(backend, memory, call);
    });
  } else {
    throw std::runtime_error("unknown command " + command);
  }
}

}  // namespace

void serveCases(Backend& backend) {
  std::cout << backend.name() << std::endl;
  Memory memory;
  for (std::string line; std::getline(std::cin, line);) obey(backend, memory, line);
}

}  // namespace trainyard::conformance
