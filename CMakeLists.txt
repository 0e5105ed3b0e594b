cmake_minimum_required(VERSION 3.25)
file(STRINGS VERSION version)
project(trainyard VERSION ${version} LANGUAGES CXX)

set(TRAINYARD_PARTS "operator;run;worker" CACHE STRING "The parts to build; each needs only its own libraries")

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)

find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(GTest REQUIRED)
enable_testing()

add_custom_target(programs)

trainyard_folders(common worker/protocol worker/config worker/sagemaker)
if("run" IN_LIST TRAINYARD_PARTS OR "operator" IN_LIST TRAINYARD_PARTS)
  trainyard_folders(common/http worker/transfer)
endif()
if("run" IN_LIST TRAINYARD_PARTS)
  trainyard_folders(worker/endpoint worker/mpi worker/run)
endif()
if("worker" IN_LIST TRAINYARD_PARTS)
  trainyard_folders(worker/backend worker/backend/cpu worker/comm worker/formats worker/device worker/text worker/data
                    worker/nn worker/models worker/engine worker/bias worker/train worker/serve worker/cli)
  include(cmake/cuda.cmake)
  if(TRAINYARD_HAS_CUDA)
    trainyard_folders(worker/backend/cuda worker/comm/nccl)
  endif()
  foreach(driver driver data_driver formats_driver model_driver)
    add_subdirectory(tests/oracle/${driver})
  endforeach()
  add_subdirectory(tests/emulator)
endif()
if("operator" IN_LIST TRAINYARD_PARTS)
  trainyard_folders(operator/catalog operator/api operator/plan operator/lifecycle operator/models operator/kube
                    operator/controller operator/convert operator/process operator/kubectl operator/view
                    operator/local operator/cli)
endif()
if(TARGET operator_convert AND TARGET worker_data AND TARGET worker_run)
  add_subdirectory(tests/fuzz)
endif()

install(FILES LICENSE DESTINATION share/doc/trainyard)

trainyard_write_layers()
