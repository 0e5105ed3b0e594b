#include <gmock/gmock.h>

#include "operator/api/names.h"
#include "tests/unit/operator/manifests.h"

namespace trainyard::api {
namespace {

TEST(Manifest, DefaultsComeFromTheCrd) {
  const Job job = jobWith("");
  EXPECT_EQ(job.spec.nodes, 1);
  EXPECT_EQ(job.spec.maxRestarts, 3);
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
      {"distribution: {type: None, options: [--tee]}", "which this job does not use"},
      {"script: null, command: [x], distribution: {type: Torchrun}", "command is run as given"},
      {"metrics: [{name: a, regex: '('}]", "spec.metrics[0].regex: not a valid RE2 expression"},
      {"metrics: [{name: a, regex: loss}]", "it has no group"},
      {"output: {claimName: a, subPath: x/../..}", "spec.output.subPath"},
      {"inputs: [{name: a, claimName: a, mountPath: /opt/ml//model/}]", "/opt/ml/model is already used for the model"},
      {"inputs: [{name: a, claimName: a}, {name: A, claimName: a}]", "only in case"},
      {"podTemplate: {spec: {restartPolicy: OnFailure}}", "use runPolicy.maxRestarts"},
      {"podTemplate: {spec: {containers: [{name: pytorch}]}}", "the job's own is named \"trainer\""},
      {"podTemplate: {metadata: {labels: {trainyard.dev/job-name: x}}}", "use another prefix"},
      {trainer + "args: [x]}]}}", "spec.podTemplate.spec.containers[0].args"},
      {trainer + "resources: {limits: 3}}]}}", "resources.limits: must be a mapping"},
      {kWorker + "distribution: {type: None}", "would train alone"},
      {kWorker + "instanceType: trn1.2xlarge", "has Neuron devices"},
      {"script: null, worker: {modle: {}}", "spec.worker.modle"},
      {"script: null, worker: {dataset: {type: idx}}", "add an input named \"training\""},
  };
  for (const auto& [changes, expected] : cases) {
    const Manifest manifest = manifestWith(changes);
    std::string all;
    for (const auto& problem : manifest.problems) all += problem.text() + "\n";
    EXPECT_THAT(all, testing::HasSubstr(expected)) << changes;
    EXPECT_FALSE(manifest.job) << changes;
  }
}

TEST(Manifest, AnUnknownInstanceTypeIsAcceptedWithResources) {
  EXPECT_TRUE(manifestWith("instanceType: p9.48xlarge, resources: {limits: {nvidia.com/gpu: 8}}").job);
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
