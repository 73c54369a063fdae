#!/bin/sh
got=$(sh src/slug.sh "Night Shift")
echo "expected night-shift, got $got"
[ "$got" = "night-shift" ] || exit 1
