// BertForMaskedLM and BertForSequenceClassification of Transformers.
#include "worker/models/architectures.h"

namespace trainyard::models {
namespace {

using config::Transformer;
using nn::Pass;
using nn::Value;
using Forward = nn::Model::Forward;

nn::Initial normal(const Transformer& bert) { return {nn::Initial::Kind::Normal, bert.initializerRange}; }

nn::Linear addLinear(const Transformer& bert, nn::Layout& layout, const std::string& name, std::int64_t inputs,
                     std::int64_t outputs) {
  return {layout.add(name + ".weight", {outputs, inputs}, normal(bert)), layout.add(name + ".bias", {outputs}, {})};
}

// Three layers by name, which lie side by side and so take one product.
nn::Linear addQkv(const Transformer& bert, nn::Layout& layout, const std::string& name) {
  const nn::Linear qkv{layout.reserve(3 * bert.width, bert.width), layout.reserve(1, 3 * bert.width)};
  std::int64_t row = 0;
  for (const char* part : {".query", ".key", ".value"}) {
    layout.addAt(qkv.weight.offset + row * bert.width, name + part + ".weight", {bert.width, bert.width}, normal(bert));
    layout.addAt(qkv.bias.offset + row, name + part + ".bias", {bert.width}, {});
    row += bert.width;
  }
  return qkv;
}

Forward describeLayer(const Transformer& bert, const std::string& name, nn::Layout& layout) {
  const nn::Linear qkv = addQkv(bert, layout, name + ".attention.self");
  const nn::Linear mix = addLinear(bert, layout, name + ".attention.output.dense", bert.width, bert.width);
  const nn::Norm afterAttention = addNorm(layout, name + ".attention.output.LayerNorm", bert.width, bert.eps);
  const nn::Linear expand = addLinear(bert, layout, name + ".intermediate.dense", bert.width, bert.innerWidth);
  const nn::Linear contract = addLinear(bert, layout, name + ".output.dense", bert.innerWidth, bert.width);
  const nn::Norm afterMlp = addNorm(layout, name + ".output.LayerNorm", bert.width, bert.eps);

  return [=](Pass& pass, const Value& input) {
    Value x = attend(pass, linear(pass, input, qkv), {.heads = bert.heads, .dropout = bert.attentionDropout});
    const Value attended = layerNorm(pass, linearOnto(pass, x, mix, bert.residualDropout, input), afterAttention);
    x = activate(pass, linear(pass, attended, expand), activationOf(bert.activation));
    return layerNorm(pass, linearOnto(pass, x, contract, bert.residualDropout, attended), afterMlp);
  };
}

Forward describeMaskedLmHead(const Transformer& bert, const nn::Parameter& words, nn::Model& model) {
  nn::Layout& layout = model.layout();
  const nn::Parameter bias = layout.add("cls.predictions.bias", {bert.vocabulary}, {}, words.rows);
  const nn::Linear transform = addLinear(bert, layout, "cls.predictions.transform.dense", bert.width, bert.width);
  const nn::Norm norm = addNorm(layout, "cls.predictions.transform.LayerNorm", bert.width, bert.eps);
  const nn::Linear decoder{model.share("cls.predictions.decoder.weight", words), bias};
  layout.tie("cls.predictions.decoder.bias", bias);
  return [=](Pass& pass, const Value& input) {
    const Value x = activate(pass, linear(pass, pick(pass, input), transform), activationOf(bert.activation));
    return linear(pass, layerNorm(pass, x, norm), decoder);
  };
}

Forward describeClassifier(const Transformer& bert, nn::Layout& layout) {
  const nn::Linear pooler = addLinear(bert, layout, "bert.pooler.dense", bert.width, bert.width);
  const nn::Linear classifier = addLinear(bert, layout, "classifier", bert.width, bert.labels);
  return [=](Pass& pass, const Value& input) {
    const Value x = activate(pass, linear(pass, pick(pass, input), pooler), backend::Activation::Tanh);
    return linear(pass, dropout(pass, x, bert.classifierDropout), classifier);
  };
}

}  // namespace

void describeBert(const Transformer& description, nn::Model& model) {
  const Transformer& bert = description;
  nn::Layout& layout = model.layout();
  const auto addTable = [&](const std::string& name, std::int64_t rows, std::int64_t paddedRows) {
    return layout.add("bert.embeddings." + name + "_embeddings.weight", {rows, bert.width}, normal(bert), paddedRows);
  };
  const nn::Parameter words = addTable("word", bert.vocabulary, paddedVocabulary(bert));
  const nn::Parameter positions = addTable("position", bert.positions, 0);
  const nn::Parameter types = addTable("token_type", bert.tokenTypes, 0);
  const nn::Norm norm = addNorm(layout, "bert.embeddings.LayerNorm", bert.width, bert.eps);
  model.add(0, bert.width, [=](Pass& pass, const Value&) {
    Value x = embed(pass, words, pass.inputs.tokens, {});
    x = embed(pass, types, pass.inputs.tokenTypes, x);
    x = embed(pass, positions, pass.inputs.positions, x);
    return dropout(pass, layerNorm(pass, x, norm), bert.embeddingDropout);
  });

  for (std::int64_t i = 0; i < bert.layers; ++i) {
    model.add(i, bert.width, describeLayer(bert, "bert.encoder.layer." + std::to_string(i), layout));
  }

  layout.beginHead();
  if (bert.task == Transformer::Task::MaskedLm) {
    model.add(bert.layers - 1, words.rows, describeMaskedLmHead(bert, words, model));
  } else {
    model.add(bert.layers - 1, bert.labels, describeClassifier(bert, layout));
  }
}

}  // namespace trainyard::models
