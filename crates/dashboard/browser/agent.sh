#!/bin/sh
# A scripted command agent. It plays $SCRIPT/TASK.ROLE if there is one, and else does the plain thing.

# Waits while the test holds this task.
hold() {
  while [ -e "$SCRIPT/$LOOPDEX_TASK.hold" ]; do sleep 0.1; done
}

part="$SCRIPT/$LOOPDEX_TASK.$LOOPDEX_ROLE"
if [ -e "$part" ]; then
  # shellcheck source=/dev/null
  . "$part"
  exit
fi
case $LOOPDEX_ROLE in
  planner) printf '1. Add src/%s.txt.\n2. Leave every other file alone.\n' "$LOOPDEX_TASK" ;;
  implementer)
    echo "reading the task"
    echo "writing src/$LOOPDEX_TASK.txt"
    echo "$LOOPDEX_TASK is implemented" >"src/$LOOPDEX_TASK.txt"
    hold
    ;;
  *) echo '{"verdict": "pass", "reason": "It does what the task asks, within its files."}' ;;
esac
