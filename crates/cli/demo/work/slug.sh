#!/bin/sh
# Prints its argument as a slug.
title=$(printf '%s' "$1" | tr '[:upper:]' '[:lower:]')
slug=$(printf '%s' "$title" | tr -cs 'a-z0-9' '-')
# A slug is the last part of a post's address.
printf '%s\n' "${slug%-}"
