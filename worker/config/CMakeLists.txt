trainyard_library(
  SOURCES config.cc dataset.cc evaluation.cc hooks.cc model.cc optimizer.cc scheduler.cc section.cc sequential.cc
          train.cc transformer.cc
  USES common)
