find_package(CLI11 REQUIRED)
trainyard_library(SOURCES folders.cc USES worker/config worker/comm)
trainyard_program(trainyard-worker main.cc)
