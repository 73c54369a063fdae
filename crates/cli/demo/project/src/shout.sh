#!/bin/sh
# Prints its argument in capitals.
printf '%s\n' "$1" | tr '[:lower:]' '[:upper:]'
