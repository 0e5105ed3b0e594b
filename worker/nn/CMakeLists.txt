trainyard_library(SOURCES layers.cc layout.cc model.cc pass.cc pool.cc USES worker/backend)
