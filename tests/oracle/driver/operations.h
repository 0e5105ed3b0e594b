// Runs single operations of a backend for the conformance suite. tests/oracle/conformance.py is the other end.
#pragma once

#include "worker/backend/backend.h"

namespace trainyard::conformance {

// Prints the backend's name, then obeys standard input until it ends. Throws at a line that it does not understand.
//
//   allocate ID DTYPE ROWS COLS BEFORE AFTER   an operand, in a block with so many elements before and after it
//   alias ID ORIGINAL DTYPE                    a single value at the start of another operand
//   upload ID                                  the bytes of the block follow
//   download ID                                prints them
//   call OPERATION NAME=VALUE...               an operand's value is its ID; those left out are empty
//   replay COUNT KEY...                        the next COUNT lines are calls, made within replayable()
void serveCases(backend::Backend& backend);

}  // namespace trainyard::conformance
