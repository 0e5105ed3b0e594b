trainyard_library(SOURCES messages.cc USES common)
