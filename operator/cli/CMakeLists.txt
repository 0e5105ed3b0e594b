find_package(CLI11 REQUIRED)

trainyard_library(SOURCES commands.cc USES common operator/api operator/plan LINKS CLI11::CLI11)
trainyard_program(kubectl-train main.cc)
