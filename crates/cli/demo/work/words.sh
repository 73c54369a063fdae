#!/bin/sh
# Prints how many words its argument has.
echo $(($(printf '%s\n' "$1" | wc -w)))
