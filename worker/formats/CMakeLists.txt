# ISA-L inflates faster than zlib, and inflating is most of the time to the first step.
find_library(ISAL_LIBRARY isal REQUIRED)

trainyard_library(SOURCES atomic_file.cc gzip.cc mapping.cc safetensors.cc USES common worker/backend
                  LINKS ${ISAL_LIBRARY})
