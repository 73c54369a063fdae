#!/bin/sh
# Stops until the test calls `release(NAME)`. The test waits for it with `reached(NAME)`.
pause() {
  : >"$STAGE/$1.reached"
  while [ -d "$STAGE" ] && [ ! -e "$STAGE/$1.released" ]; do sleep 0.02; done
}
