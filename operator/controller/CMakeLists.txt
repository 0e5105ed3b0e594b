find_package(CLI11 REQUIRED)

trainyard_library(
  SOURCES authenticator.cc certificates.cc channel.cc controller.cc endpoints.cc exchange.cc https_server.cc
          reconciler.cc
  USES common operator/api operator/kube operator/lifecycle operator/plan worker/protocol
  LINKS CLI11::CLI11)
trainyard_program(trainyard-operator main.cc)
