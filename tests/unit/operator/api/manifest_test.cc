#include <gmock/gmock.h>

#include "operator/api/names.h"
#include "operator/api/quantity.h"
#include "tests/unit/operator/manifests.h"

namespace trainyard::api {
namespace {

TEST(Manifest, DefaultsComeFromTheCrd) {
  const Job job = jobWith("");
  EXPECT_EQ(job.spec.nodes, 1);
  EXPECT_EQ(job.spec.runPolicy.maxRestarts, 3);
  EXPECT_EQ(job.status.observedGeneration, -1);
}

TEST(Manifest, TorchrunIsTheDefaultForPythonAndTheWorker) {
  EXPECT_EQ(jobWith("").spec.distribution, Distribution::Torchrun);
  EXPECT_EQ(jobWith("script: {entryPoint: null, module: a.b}").spec.distribution, Distribution::Torchrun);
  EXPECT_EQ(jobWith(kWorker).spec.distribution, Distribution::Torchrun);
  EXPECT_EQ(jobWith("script: {entryPoint: train.sh}").spec.distribution, Distribution::None);
  EXPECT_EQ(jobWith("script: null, command: [x]").spec.distribution, Distribution::None);
}

TEST(Manifest, EachProblemNamesItsFieldAndTheWayOut) {
  const std::string trainer = "podTemplate: {spec: {containers: [{name: trainer, ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"node: 2", "spec.node: unknown field; did you mean \"nodes\"?"},
      {"nodes: 0", "spec.nodes: found 0, but the least is 1"},
      {"nodes: two", "spec.nodes: found \"two\", but it must be a whole number"},
      {"script: {args: [--lr, 35]}", "spec.script.args[1]: found 35, but it must be text; put it in quotes"},
      {"distribution: {type: torchrun}", "did you mean \"Torchrun\"?"},
      {"script: {entryPoint: train.sh}, distribution: {type: Torchrun}",
       "Unsupported entry point type for torch_distributed"},
      {"instanceType: ml.p4d.24xlarg", "the nearest are ml.p4d.24xlarge"},
      {"resources: {limits: {gpu: 1}}", "spec.resources.limits.gpu: unknown resource"},
      {"resources: {limits: {nvidia.com/gpu: 500m}}", "whole numbers"},
      {"distribution: {options: [--max-restarts=2]}", "spec.distribution.options[0]: Trainyard decides"},
      {"distribution: {options: [--nnode, '3']}", "Trainyard decides --nnode"},
      {kWorker + "distribution: {options: [--tee, '3']}", "which this job does not use"},
      {"resources: {limits: {memory: 1G}, requests: {memory: 1Gi}}", "requests.memory: found \"1Gi\", which is above"},
      {trainer + "resources: {limits: {memory: 16GB}}}]}}", "resources.limits.memory: found \"16GB\""},
      {"podTemplate: {spec: {terminationGracePeriodSeconds: 604801}}", "from 0 to 604800"},
      {"script: null, command: ['']", "spec.command[0]: is empty"},
      {"env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: x}}}]", "spec.env[0]: set only one"},
      {"envFrom: [{}]", "spec.envFrom[0]: set exactly one"},
      {"script: null, worker: {}, inputs: [{name: a, claimName: a, mountPath: /tmp}]", "/tmp is already used"},
      {"distribution: {type: None, options: [--tee]}", "which this job does not use"},
      {"script: null, command: [x], distribution: {type: Torchrun}", "command is run as given"},
      {"metrics: [{name: a, regex: '('}]", "spec.metrics[0].regex: not a valid RE2 expression"},
      {"metrics: [{name: a, regex: loss}]", "it has no group"},
      {"output: {claimName: a, subPath: x/../..}", "spec.output.subPath"},
      {"inputs: [{name: a, claimName: a, mountPath: /opt/ml//model/}]", "/opt/ml/model is already used for the model"},
      {"inputs: [{name: a, claimName: a, mountPath: /opt/ml/input}]", "has to hold /opt/ml/input/config"},
      {"inputs: [{name: a, claimName: a}, {name: A, claimName: a}]", "only in case"},
      {"podTemplate: {spec: {restartPolicy: OnFailure}}", "use runPolicy.maxRestarts"},
      {"podTemplate: {spec: {containers: [{name: pytorch}]}}", "the job's own is named \"trainer\""},
      {"podTemplate: {metadata: {labels: {trainyard.dev/job-name: x}}}", "use another prefix"},
      {trainer + "args: [x]}]}}", "spec.podTemplate.spec.containers[0].args"},
      {trainer + "resources: {limits: 3}}]}}", "resources.limits: must be a mapping"},
      {kWorker + "distribution: {type: None}", "would train alone"},
      {kWorker + "instanceType: trn1.2xlarge", "has Neuron devices"},
      {"script: null, worker: {modle: {}}", "spec.worker.modle"},
      {kWorker + "distribution: {modelParallel: {microbatches: 2}}", "modelParallel.partitions: is required"},
      {"script: null, worker: {dataset: {type: text}}", "add an input named \"training\""},
  };
  for (const auto& [changes, expected] : cases) {
    const Manifest manifest = manifestWith(changes);
    std::string all;
    for (const auto& problem : manifest.problems) all += problem.text() + "\n";
    EXPECT_THAT(all, testing::HasSubstr(expected)) << changes;
    EXPECT_FALSE(manifest.job) << changes;
  }
}

