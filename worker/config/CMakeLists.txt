trainyard_library(SOURCES config.cc section.cc USES common)
