#!/bin/sh
got=$(sh src/slug.sh "Night Shift")
echo "expected night-shift, got $got"
[ "$got" = "night-shift" ] || exit 1

got=$(sh src/slug.sh "Good night!")
echo "expected good-night, got $got"
[ "$got" = "good-night" ] || exit 1
