// A TrainingJob as a value. crds/trainingjobs.yaml describes each field.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "operator/api/package.h"
#include "operator/api/status.h"

namespace trainyard::api {

struct Script {
  std::string entryPoint;
  std::string module;
  std::vector<std::string> args;
  std::optional<Location> source;
};

struct Input {
  std::string name;
  Location source;
  std::string mountPath;  // the default is filled in
  bool sharded = false;
  std::string contentType;

  std::string variable() const;
};

struct Output {
  Location target;
  bool archive = false;  // the default is filled in
};

// A folder that is kept while the program writes to it.
struct KeptFolder {
  std::string name;  // empty for the checkpoints
  Location target;
  std::string mountPath;  // the default is filled in
};

struct Scratch {
  std::string size;
  std::string storageClassName;
};

struct Framework {
  std::string name;
  std::string version;
  std::string pyVersion;
  std::string transformersVersion;
  std::string region;
};

struct Compiler {
  bool enabled = true;
  bool debug = false;
};

struct Experiment {
  std::string name;
  std::string trial;
  std::string displayName;
};

struct Metric {
  std::string name;
  std::string regex;
};

enum class Distribution { None, Torchrun, TorchXLA, MPI, SMDataParallel };

std::string_view name(Distribution distribution);

struct ModelParallel {
  int partitions = 1;
  int microbatches = 1;
  nlohmann::json parameters;  // all, as written
};

// A time of zero is off.
struct RunPolicy {
  bool suspend = false;
  int maxRestarts = 0;
  std::chrono::seconds resetRestartsAfter{0};
  std::vector<int> failOnExitCodes;
  std::chrono::seconds startupTimeout{0};
  std::chrono::seconds maxRuntime{0};
  std::chrono::seconds hangTimeout{0};
  std::optional<std::chrono::seconds> ttlAfterFinished;  // here zero is at once
};

struct Scheduling {
  std::string gang;  // empty, kVolcano or kCoscheduling
  std::string queue;
  std::string topologyKey;
};

// The JSON members are Kubernetes' own types, or the worker's, on their way into a pod. They are null when absent.
struct Spec {
  int nodes = 0;
  std::string instanceType;
  nlohmann::json resources;
  std::optional<int> processesPerNode;
  std::string image;
  std::optional<Framework> framework;
  std::optional<Compiler> compiler;

  std::optional<Script> script;
  nlohmann::json worker;
  std::vector<std::string> command;
  Distribution distribution = Distribution::None;  // the default is filled in
  bool nativeLauncher = false;
  std::vector<std::string> launcherOptions;
  std::optional<ModelParallel> modelParallel;
  nlohmann::json hyperparameters;
  nlohmann::json env;
  nlohmann::json envFrom;
  std::string serviceAccountName;

  std::vector<Input> inputs;
  std::optional<Output> output;
  std::optional<KeptFolder> checkpoints;
  std::vector<KeptFolder> liveOutputs;
  std::optional<Scratch> scratch;
  std::vector<Metric> metrics;
  Experiment experiment;
  std::optional<Listing> listing;  // spec.register

  RunPolicy runPolicy;
  Scheduling scheduling;
  nlohmann::json podTemplate;

  std::string digest;  // of all but runPolicy

  bool runsWorker() const { return !worker.is_null(); }
  bool usesOwnImage() const { return runsWorker() && image.empty(); }
  bool usesMpi() const { return distribution == Distribution::MPI || distribution == Distribution::SMDataParallel; }
  std::string checkpointFolder() const;
  // Those of a rank which would only fail the same way in another attempt.
  std::vector<int> fatalExitCodes() const;
};

struct Job {
  std::string name;
  std::string namespaceName;
  std::string uid;
  std::string resourceVersion;
  std::int64_t generation = 0;
  Time created;
  bool deleting = false;
  std::string kueueQueue;  // these two are labels
  std::string kueuePriority;
  std::map<std::string, std::string> labels;
  Spec spec;
  Status status;

  Identity identity() const;
};

// `object` fits the schema and has its defaults: it comes from the API server or from readManifest.
Job parseJob(const nlohmann::json& object);

// "<job>-<8 characters of its uid>"
std::string runName(const Job& job);

// The place in `target`, named `name`, that this run alone writes to.
Location placeOfRun(const Job& job, const Location& target, const std::string& name);

// Where the model will be, for the status. Empty without an output.
std::string modelArtifacts(const Job& job);

// What `experiment` comes to. Text that is no label value is made one.
std::map<std::string, std::string> experimentLabels(const Experiment& experiment);

}  // namespace trainyard::api