TEST(Manifest, ADocumentWithoutFieldsIsAProblem) { EXPECT_EQ(readManifest("text").problems.size(), 1); }

TEST(Manifest, AnUnknownInstanceTypeIsAcceptedWithResources) {
  EXPECT_TRUE(manifestWith("instanceType: p9.48xlarge, resources: {limits: {nvidia.com/gpu: 8}}").job);
}

TEST(Manifest, ARequestMayEqualItsLimitInAnotherUnit) {
  EXPECT_TRUE(
      manifestWith("resources: {limits: {cpu: '0.7', memory: 1Gi}, requests: {cpu: 700m, memory: 1024Mi}}").job);
}

TEST(Quantity, HasKubernetesSuffixes) {
  const std::vector<std::pair<nlohmann::json, double>> cases{
      {2, 2}, {0.5, 0.5}, {"250m", 0.25}, {"1.5Ki", 1536}, {"2k", 2000}, {"1e3", 1e3}, {"1E", 1e18}, {"0Gi", 0}};
  for (const auto& [text, value] : cases) EXPECT_DOUBLE_EQ(parseQuantity(text).value_or(-1), value) << text;
  for (const char* text : {"", "lots", "1GB", "-1", "1 Gi", "1K"}) EXPECT_FALSE(parseQuantity(text)) << text;
}

TEST(Status, EqualsItselfOnceStored) {
  const Time time = std::chrono::system_clock::from_time_t(1'800'000'000);
  const Status status{.observedGeneration = 2,
                      .phase = Phase::Failed,
                      .message = "m",
                      .conditions = {{"Failed", true, "r", "m", time}},
                      .attempt = 3,
                      .restarts = 1,
                      .members = {"a", "b"},
                      .resolved = {"image", 8},
                      .progress = {1, 2, 3, 4, "s"},
                      .metrics = {{"loss", "0.1"}},
                      .failures = {{2, time, "r", 0, "a", "n", 0, "m", "tail"}},
                      .startTime = time,
                      .completionTime = time,
                      .modelArtifacts = "pvc://a/b"};
  EXPECT_TRUE(parseStatus(toJson(status)) == status);
  EXPECT_TRUE(parseStatus(toJson(Status())) == Status());
  EXPECT_THROW(parseStatus({{"phase", "FromTheFuture"}}), std::invalid_argument);
}

TEST(Names, AReplacementAndANamesakeGetOtherNames) {
  const std::string first = podName("bert", "uid-1", 3);
  EXPECT_THAT(first, testing::MatchesRegex("bert-3-[a-z0-9]{5}"));
  EXPECT_EQ(podName("bert", "uid-1", 3), first);
  EXPECT_NE(podName("bert", "uid-2", 3), first);
  EXPECT_NE(podName("bert", "uid-1", 3, first), first);
}

}  // namespace
}  // namespace trainyard::api
