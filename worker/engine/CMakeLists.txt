trainyard_library(SOURCES engine.cc feeder.cc optimizer.cc pipeline.cc transfer.cc
                  USES worker/backend worker/comm worker/config worker/data worker/nn)
