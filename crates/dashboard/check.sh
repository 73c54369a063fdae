#!/usr/bin/env bash
# Lints and type-checks the dashboard's page, then tests it in headless Chromium against real runs.
# With SCREENSHOTS=DIR, the test also saves every view there: light, dark and at phone width.
set -euo pipefail

if [ $# -ne 1 ] || [ ! -x "$1" ]; then
  echo "usage: $0 PATH_TO_LOOPDEX" >&2
  exit 2
fi
LOOPDEX="$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"
export LOOPDEX

cd "$(dirname "$0")"
npm ci --ignore-scripts --no-audit --no-fund
npx --no-install eslint --max-warnings 0 .
npx --no-install tsc
npx --no-install prettier --check --log-level warn .
node --test --test-concurrency=1 --test-reporter=spec browser/*.test.js
