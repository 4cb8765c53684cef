#!/bin/sh
# match_pattern has chosen the commands, so no other one pays for starting this script.
echo "rm is not allowed here. Move the files to .trash/ instead." >&2
exit 2
