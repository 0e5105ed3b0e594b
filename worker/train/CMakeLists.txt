find_package(CLI11 REQUIRED)

trainyard_library(
  SOURCES checkpoints.cc device.cc failure.cc folders.cc identity.cc inputs.cc report.cc run.cc schedule.cc trainer.cc
          weights.cc
  USES common worker/backend worker/backend/cpu worker/comm worker/config worker/data worker/nn
  LINKS ${CMAKE_DL_LIBS})
target_compile_definitions(worker_train PRIVATE TRAINYARD_VERSION="${PROJECT_VERSION}")

trainyard_program(trainyard-worker main.cc)
target_link_libraries(trainyard-worker PRIVATE CLI11::CLI11)
