trainyard_library(SOURCES dataset.cc idx.cc sampler.cc USES common worker/backend worker/config worker/formats)
