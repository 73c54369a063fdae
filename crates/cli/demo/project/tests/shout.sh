#!/bin/sh
got=$(sh src/shout.sh hello)
echo "expected HELLO, got $got"
[ "$got" = "HELLO" ]
