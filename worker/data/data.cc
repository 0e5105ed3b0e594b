#include "worker/data/data.h"

#include "worker/data/graph.h"
#include "worker/data/prefetcher.h"
#include "worker/data/readers.h"

namespace trainyard::data {
namespace {

namespace fs = std::filesystem;
using config::Configuration;

struct Request {
  const Configuration& configuration;
  const Share& share;
  Purpose purpose;

  bool trains() const { return purpose == Purpose::Train; }
  bool evaluates() const { return configuration.evaluation || !trains(); }
};

std::unique_ptr<Loader> loaderOf(const Source& source, const Request& request, Split split, bool finalTest) {
  const config::Train& train = request.configuration.train;
  Batching batching{train.dataloader, train.itersPerEpoch, train.seed, request.share, split == kTrain};
  if (!batching.training) {
    const auto evaluation = request.configuration.evaluation.value_or(config::Evaluation());
    batching.dataloader = evaluation.dataloader;
    batching.itersPerEpoch =
        finalTest && !request.configuration.dataset.streaming ? std::nullopt : evaluation.itersPerEpoch;
    if (batching.dataloader.batchSize == 0) batching.dataloader.batchSize = train.dataloader.batchSize;
  }
  return prefetch(std::visit([&](const auto& some) { return stepsOf(some, batching); }, source),
                  batching.dataloader.workers);
}

void addLoaders(const Request& request, bool hasValidation, bool hasTest, const std::function<Source(Split)>& open,
                Data& data) {
  const auto load = [&](Split split) { return loaderOf(open(split), request, split, split == kTest && hasValidation); };
  if (request.trains()) data.training = load(kTrain);
  if (request.evaluates()) data.evaluation = load(hasValidation ? kValidation : kTest);
  if (request.evaluates() && hasValidation && hasTest) data.test = load(kTest);
}

Data openGraph(const Request& request, const config::Gcn& model, const fs::path& folder) {
  Labels labels(request.configuration.model);
  GraphData read = readGraph(request.configuration.dataset, folder, model.layers.front(), labels);
  const auto& splits = read.splits;
  if (request.trains() && !splits[kTrain]) {
    refuse(read.nodesFile, "has no labelled node whose split is train; mark some so");
  }
  if (request.evaluates() && !splits[kValidation] && !splits[kTest]) {
    refuse(read.nodesFile, "has no labelled node whose split is val or test; mark some so, or remove `evaluation`");
  }
  Data data{.graph = std::move(read.graph), .labelNames = labels.names()};
  const auto openSplit = [&](Split split) { return splits[split]; };
  addLoaders(request, splits[kValidation] != nullptr, splits[kTest] != nullptr, openSplit, data);
  return data;
}

Data openFiles(const Request& request, const fs::path& folder) {
  const config::Dataset& dataset = request.configuration.dataset;
  const SplitFiles files = findSplits(dataset, folder, request.share.replica);
  if (request.trains() && files[kTrain].empty()) refuseMissing(dataset, folder, kTrain);
  if (request.evaluates() && files[kValidation].empty() && files[kTest].empty()) {
    refuseMissing(dataset, folder, kValidation);
  }
  for (const Files& split : files) {
    for (const fs::path& file : split) {
      if (!dataset.streaming && is_fifo(file)) refuse(file, "is a pipe; set dataset.streaming");
    }
  }
  Data data;
  const OpenSplit read = chooseReader(request.configuration, folder, files, data);
  const auto openSplit = [&](Split split) {
    Source source = read(files[split]);
    const auto* samples = std::get_if<std::shared_ptr<const Samples>>(&source);
    if (samples && (*samples)->size() == 0) refuse(files[split][0], "holds no samples; add some");
    return source;
  };
  addLoaders(request, !files[kValidation].empty(), !files[kTest].empty(), openSplit, data);
  return data;
}

}  // namespace

Data open(const Configuration& configuration, const fs::path& folder, const Share& share, Purpose purpose) {
  const Request request{configuration, share, purpose};
  const auto* gcn = std::get_if<config::Gcn>(&configuration.model.architecture);
  return gcn ? openGraph(request, *gcn, folder) : openFiles(request, folder);
}

}  // namespace trainyard::data
