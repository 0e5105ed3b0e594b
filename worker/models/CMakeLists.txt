trainyard_library(SOURCES bert.cc gcn.cc gpt2.cc models.cc sequential.cc USES worker/backend worker/config worker/nn)
