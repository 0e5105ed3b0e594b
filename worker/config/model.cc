#include <algorithm>

#include "common/text.h"
#include "worker/config/readers.h"

namespace trainyard::config {
namespace {

constexpr std::int64_t kMostParameters = 2'000'000'000;

const Names kTextClassification{"text-classification", "sentiment-classification", "sentence-similarity", "nli"};

Names tasksOf(const std::string& type) {
  if (type == "gpt2") return {"text-generation"};
  if (type == "gcn") return {"node-classification"};
  Names tasks = kTextClassification;
  tasks.insert(tasks.begin(), type == "bert" ? "fill-mask" : "image-classification");
  return tasks;
}

std::vector<std::int64_t> readWidths(Section& in) {
  const auto widths = in.integers("layers", kWidth, Need::Required);
  if (!widths) return {};
  if (widths->size() < 2 || std::ssize(*widths) > kMostLayers) {
    in.refuse("layers", "has " + std::to_string(widths->size()) + " entries, expected 2 to " +
                            std::to_string(kMostLayers) + ": the inputs, any hidden widths, then the classes");
    return {};
  }
  double parameters = 0;
  for (std::size_t i = 1; i < widths->size(); ++i) parameters += ((*widths)[i - 1] + 1) * (*widths)[i];
  limitParameters(in, "layers", parameters);
  return *widths;
}

Sequential readMlp(Section& in) {
  const std::vector<std::int64_t> widths = readWidths(in);
  Sequential mlp;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    const Shape inputs{widths[i - 1]};
    if (i > 1) mlp.layers.push_back({.kind = Layer::Kind::Activation, .in = inputs, .out = inputs});
    mlp.layers.push_back({.kind = Layer::Kind::Linear, .in = inputs, .out = {widths[i]}});
  }
  return mlp;
}

Gcn readGcn(Section& in) {
  Gcn gcn{.layers = readWidths(in)};
  set(gcn.dropout, in.number("dropout", kBelowOne));
  return gcn;
}

}  // namespace

std::int64_t Model::classes() const {
  if (const auto* sequential = std::get_if<Sequential>(&architecture)) return sequential->layers.back().out.size();
  if (const auto* gcn = std::get_if<Gcn>(&architecture)) return gcn->layers.back();
  const auto& transformer = std::get<Transformer>(architecture);
  return transformer.task == Transformer::Task::SequenceClassification ? transformer.labels : transformer.vocabulary;
}

std::int64_t Model::blocks() const {
  if (const auto* transformer = std::get_if<Transformer>(&architecture)) return transformer->layers;
  const auto* sequential = std::get_if<Sequential>(&architecture);
  if (!sequential) return 1;
  return std::ranges::count_if(sequential->layers, [](const Layer& layer) { return layer.parameters() > 0; });
}

void limitParameters(Section& in, const std::string& key, double parameters) {
  if (parameters <= kMostParameters) return;
  in.refuse(key, "makes " + std::to_string(static_cast<std::int64_t>(parameters / 1e6)) +
                     " million parameters; narrow the layers to make at most 2 billion");
}

void readTask(Section& root, Draft& draft) {
  Names tasks = tasksOf("mlp");
  tasks.insert(tasks.end(), {"fill-mask", "text-generation", "node-classification"});
  set(draft.task, root.choice("task", tasks));
}

void readModel(Section& in, Draft& draft) {
  const auto type = in.type({"mlp", "sequential", "gpt2", "bert", "gcn"});
  if (!type) return;
  if (const Names tasks = tasksOf(*type); !draft.task.empty() && !contains(tasks, draft.task)) {
    draft.problems.push_back({"task", *type + " does not do " + draft.task + "; use " + join(tasks, " or ")});
  }
  Model model;
  set(model.weights, in.text("weights"));
  if (type == "mlp") {
    model.architecture = readMlp(in);
  } else if (type == "sequential") {
    model.architecture = readSequential(in);
  } else if (type == "gcn") {
    model.architecture = readGcn(in);
  } else {
    using Task = Transformer::Task;
    const Task head = contains(kTextClassification, draft.task) ? Task::SequenceClassification : Task::MaskedLm;
    model.architecture = readTransformer(in, type == "gpt2" ? Task::CausalLm : head, !model.weights.empty(), draft);
  }
  if (in.faultless()) draft.model = model;
}

}  // namespace trainyard::config
