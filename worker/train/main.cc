#include <CLI/CLI.hpp>

#include "worker/device/failure.h"
#include "worker/train/run.h"

int main(int argc, char** argv) {
  using namespace trainyard::train;
  reportUncaughtExceptions();

  CLI::App app("Trains a model, alone or as one of the ranks that trainyard-run or torchrun starts.",
               "trainyard-worker");
  app.set_version_flag("--version", TRAINYARD_VERSION);
  app.require_subcommand(1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "error: " + std::string(error.what()) + "; see trainyard-worker --help\n";
  });

  std::string configuration;
  std::string device = "cpu";
  CLI::App* train = app.add_subcommand("train", "Train, resuming from the last checkpoint if there is one");
  train->add_option("CONFIG", configuration, "A JSON or YAML file")->required();
  train->add_option("--device", device, "Where to compute")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  runTraining(configuration, device == "cuda" ? DeviceKind::Cuda : DeviceKind::Cpu);
}
