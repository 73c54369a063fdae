#!/bin/sh
got=$(sh src/words.sh "one  two   three")
echo "expected 3, got $got"
[ "$got" = "3" ]
