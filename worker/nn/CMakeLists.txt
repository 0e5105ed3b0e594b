trainyard_library(SOURCES linear.cc model.cc parameters.cc sgd.cc USES worker/backend worker/config)
