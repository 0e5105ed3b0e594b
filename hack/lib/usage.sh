# shellcheck shell=bash

# Prints the comment that opens the running script.
usage() { sed -n '2,/^set /s/^# \{0,1\}//p' "$0"; }
