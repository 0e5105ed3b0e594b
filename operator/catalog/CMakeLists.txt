trainyard_library(SOURCES instance_types.cc USES common)
trainyard_embed(trainyard::catalog instanceTypesCsv instance-types.csv)
