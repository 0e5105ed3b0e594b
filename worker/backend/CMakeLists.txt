trainyard_library(SOURCES tensor.cc)
