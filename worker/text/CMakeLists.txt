find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

trainyard_library(SOURCES byte_pairs.cc pieces.cc tokenizer_files.cc unicode.cc vocabulary.cc word_piece.cc USES common
                  LINKS ${UTF8PROC_LIBRARY})
