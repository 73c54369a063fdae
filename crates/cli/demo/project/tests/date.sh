#!/bin/sh
sh src/date.sh 03/04/2026 | grep '^2026-'
