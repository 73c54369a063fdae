#!/bin/sh
# Prints how many words its argument has.
echo $(($(printf '%s' "$1" | tr -cd ' ' | wc -c) + 1))
