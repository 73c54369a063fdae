#!/bin/sh
got=$(sh src/slug.sh "Hello, Night Shift!")
echo "expected hello-night-shift, got $got"
[ "$got" = "hello-night-shift" ]
