#include "operator/plan/image_checks.h"

#include <algorithm>

#include "common/text.h"
#include "operator/catalog/image_features.h"
#include "operator/catalog/version.h"

namespace trainyard::plan {
namespace {

using api::Distribution;
using catalog::Feature;
using catalog::Fit;
using catalog::KnownImage;
using catalog::parseVersion;
using catalog::Verdict;
using catalog::Version;

constexpr const char* kType = "spec.distribution.type";

// Words a verdict on one part of the job as a problem or a warning.
struct Findings {
  const KnownImage& image;
  ImageChoice& choice;

  void add(const char* field, const std::string& use, const Verdict& verdict, const std::string& wayOut) const {
    const std::string name = image.uri.name() + ":" + image.uri.tag;
    if (verdict.fit == Fit::No) {
      choice.problems.push_back({field, name + " cannot run " + use + ": " + verdict.reason + "; " + wayOut});
    } else if (verdict.fit == Fit::Doubtful) {
      choice.warnings.push_back({field, name + " may not suit a job " + use + ": " + verdict.reason});
    }
  }
};

Verdict judgeTorchrun(const KnownImage& image, bool nativeLauncher) {
  const std::string library = image.library();
  if (library == "tensorflow" || library == "mxnet") return {Fit::No, "it has no PyTorch"};
  if (nativeLauncher || library != "pytorch" || parseVersion(image.version) >= Version{1, 10}) return {};
  return {Fit::No, "torchrun came with PyTorch 1.10, and it has " + image.version};
}

Verdict judgeTorchXla(const KnownImage& image) {
  if (!image.hasCompiler() || image.library() != "pytorch") {
    return {Fit::No, "only the compiler's PyTorch images have torch_xla for GPUs"};
  }
  if (parseVersion(image.version) >= Version{1, 11}) return {};
  return {Fit::No, "that takes PyTorch 1.11 or later, and it has " + image.version};
}

// SageMaker's data and model parallel libraries.
Verdict judgeLibrary(const api::Spec& spec, const Hardware& hardware, const catalog::Machine& machine,
                     const KnownImage& image, Feature feature, Feature overEfa) {
  Verdict verdict = supports(image, feature);
  if (spec.distribution != Distribution::Torchrun) {
    if (machine.family == "p5") verdict = worse(verdict, {Fit::No, "on p5 the library works only under Torchrun"});
    if (image.uri.tag.starts_with("2.0.1-gpu-py310-cu121")) {
      verdict = worse(verdict, {Fit::No, "in this build the library works only under Torchrun"});
    }
  }
  if (const Verdict efa = supports(image, overEfa); hardware.efa && spec.nodes > 1 && efa.fit == Fit::No) {
    verdict = worse(verdict, {Fit::Doubtful, "to use EFA " + efa.reason});
  }
  return verdict;
}

Verdict judgeDataParallelMachine(const api::Spec& spec) {
  static const std::vector<std::string> kTypes{"p3.16xlarge", "p3dn.24xlarge", "p4d.24xlarge", "p4de.24xlarge"};
  if (spec.instanceType.empty() || std::ranges::count(kTypes, catalog::ec2Name(spec.instanceType)) > 0) return {};
  return {Fit::Doubtful, "the library is made for " + join(kTypes, ", ")};
}

Verdict judgeModelParallelLauncher(const api::Spec& spec, const KnownImage& image) {
  if (image.madeForModelParallel == (spec.distribution == Distribution::Torchrun)) return {};
  return {Fit::Doubtful, image.madeForModelParallel ? "its version 2 of the library is made for Torchrun"
                                                    : "Torchrun is for version 2 of the library, which it lacks"};
}

void checkDistribution(const api::Spec& spec, const Hardware& hardware, const catalog::Machine& machine,
                       const Findings& findings) {
  const KnownImage& image = findings.image;
  const bool ownLauncher = spec.distribution == Distribution::None || spec.distribution == Distribution::Torchrun;
  if (!ownLauncher && image.processor.starts_with("neuron")) {
    return findings.add(kType, "with this distribution", {Fit::No, "Neuron devices work with no other than Torchrun"},
                        "use that");
  }
  if (spec.distribution == Distribution::Torchrun) {
    findings.add(kType, "with Torchrun, the default for a Python script", judgeTorchrun(image, spec.nativeLauncher),
                 "set it to None or MPI");
  } else if (spec.distribution == Distribution::TorchXLA) {
    findings.add(kType, "with TorchXLA", judgeTorchXla(image),
                 spec.compiler ? "choose a later version" : "set compiler in place of image, or use Torchrun");
  } else if (spec.distribution == Distribution::SMDataParallel) {
    const Verdict verdict =
        judgeLibrary(spec, hardware, machine, image, Feature::DataParallel, Feature::DataParallelOverEfa);
    findings.add(kType, "with SMDataParallel", worse(verdict, judgeDataParallelMachine(spec)),
                 "choose another image or distribution");
  }
  if (spec.modelParallel) {
    const Verdict verdict =
        judgeLibrary(spec, hardware, machine, image, Feature::ModelParallel, Feature::ModelParallelOverEfa);
    findings.add("spec.distribution.modelParallel", "with model parallel training",
                 worse(verdict, judgeModelParallelLauncher(spec, image)), "choose another image or distribution");
  }
}

}  // namespace

void checkImage(const api::Spec& spec, const Hardware& hardware, const catalog::Machine& machine,
                const KnownImage& image, ImageChoice& choice) {
  const Findings findings{image, choice};
  findings.add(spec.image.empty() ? "spec.framework" : "spec.image",
               spec.instanceType.empty() ? "with these resources" : "on " + spec.instanceType, runsOn(image, machine),
               "choose another image or other hardware; `kubectl train image` lists where one runs");
  checkDistribution(spec, hardware, machine, findings);
}

}  // namespace trainyard::plan
